"""Reads the numbers in a heading such as "CHAPTER III." or "ACT I, SCENE II. A kitchen"."""

import re
from functools import lru_cache

from analysis.numerals import CHINESE, ROMAN, ordinal
from analysis.text.language import plain

Numbers = tuple[tuple[str, int], ...]  # Each is a kind of division and its number.

_KINDS = {
    "part": ("book|part|volume|vol|buch|teil|band", "卷部"),
    "chapter": ("chapter|chap|ch|kapitel|capitel", "章回"),
    "act": ("act|akt|aufzug", "幕"),
    "scene": ("scene|szene|auftritt", "场場"),
}
_CONTINUED = re.compile(r"\s*\(\d+\)$")
_BARE = re.compile(rf"(?P<number>\d{{1,3}}|{ROMAN})(?:$|\.$|[.:] | [—–-] )")
_GAP = r"[\s.,:;—–-]*"


def without_continuation(name: str) -> str:
    """Drop the "(2)" by which an import tells the scenes of one chapter apart."""
    return _CONTINUED.sub("", name).strip()


@lru_cache(maxsize=4096)
def numbers_in(heading: str) -> Numbers:
    """Return the numbered divisions that a heading opens with, the largest first."""
    text, found = plain(heading).strip("#*_ "), {}
    for kind, (words, signs) in _KINDS.items():
        if division := _division(text, words, signs):
            found[kind], text = division
        if kind == "act" and kind in found:  # The act's title may stand before the scene.
            text = re.sub(rf"^.*?, (?=(?:\S+ )?(?:{_KINDS['scene'][0]})\b|第)", "", text, count=1)
    if not found and (bare := _BARE.match(text)) and (number := ordinal(bare["number"])):
        found["chapter"] = number
    return tuple(found.items())


def _division(text: str, words: str, signs: str) -> tuple[int, str] | None:
    """Return the number of the division that the text opens with, and the rest of the text."""
    frames = (
        rf"(?:{words})\b\.? ?(?:the )?([a-z]+ty[ -][a-z]+)\b",
        rf"(?:{words})(?![a-z])\.? ?(?:the )?(\w+)",
        rf"(?:the |das |der |die )?([\w-]+)\.? (?:{words})\b",
        rf"第 ?(\d+|{CHINESE}) ?[{signs}]",
    )
    for frame in frames:
        found = re.match(_GAP + frame, text)
        if found and (number := ordinal(found[1])) is not None:
            return number, text[found.end() :]
    return None
