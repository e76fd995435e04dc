"""Reads LitBank's excerpts of novels with the labels in `lines/litbank.labels`.

The text is not shipped. A label names its passage and its facts by the numbers of their tokens.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from training.lines import TRAINING
from training.meaning.lines import Entry, Fact, rated

_CLOSING = re.compile(r"[,.;:!?)\]”’]+$|['’](?:s|ll|ve|m|d|re)?$|n['’]t$", re.IGNORECASE)
_OPENING, _DASHES = ("(", "[", "“", "‘"), ("--", "—")
_FACT = re.compile(r"(\w+)(!?):(\d+)-(\d+)")


def passages(folder: Path) -> Iterator[Entry]:
    for line in (TRAINING / "litbank.labels").read_text(encoding="utf-8").splitlines():
        book, first, last, *labels = line.split()
        text, spans = joined(tokens_of(folder, book)[int(first) : int(last)])
        facts = [
            Fact(spans[int(start)][0], spans[int(end) - 1][1], topic, bool(change))
            for topic, change, start, end in _FACT.findall(line)
        ]
        yield rated(Entry(text, "en", facts), labels[:4])


@cache
def tokens_of(folder: Path, book: str) -> list[str]:
    return next(folder.glob(f"{book}_*.txt")).read_text(encoding="utf-8").split()


def joined(tokens: Sequence[str]) -> tuple[str, list[tuple[int, int]]]:
    """Return the tokens as printed text, and where each of them starts and ends in it."""
    text, spans, is_glued, quotes = "", [], True, 0
    for word in tokens:
        quotes += word == '"'
        closes = _CLOSING.match(word) or word in _DASHES or (word == '"' and quotes % 2 == 0)
        if word != "_":
            text += word if is_glued or closes else f" {word}"
            is_glued = word in (*_OPENING, *_DASHES) or (word == '"' and not closes)
        spans.append((len(text) - len(word.strip("_")), len(text)))
    return text, spans
