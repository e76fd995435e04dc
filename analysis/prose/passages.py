"""Reads a text whose long paragraphs have been cut into passages, one for each entry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from analysis.passing_time import TimeStep
from analysis.presence.people import People
from analysis.presence.room import Part, shared_out
from analysis.prose.paragraphs import Block
from analysis.prose.reading import ParagraphReading, read_prose

T = TypeVar("T")


class ProsePassage(NamedTuple):
    text: str
    is_heading: bool = False
    continues: bool = False  # It belongs to the paragraph of the passage before it.


@dataclass
class PassageReading(Generic[T]):
    parts: list[Part[T]] = field(default_factory=list)
    may_speak: list[T] = field(default_factory=list)
    moving: frozenset[T] = frozenset()
    passes: TimeStep | None = None
    opens: bool = False


def blocks_of(passages: Sequence[ProsePassage]) -> list[Block]:
    return [
        Block(" ".join(passages[n].text for n in own), passages[own.start].is_heading)
        for own in _paragraphs(passages)
    ]


def read_passages(
    passages: Sequence[ProsePassage],
    people: People[T],
    code: str,
    narrator: T | None = None,
    speakers: Mapping[int, T] | None = None,
) -> list[PassageReading[T]]:
    """Read each passage. `speakers` has those of the passages whose speaker is known."""
    ranges, given = _paragraphs(passages), speakers or {}
    known = {number: given[n] for number, own in enumerate(ranges) for n in own if n in given}
    readings = read_prose(blocks_of(passages), people, code, narrator, known)
    return [
        each
        for own, reading in zip(ranges, readings, strict=True)
        for each in _shared_out(reading, [passages[n].text for n in own])
    ]


def _paragraphs(passages: Sequence[ProsePassage]) -> list[range]:
    starts = [n for n, passage in enumerate(passages) if not (n and passage.continues)]
    return [range(*pair) for pair in pairwise([*starts, len(passages)])]


def _shared_out(reading: ParagraphReading[T], texts: list[str]) -> Iterator[PassageReading[T]]:
    for number, parts in enumerate(shared_out(reading.parts, texts)):
        passes, opens = (None, False) if number else (reading.passes, reading.opens)
        yield PassageReading(parts, reading.may_speak, reading.moving, passes, opens)
