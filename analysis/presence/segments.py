"""Cuts a typed message at its marks: "speech", *actions*, `thoughts` and notes."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from analysis.presence import notes
from analysis.presence.quotations import quotations
from analysis.presence.units import Kind, Segment

_ACTION = re.compile(
    r"(?<!\*)\*(?=[^\s*])[^*]{1,4000}\*|(?<!\w)_(?=[^\s_])[^_\n]{1,2000}_(?!\w)|（[^（）]{1,400}）"
    r"|(?:^|(?<=[.!?*\"”]\s))(?:\([^()]{1,400}\)|\[[^\[\]]{1,400}\](?!\())"
    r"|(?<!`)`(?:[^`\s]{1,40} ){2,200}[^`\s]{1,40}`",
    re.MULTILINE,
)
_EMPHASIS = re.compile(r"[^\W_],? [*_][\w'’ -]{1,30}[*_](?:[,.!?]| [a-z])")


def segments_of(text: str, *, is_narration: bool) -> list[Segment]:
    """Return segments that add up to the text."""
    hidden = [Segment(*found.span(), Kind.NOTE) for found in notes.IN_MESSAGE.finditer(text)]
    rest = _blanked(text, hidden, " ")
    quoted = [each for whole in _quoted(rest) for each in _between(hidden, whole)]
    inner = sorted([*hidden, *quoted], key=_start)
    actions = [
        each
        for found in _ACTION.finditer(_blanked(rest, quoted, "x"))
        if not _EMPHASIS.match(rest, max(0, found.start() - 2))
        for each in _between(inner, Segment(*found.span(), Kind.NARRATION, is_marked=True))
    ]
    plain = Kind.NARRATION if is_narration or quoted else Kind.SPEECH if actions else Kind.UNMARKED
    marked = sorted([*inner, *actions], key=_start)
    return sorted([*marked, *_between(marked, Segment(0, len(text), plain))], key=_start)


def _start(segment: Segment) -> int:
    return segment.start


def _quoted(text: str) -> Iterator[Segment]:
    start = 0
    for line in text.split("\n"):
        for quotation in quotations([line])[0]:
            yield Segment(start + quotation.start, start + quotation.end, Kind.SPEECH, True)
        start += len(line) + 1


def _between(taken: Sequence[Segment], whole: Segment) -> Iterator[Segment]:
    """Yield what is left of a segment around those that are taken."""
    start = whole.start
    first, last = (bisect_left(taken, at, key=_start) for at in (whole.start, whole.end))
    for each in taken[first:last]:
        yield from [whole._replace(start=start, end=each.start)] * (start < each.start)
        start = each.end
    yield from [whole._replace(start=start)] * (start < whole.end)


def _blanked(text: str, segments: Sequence[Segment], filler: str) -> str:
    letters = list(text)
    for start, end, *_kind in segments:
        letters[start:end] = filler * (end - start)
    return "".join(letters)
