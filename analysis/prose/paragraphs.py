"""A prose text as paragraphs of units, which the other modules of this package fill in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from analysis.presence.grammar import Grammar
from analysis.presence.people import People
from analysis.presence.quotations import Quotation, quotations
from analysis.presence.units import Kind, Segment, Unit, cut
from analysis.text.language import HAN

T = TypeVar("T")

DENSITY = 3  # A Chinese character tells about as much as so many of English.


class Block(NamedTuple):
    """A paragraph as the file has it. A heading or a break ends whatever went on before."""

    text: str
    is_heading: bool = False


@dataclass
class Paragraph(Generic[T]):
    text: str
    position: int  # So much text comes before it, counted in characters of English.
    section: int  # So many headings and breaks come before it.
    quotations: list[Quotation]
    units: list[Unit[T]] = field(default_factory=list)
    readers: frozenset[T] | None = None  # It is part of a letter that only they know.

    @property
    def narration(self) -> list[Unit[T]]:
        return [unit for unit in self.units if unit.kind is Kind.NARRATION]

    @property
    def speech(self) -> list[Unit[T]]:
        return [unit for unit in self.units if unit.kind is Kind.SPEECH]

    @property
    def end(self) -> int:
        return self.at(len(self.text))

    @cached_property
    def density(self) -> int:
        return DENSITY if re.search(f"[{HAN}]{{2}}", self.text) else 1

    def at(self, offset: int) -> int:
        """Return the position in the whole text of one of its characters."""
        return self.position + offset * self.density

    @property
    def unquoted(self) -> str:
        """Return the text with spaces in place of its speech."""
        pieces = (
            self.text[a:b] if kind is Kind.NARRATION else " " * (b - a)
            for a, b, kind, _m in self.segments()
        )
        return "".join(pieces)

    def segments(self) -> Iterator[Segment]:
        start = 0
        for each in self.quotations:
            yield from [Segment(start, each.start, Kind.NARRATION)] * (start < each.start)
            yield Segment(each.start, each.end, Kind.SPEECH, is_marked=True)
            start = each.end
        yield from [Segment(start, len(self.text), Kind.NARRATION)] * (start < len(self.text))


def paragraphs_of(blocks: Sequence[Block]) -> list[Paragraph[T]]:
    """Return a paragraph for each block. That of a heading is empty."""
    texts = ["" if block.is_heading else block.text for block in blocks]
    found, position, section = list[Paragraph[T]](), 0, 0
    for text, quoted in zip(texts, quotations(texts), strict=True):
        section += not text
        found.append(Paragraph(text, position, section, quoted))
        position = found[-1].end
    return found


def cut_into_units(paragraphs: Sequence[Paragraph[T]], people: People[T], rules: Grammar) -> None:
    for each in paragraphs:
        each.units = cut(each.text, list(each.segments()), people, rules) if each.text else []
        if each.units and not each.quotations and not re.search(r"\w", each.text):
            each.units[0].kind = Kind.NARRATION
