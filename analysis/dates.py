"""Finds the dates that a text speaks of, such as "yesterday" or "6 May 1203"."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from analysis.numerals import chinese_number
from analysis.text.language import Language, lexicon, plain

FURTHEST = 1_000_000  # A date further than this many units from now is ignored.


class RelativeDate(NamedTuple):
    """A time that counts from the moment of speaking, as "three days ago" does."""

    unit: str  # This is day, week, weekend, month, year, or weekday for the latest such day.
    amount: int  # How many units it lies ahead or, for a weekday, its number.
    slack: int = 0  # "A few days ago" may be off by so many units.


class NamedDate(NamedTuple):
    """A date as it was written. A part that is None matches any value."""

    year: int | None
    month: int | None
    day: int | None


def relative_dates(text: str, lang: Language) -> Iterator[RelativeDate]:
    words = _words(lang.code)
    for found in filter(_is_spelled_plainly, words["relative"].finditer(plain(text))):
        parts = {name[:-1]: value for name, value in found.groupdict().items() if value}
        if "weekday" in parts:
            yield RelativeDate("weekday", words["weekdays"][parts["weekday"]])
        elif "phrase" in parts:
            yield RelativeDate(*words["phrases"][parts["phrase"]])
        elif (amount := _number(parts["amount"], words)) <= FURTHEST:
            is_vague = parts["amount"] in words["vague"]
            yield RelativeDate(words["units"][parts["unit"]], -amount, int(is_vague))


def relative_words(text: str, lang: Language) -> list[str]:
    return [found[0] for found in _words(lang.code)["relative"].finditer(plain(text))]


def named_dates(text: str, lang: Language) -> Iterator[NamedDate]:
    """Yield the calendar dates in a text. "In 1203" is a year, but "cell 9077" is not."""
    words = _words(lang.code)
    for found in filter(_is_spelled_plainly, words["absolute"].finditer(text.translate(_NARROW))):
        parts = {name[:-1]: value for name, value in found.groupdict().items() if value}
        month = parts.get("month", "")
        may_be_verb = parts.keys() == {"month"} and month.lower() in words["also_verbs"]
        if may_be_verb and not (month.istitle() and found.start()):
            continue
        numbers = {name: _number(value.lower(), words) for name, value in parts.items()}
        yield NamedDate(numbers.get("year"), numbers.get("month"), numbers.get("day"))


def _is_spelled_plainly(found: re.Match[str]) -> bool:
    """Reject the letters that IGNORECASE takes for i and s, because no word list has them."""
    return not set(found[0]) & set("\u0130\u0131\u017f")


def _number(text: str, words: dict[str, Any]) -> int:
    if text in words["numbers"]:
        return int(words["numbers"][text])
    return int(text) if text.lstrip("-").isdecimal() else chinese_number(text)


_SLOT = re.compile(r"<([a-z]+)(:[a-z]+)?>")
_NARROW = str.maketrans("０１２３４５６７８９", "0123456789")


@cache
def _words(code: str) -> dict[str, Any]:
    data = lexicon("analysis", code)["dates"]
    months = lexicon("analysis.text", code)["months"].split()
    numbered = {name: n for n, names in enumerate(data["numbers"], 1) for name in names.split("|")}
    if code != "zh":
        numbered |= {name[:size]: n for n, name in enumerate(months, 1) for size in (3, None)}
    words = {
        "phrases": {
            name: (unit, n) for unit, n, names in data["phrases"] for name in names.split("|")
        },
        "units": {name: unit for unit, names in data["units"].items() for name in names.split("|")},
        "weekdays": {day: n for n, days in enumerate(data["weekdays"]) for day in days.split("|")},
        "vague": data["vague"],
        "numbers": numbered | data["vague"],
        "also_verbs": data["also_verbs"].split(),
    }
    counted = [name for names in data["numbers"] for name in names.split("|")]
    slots = {
        "phrase": _any(words["phrases"]),
        "unit": _any(words["units"]),
        "weekday": _any(words["weekdays"]),
        "amount": _any([*counted, *data["vague"]]) + "|" + data["figure"],
        "year": data["year"],
        "day": data["day"],
        "month": data.get("month") or _any([*months, *(name[:3] for name in months)]),
        "month:full": data.get("month") or _any(months),
        "month:number": "[0-9]{1,2}",
    }
    return words | {kind: _pattern(data[kind], slots) for kind in ("relative", "absolute")}


def _any(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


def _pattern(frames: list[str], slots: dict[str, str]) -> re.Pattern[str]:
    """Compile the frames. Each `<slot>` becomes a group named for the slot and for its frame."""

    def filled(position: int, frame: str) -> str:
        return _SLOT.sub(lambda slot: f"(?P<{slot[1]}{position}>{slots[slot[0][1:-1]]})", frame)

    return re.compile("|".join(filled(*pair) for pair in enumerate(frames)), re.IGNORECASE)
