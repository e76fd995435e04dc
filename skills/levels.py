"""Defines skill levels, their ranks, and how training raises them."""

from analysis.text.concepts import name_key
from analysis.text.language import CODES, lexicon

TOP = 10
FULL = 100  # the progress that makes a level
LOWEST_LEVEL = {
    "untrained": 0,
    "novice": 1,
    "advanced": 3,
    "expert": 6,
    "master": 8,
    "grandmaster": 10,
}


def rank(level: int | None) -> str:
    return next(name for name in reversed(LOWEST_LEVEL) if (level or 0) >= LOWEST_LEVEL[name])


def level_text(level: int | None, code: str) -> str:
    return str(lexicon("skills", code)["ranks"][rank(level)])


def read_level(given: int | str) -> int | None:
    """Parse a number from 1 to 10, or a rank in any language, which means its lowest level."""
    key = name_key(str(given))
    names = {str(level): level for level in range(1, TOP + 1)}
    for code in CODES:
        ranks = lexicon("skills", code)["ranks"]
        names |= {name_key(text): LOWEST_LEVEL[name] for name, text in ranks.items()}
    return names.get(key) or None


def after_training(level: int | None, progress: int, gained: int) -> tuple[int | None, int]:
    """Return the new level and progress. The level is None while the skill is being learned."""
    levels, rest = divmod(progress + gained, FULL)
    level = min(TOP, (level or 0) + levels)
    return level or None, 0 if level == TOP else rest
