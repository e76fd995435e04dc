"""Reads a condition's effect, such as `-4 Klettern, -2 Konzentration`."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_SEPARATOR = re.compile(r"[,;、]| (?:and|und) (?=[+-] ?\d)|(?<=\d) (?:and|und) |和(?=[+-]\d)")
_AMOUNT = r"(?P<amount>[+-] ?\d{1,3})"
_TARGET = r"(?P<target>[^\W\d](?:(?![+-] ?\d).)*?)"
_FORMS = [
    re.compile(rf"{_AMOUNT} ?(?:(?:to|on|auf|für|bei) )?{_TARGET}", re.IGNORECASE),
    re.compile(rf"{_TARGET}:? ?{_AMOUNT}"),
]


class Shift(NamedTuple):
    target: str  # a skill, a subskill, a category, or all
    amount: int


@lru_cache(maxsize=4096)
def read_effect(text: str) -> tuple[Shift, ...] | None:
    """None for a text that only describes, even in part: half an effect would mislead."""
    wording = re.sub("[−–]", "-", " ".join(unicodedata.normalize("NFKC", text).split()))
    shifts = []
    for part in filter(str.strip, _SEPARATOR.split(wording.rstrip(".。"))):
        found = next(filter(None, (form.fullmatch(part.strip()) for form in _FORMS)), None)
        if found is None:
            return None
        shifts.append(Shift(found["target"].strip(), int(found["amount"].replace(" ", ""))))
    return tuple(shifts) or None
