"""Finds narration that says time has passed, such as "Three weeks later".

Only a sentence that opens with the step, or is about it, counts. A step elsewhere in a sentence
is as often a plan, a recollection or an aside, and a wrong step makes characters forget.
"""

import re
from functools import cache
from typing import Any, Literal, NamedTuple

from analysis.numerals import CHINESE, cardinal
from analysis.text.language import CODES, lexicon, plain

Unit = Literal["minute", "hour", "day", "week", "month", "year"]

LARGEST_AMOUNT = 10_000
LONGEST_OPENING = 300  # characters
_MARKUP = re.compile(r"[*_~#=<>\[\]()【】]+|^[\s.…—–-]+")
_HALVES: dict[Unit, tuple[int, Unit]] = {
    "hour": (30, "minute"),
    "day": (12, "hour"),
    "week": (3, "day"),
    "month": (15, "day"),
    "year": (6, "month"),
}


class TimeStep(NamedTuple):
    amount: int
    unit: Unit


def find(sentence: str, code: str) -> TimeStep | None:
    """Return the time that a sentence of narration says has passed, if it clearly says so.

    Role-players write "time skip" in English whatever their language, so English is tried too.
    """
    text = " ".join(_MARKUP.sub(" ", plain(sentence[:LONGEST_OPENING])).split())
    if text.endswith("?"):
        return None
    return (_find(text, code) if code in CODES and code != "en" else None) or _find(text, "en")


def _find(text: str, code: str) -> TimeStep | None:
    frames, doubt = _patterns(code)
    for frame in frames:
        found = frame.match(text)
        step = _step(found, lexicon("analysis", code)["passing"]) if found else None
        if found and step:
            return None if doubt.match(text[found.end() :]) else step
    return None


def _step(found: re.Match[str], words: dict[str, Any]) -> TimeStep | None:
    parts = found.groupdict()
    sizes = {name: (n, unit) for n, unit, names in words["units"] for name in names.split("|")}
    size, unit = sizes[parts["unit"]]
    if "amount" not in parts:  # "The next morning" counts one unit.
        return TimeStep(size, unit)
    written = (parts["amount"] or "").strip()
    is_half = written in words["half"]
    if not written:
        amount = 2 if parts["unit"] in words["plurals"] else None
    else:
        amount = 0 if is_half else words["amounts"].get(written) or cardinal(written)
    if amount is None or amount * size > LARGEST_AMOUNT:
        return None
    if not (is_half or parts.get("half")):
        return TimeStep(amount * size, unit) if amount else None
    if size > 1:
        return TimeStep(amount * size + size // 2, unit)
    half, smaller = _HALVES.get(unit, (1, unit))
    return TimeStep((2 * amount + 1) * half, smaller)


@cache
def _patterns(code: str) -> tuple[list[re.Pattern[str]], re.Pattern[str]]:
    """Compile a language's frames, and the pattern for what may not follow one."""
    words = lexicon("analysis", code)["passing"]
    units = [name for _size, _unit, names in words["units"] for name in names.split("|")]
    stock = sorted([*words["amounts"], *words["half"]], key=len, reverse=True)
    slots = words["slots"] | {
        "amounts": "|".join([*map(re.escape, stock), "[0-9]{1,9}"]),
        "chinese": CHINESE,
        "units": "|".join(sorted(units, key=len, reverse=True)),
    }

    def filled(pattern: str) -> str:
        return re.sub(r"(?<!\?P)<([a-z]+)>", lambda slot: f"(?:{filled(slots[slot[1]])})", pattern)

    return [re.compile(filled(f)) for f in words["frames"]], re.compile(filled(words["doubt"]))
