"""Tells verse from wrapped prose, by the capital with which each of its lines begins."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from core.text.language import language
from core.text.sentences import one_line

CAPITALS = 0.75  # the share of lines. A long verse may be wrapped itself
SURE = 4  # lines with a capital after the first, which are too many for chance
_FIRST_WORD = re.compile(r"\W*(\w*)")
_ENDS_SENTENCE = re.compile(r"[.!?\])]\W*$")
_ALWAYS_CAPITAL = re.compile(r"i|sie|ihr\w*|ihnen|euch|eu(?:er|re)\w*")


def joined(written: Iterable[str]) -> str:
    """A speech's lines as one text, in which only verse keeps its breaks."""
    lines = [line for line in map(one_line, written) if line]
    if not _is_verse(lines):
        return " ".join(lines)
    return "".join(("\n" if _opening(line)[:1].isupper() else " ") + line for line in lines).strip()


def _is_verse(lines: Sequence[str]) -> bool:
    breaks = [(before, line) for before, line in pairwise(lines) if not before.endswith("]")]
    capitals = [(a, b) for a, b in breaks if _opening(b)[:1].isupper() and not b.isupper()]
    if len(capitals) < CAPITALS * len(breaks):
        return False
    return len(capitals) >= SURE or any(_is_needless(*each) for each in capitals)


def _is_needless(before: str, line: str) -> bool:
    """Whether prose would have had no capital there."""
    word = _opening(line).lower()
    is_small = word in language("en").common_words or word in language("de").stopwords
    return is_small and not _ALWAYS_CAPITAL.fullmatch(word) and not _ENDS_SENTENCE.search(before)


def _opening(line: str) -> str:
    return found[1] if (found := _FIRST_WORD.match(line)) else ""
