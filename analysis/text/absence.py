"""Blanks out what a text says is not there, as in "no fire" or "Erik is not here"."""

import re
from functools import cache

from analysis.text.language import Language


def without_the_absent(text: str, lang: Language) -> str:
    """Keep every position. "She cannot escape the fire" denies the escape, so the fire stays."""
    return _absent(lang).sub(lambda found: " " * len(found[0]), text.replace("’", "'"))


@cache
def _absent(lang: Language) -> re.Pattern[str]:
    before, after = lang.absence["before"], lang.absence["after"]
    if lang.code == "zh":
        return re.compile(rf"(?:{before})[^\W但却只而]{{1,6}}|\w{{1,4}}(?:{after})")
    ends = "|".join(
        sorted(lang.stopwords - lang.determiners - {"of", "or", "nor", "oder", "noch", "von"})
    )
    phrase = rf"(?: (?!(?:{ends})\b)[@\w'-]+){{1,4}}"
    return re.compile(rf"\b(?:{before}){phrase}|[@\w-]+ (?:{after})\b", re.IGNORECASE)
