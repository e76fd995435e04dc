"""Reads a condition's effect, such as `-4 Klettern, -2 Konzentration`."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_SEPARATOR = re.compile(r"[,;、]| (?:and|und) (?=[+-] ?\d)|(?<=\d) (?:and|und) |和(?=[+-]\d)")
_AMOUNT = r"(?P<amount>[+-] ?\d{1,3})(?![dw]\d)"  # Dice, such as +1d6, are not an amount.
_TARGET = r"(?P<target>[^\W\d](?:(?![+-] ?\d).)*?)"
_FORMS = [
    re.compile(
        rf"{_AMOUNT} ?(?:(?:bonus|penalty|malus) )?(?:(?:to|on|auf|für|bei) )?{_TARGET}",
        re.IGNORECASE,
    ),
    re.compile(rf"{_TARGET}:? ?{_AMOUNT}"),
]
_ROLLS = re.compile(r"[ -]?(?:checks?|rolls?|proben?|würfe|检定)$", re.IGNORECASE)
_QUALIFIED = re.compile(
    r"[()\d]|\b(?:at|when|while|if|for|except|unless|bei|wenn|für|außer|falls)\b|时$|除了",
    re.IGNORECASE,
)


class Shift(NamedTuple):
    target: str  # a skill, a subskill, a category, or all
    amount: int

    @property
    def parts(self) -> list[str]:
        """Return the names that the target lists, such as the two in "Climbing and Stealth"."""
        return re.split(r" (?:and|und|&) | ?/ ?|和", self.target)


@lru_cache(maxsize=4096)
def read_effect(text: str) -> tuple[Shift, ...] | None:
    """Parse an effect. Return None if any part is unreadable, as half an effect would mislead."""
    wording = re.sub("[−–]", "-", " ".join(unicodedata.normalize("NFKC", text).split()))
    shifts = []
    for part in filter(str.strip, _SEPARATOR.split(wording.rstrip(".。"))):
        found = next(filter(None, (form.fullmatch(part.strip()) for form in _FORMS)), None)
        if found is None or _QUALIFIED.search(found["target"]):
            return None
        target = _ROLLS.sub("", found["target"].strip()) or found["target"]
        shifts.append(Shift(target, int(found["amount"].replace(" ", ""))))
    return tuple(shifts) or None
