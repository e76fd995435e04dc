"""Reads a number from digits, Roman numerals, or the words of any known language."""

import re
from functools import cache

from analysis.text.language import lexicon

CHINESE = "[零〇一二两兩三四五六七八九十百千万]{1,8}"
ROMAN = r"(?=[ivxlc])c{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})"

_DIGITS = {sign: n for n, sign in enumerate("零一二三四五六七八九")} | {"两": 2, "兩": 2, "〇": 0}
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_ENGLISH_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)$")


def cardinal(text: str) -> int | None:
    """Return the number that a lower-case text such as "twenty-one" or "二十一" stands for."""
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    if re.fullmatch(CHINESE, text):
        return chinese_number(text)
    return _words("cardinals").get(text.replace("-", " "))


def ordinal(text: str) -> int | None:
    """Return the number in a heading, which may also be written "third", "3rd" or "iii"."""
    if re.fullmatch(ROMAN, text):
        values = [_ROMAN_VALUES[sign] for sign in text]
        pairs = zip(values, [*values[1:], 0], strict=True)
        return sum(-value if value < following else value for value, following in pairs)
    stem = re.sub("(?<=te)[mnrs]$", "", text.replace("-", " "))  # German ordinals are inflected.
    return _words("ordinals").get(stem) or cardinal(_ENGLISH_ORDINAL.sub("", text))


def chinese_number(text: str) -> int:
    if not set(text) & set("十百千万"):  # 一八八七
        return int("".join(str(_DIGITS[digit]) for digit in text))
    total = group = digit = 0
    for sign in text:
        if sign in _DIGITS:
            digit = _DIGITS[sign]
        elif sign == "万":
            total, group, digit = (total + group + digit) * 10_000, 0, 0
        else:
            group, digit = group + (digit or 1) * 10 ** ("十百千".index(sign) + 1), 0
    return total + group + digit


@cache
def _words(kind: str) -> dict[str, int]:
    """Return the English and German words for 1 to 99, and for the hundreds."""
    english, german = (lexicon("analysis", code)["numerals"] for code in ("en", "de"))
    words: dict[str, int] = {}
    for data in (english, german):
        words |= {word: n for n, word in enumerate(data[kind].split(), 1)}
        words |= {word: n * 10 for n, word in enumerate(data[f"{kind}_of_ten"].split(), 2)}
    units = ["ein", *german["cardinals"].split()[1:9]]
    for n, (unit, einer) in enumerate(zip(english[kind].split(), units, strict=False), 1):
        tens = english["cardinals_of_ten"].split(), german[f"{kind}_of_ten"].split()
        for size, (ten, zehner) in enumerate(zip(*tens, strict=True), 2):
            words[f"{ten} {unit}"] = words[f"{einer}und{zehner}"] = size * 10 + n
        if kind == "cardinals":
            words[f"{unit} hundred"] = words[f"{einer}hundert"] = n * 100
    return words
