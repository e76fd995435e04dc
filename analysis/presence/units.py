"""Cuts a message or a paragraph into units of speech and narration, which the heads judge."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Generic, NamedTuple, TypeVar

from analysis.heads.features import OTHER, QUOTATION, TARGET
from analysis.heads.head import TokenEncoder, Verdict, head
from analysis.presence.grammar import Grammar
from analysis.presence.people import Form, People, Reference, is_called, references
from analysis.text.names import Mention
from analysis.text.sentences import sentences

T = TypeVar("T")

AROUND = 120, 260  # So many characters before and after a person are judged.
LONG_SENTENCE = 240  # characters
MOST_PEOPLE = 6  # Only so many people are judged in one sentence.
_LEADS_ON = re.compile(r"(?:[,:，：]|--|—)[\s*_]*$")
_BREAKS_OFF = re.compile(r"(?:[,，][*_]*\S?|[\"”“«’'*_],)\s*$")


class Kind(Enum):
    SPEECH = auto()
    NARRATION = auto()
    UNMARKED = auto()  # A chat message without marks may be either.
    NOTE = auto()


class Segment(NamedTuple):
    start: int
    end: int
    kind: Kind
    is_marked: bool = False  # It stands in quotation marks or asterisks.


@dataclass
class Unit(Generic[T]):
    """A sentence of a segment."""

    text: str  # This is the whole message or paragraph.
    start: int
    end: int
    kind: Kind
    segment: Segment
    people: list[Reference[T]] = field(default_factory=list)
    called: list[T] = field(default_factory=list)  # Its speech addresses them by name.
    speaker: T | None = None
    is_tag: bool = False  # It finishes the sentence of the words before it, as "she said" does.
    introduces: bool = False  # The words after it finish its sentence.
    actions: dict[T, Verdict] = field(default_factory=dict)
    remark: Verdict = field(default_factory=dict)

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    @property
    def subject(self) -> Reference[T] | None:
        return next((each for each in self.people if each.is_subject), None)

    def who(self, threshold: float, *labels: str) -> list[T]:
        """Return those of whom one of these labels is true with at least this probability."""
        shares = ((who, sum(map(v.__getitem__, labels))) for who, v in self.actions.items())
        return [person for person, share in shares if share >= threshold]


def cut(text: str, segments: Sequence[Segment], people: People[T], rules: Grammar) -> list[Unit[T]]:
    """Return units that add up to the text, each with the people that it refers to."""
    mentions, units = list(people.mentions(text, rules)), list[Unit[T]]()
    starts = [mention.start for mention in mentions]
    for start, end, segment in _sentences(text, segments):
        unit: Unit[T] = Unit(text, start, end, segment.kind, segment)
        named = mentions[bisect_left(starts, start) : bisect_left(starts, end)]
        if unit.kind is not Kind.NOTE:
            unit.people = references(text, start, end, named, rules)
        if unit.kind in (Kind.SPEECH, Kind.UNMARKED):
            unit.called = [each.thing for each in named if is_called(text, each, start)]
        if units and units[-1].segment != segment and segment.kind is not Kind.NOTE:
            _link(units[-1], unit)
        units.append(unit)
    return units


def _sentences(text: str, segments: Sequence[Segment]) -> list[tuple[int, int, Segment]]:
    """Return each sentence's range. Spaces and marks between two sentences join the first."""
    found: list[tuple[int, int, Segment]] = []
    for segment in segments:
        whole, start = text[segment.start : segment.end], segment.start
        for sentence in [whole] if segment.kind is Kind.NOTE else _clauses(whole):
            end = start + len(sentence)
            if any(map(str.isalnum, sentence)):
                found.append((start if found else 0, end, segment))
            elif found:
                found[-1] = (found[-1][0], end, found[-1][2])
            start = end
    return found or [(0, len(text), Segment(0, len(text), Kind.SPEECH))]


def _clauses(text: str) -> Iterator[str]:
    """Yield the sentences. A long one is cut at its semicolons, as it may tell several things."""
    for sentence in sentences(text):
        yield from re.split("(?<=; )", sentence) if len(sentence) > LONG_SENTENCE else [sentence]


def _link(before: Unit[T], after: Unit[T]) -> None:
    if after.kind is Kind.NARRATION and before.segment.is_marked:
        first = next(letter for letter in after.words if letter.isalnum())
        is_lower = first.islower() and not after.segment.is_marked
        after.is_tag = is_lower or bool(_BREAKS_OFF.search(before.words))
    before.introduces = before.kind is Kind.NARRATION and bool(_LEADS_ON.search(before.words))


def judge_actions(units: Sequence[Unit[T]], encoder: TokenEncoder | None) -> None:
    """Have each unit say what it tells of each of its people. Their pronouns must be resolved."""
    asked = [(unit, person) for unit in units for person in _judged_in(unit)]
    verdicts = head("actions").predict([_masked(*each) for each in asked], encoder)
    for unit in units:
        unit.actions = {}
    for (unit, person), verdict in zip(asked, verdicts, strict=True):
        unit.actions[person] = verdict


def judge_remarks(units: Sequence[Unit[T]], encoder: TokenEncoder | None) -> None:
    """Have each unit say whether it is a farewell, a greeting, or no speech at all."""
    texts = ["".join(_pieces(unit, _names_in(unit), unit.start, unit.end)) for unit in units]
    verdicts = head("remarks").predict([text.strip(' \n"“”„«»「」') for text in texts], encoder)
    for unit, verdict in zip(units, verdicts, strict=True):
        unit.remark = verdict


def _judged_in(unit: Unit[T]) -> list[T]:
    people = (each.person for each in unit.people if each.person is not None)
    return list(dict.fromkeys(people))[:MOST_PEOPLE]


def _names_in(unit: Unit[T]) -> list[Mention[str]]:
    return [Mention(OTHER, each.start, each.end) for each in unit.people if each.form is Form.NAME]


def _masked(unit: Unit[T], person: T) -> str:
    """Return the sentence as the training lines have it, with fixed names for its people."""
    masks, seen = list[Mention[str]](), set[object]()
    for each in unit.people:
        key = each.gender if each.person is None else each.person
        is_new = key not in seen and each.form is not Form.NOUN
        is_possessive = each.is_owner and each.form is not Form.NAME
        if each.form is Form.NAME or (is_new and (not is_possessive or key == person)):
            name = TARGET if each.person == person else OTHER
            masks.append(Mention(f"{name} 's" if is_possessive else name, each.start, each.end))
        if is_new:
            seen.add(key)
    at = next((mask.start for mask in masks if mask.thing.startswith(TARGET)), unit.start)
    start, end = max(unit.start, at - AROUND[0]), min(unit.end, at + AROUND[1])
    inside = [mask for mask in masks if start <= mask.start and mask.end <= end]
    words = "".join(_pieces(unit, inside, start, end)).strip(" \n*_()[]（）")
    return f"{QUOTATION} " * unit.is_tag + words + f" {QUOTATION}" * unit.introduces


def _pieces(unit: Unit[T], masks: list[Mention[str]], start: int, end: int) -> Iterator[str]:
    for name, first, last in masks:
        yield f"{unit.text[start:first]} {name} "
        start = last
    yield unit.text[start:end]
