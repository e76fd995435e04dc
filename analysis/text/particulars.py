"""Finds a text's numbers, keywords and setting."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from analysis.text.language import Language, plain
from analysis.text.names import Mention
from analysis.text.words import WORD, content_words

T = TypeVar("T")

KEYWORDS = 12


def has_number(wording: str, lang: Language) -> bool:
    return any(map(str.isdigit, wording)) or lang.numbers.occurs_in(wording)


def keywords(text: str, lang: Language) -> list[str]:
    counts = Counter(plain(word) for word in content_words(text, lang) if len(word) < 50)
    telling = sorted(counts, key=lambda word: (word in lang.common_words, -counts[word]))
    return telling[:KEYWORDS]


def find_setting(text: str, places: Iterable[Mention[T]], lang: Language) -> T | None:
    """Return the last place that the text puts someone in, at or into."""
    found = None
    for place, start, _end in places:
        before = plain(text[max(0, start - 30) : start])
        words = list(before[-2:]) if lang.code == "zh" else WORD.findall(before)[-3:]
        if not lang.locatives.isdisjoint(words):
            found = place
    return found
