"""Cuts a message or a paragraph into units of speech and narration, which the heads judge."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import Generic, NamedTuple, TypeVar

from analysis.heads.features import OTHER, QUOTATION, TARGET
from analysis.heads.head import TokenEncoder, Verdict, head
from analysis.presence.grammar import Grammar
from analysis.presence.people import AND, Form, People, Reference, called_in, references
from analysis.text.names import Mention
from analysis.text.sentences import sentences

T = TypeVar("T")

AROUND = 120, 260  # So many characters before and after a person are judged.
LONG_SENTENCE = 240  # characters
MOST_PEOPLE = 6  # Only so many people are judged in one sentence.
_JOINT = re.compile(r"(?:[,;，；]\s*|\s(?:and|but|then|as|while|und|aber|während)\s)$")
_RUN_ON = re.compile(r".{1,1000}(?:\s|\Z)|.{1,1000}", re.DOTALL)  # Text without stops is cut too.
_CROWD = re.compile(
    r"\b(?:every(?:one|body)(?: else)?|the others|the rest|all(?= but| except)|alle(?: anderen)?)"
    r"(?P<but> (?:but|except(?: for)?|apart from|außer|bis auf) )?\b|其他人|其余人",
    re.IGNORECASE,
)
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
    is_unreal: bool = False  # It is in the future tense or a condition.
    is_salutation: bool = False  # It opens as a letter does.
    introduces: bool = False  # The words after it finish its sentence.
    actions: dict[T, Verdict] = field(default_factory=dict)
    remark: Verdict = field(default_factory=dict)
    crowd: Verdict = field(default_factory=dict)  # This is what "everyone else" does in it.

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


def cut(
    text: str,
    segments: Sequence[Segment],
    people: People[T],
    rules: Grammar,
    *,
    is_typed: bool = False,
) -> list[Unit[T]]:
    """Return units that add up to the text, each with the people that it refers to."""
    mentions, units = people.mentions(text, rules, is_typed=is_typed), list[Unit[T]]()
    starts = [mention.start for mention in mentions]
    for start, end, segment in _sentences(text, segments):
        unit: Unit[T] = Unit(text, start, end, segment.kind, segment)
        named = mentions[bisect_left(starts, start) : bisect_left(starts, end)]
        if unit.kind is not Kind.NOTE:
            unit.people = references(text, start, end, named, rules)
            unit.is_unreal = len(unit.words) < LONG_SENTENCE / 3 and rules.has_any(
                rules.unreal, unit.words
            )
            unit.is_salutation = bool(rules.salutation.match(unit.words))
        if unit.kind in (Kind.SPEECH, Kind.UNMARKED):
            unit.called = list(called_in(text, named, start))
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
        for clause in (
            re.split("(?<=; )", sentence) if len(sentence) > LONG_SENTENCE else [sentence]
        ):
            yield from _RUN_ON.findall(clause)


def _link(before: Unit[T], after: Unit[T]) -> None:
    if after.kind is Kind.NARRATION and before.segment.is_marked:
        first = next(letter for letter in after.words if letter.isalnum())
        is_lower = first.islower() and not after.segment.is_marked
        after.is_tag = is_lower or bool(_BREAKS_OFF.search(before.words))
    before.introduces = before.kind is Kind.NARRATION and bool(_LEADS_ON.search(before.words))


def judge_actions(units: Sequence[Unit[T]], encoder: TokenEncoder | None, rules: Grammar) -> None:
    """Have each unit say what it tells of each of its people. Their pronouns must be resolved."""
    asked = [(unit, person) for unit in units for person in _judged_in(unit)]
    verdicts = head("actions").predict(
        [_masked(*each, rules) for each in asked], encoder, rules.code
    )
    for unit in units:
        unit.actions = {}
    for (unit, person), verdict in zip(asked, verdicts, strict=True):
        unit.actions[person] = verdict
    crowded = [(unit, text) for unit in units if (text := _about_crowd(unit))]
    verdicts = head("actions").predict([text for _unit, text in crowded], encoder, rules.code)
    for (unit, _text), verdict in zip(crowded, verdicts, strict=True):
        unit.crowd = verdict


def _about_crowd(unit: Unit[T]) -> str:
    """Return a sentence that opens with "Everyone but Mira" as if it were about one person."""
    found = _CROWD.search(unit.text, unit.start, min(unit.end, unit.start + 40))
    if not found or any(each.start < found.start() for each in unit.people):
        return ""
    start = found.end()
    for each in unit.people if found["but"] else ():
        start = each.end if each.start - start <= len(" and ") else start
    rest = [mask for mask in _names_in(unit) if mask.start >= start]
    return f"{TARGET} " + "".join(_pieces(unit, rest, start, unit.end)).strip(" \n*_)]）")


def judge_remarks(units: Sequence[Unit[T]], encoder: TokenEncoder | None, code: str) -> None:
    """Have each unit say whether it is a farewell, a greeting, or no speech at all."""
    texts = ["".join(_pieces(unit, _names_in(unit), unit.start, unit.end)) for unit in units]
    verdicts = head("remarks").predict(
        [text.strip(' \n"“”„«»「」') for text in texts], encoder, code
    )
    for unit, verdict in zip(units, verdicts, strict=True):
        unit.remark = verdict


def _judged_in(unit: Unit[T]) -> list[T]:
    people = (each.person for each in unit.people if each.person is not None)
    return list(dict.fromkeys(people))[:MOST_PEOPLE]


def _names_in(unit: Unit[T]) -> list[Mention[str]]:
    return [Mention(OTHER, each.start, each.end) for each in unit.people if each.form is Form.NAME]


def _masked(unit: Unit[T], person: T, rules: Grammar) -> str:
    """Return a person's clause as the training lines have it, with fixed names for its people."""
    start, end = _clause_of(unit, person, rules)
    masks, seen = list[Mention[str]](), set[object]()
    for each in (each for each in unit.people if start <= each.start and each.end <= end):
        key = each.gender if each.person is None else each.person
        is_new = key not in seen and each.form is not Form.NOUN
        is_possessive = each.is_owner and each.form is not Form.NAME
        name = TARGET if each.person == person else OTHER
        if (
            each.form in (Form.NAME, Form.SELF)
            and masks
            and AND.fullmatch(unit.text, masks[-1].end, each.start)
            and _is_subject_at(unit, masks[-1].start) == each.is_subject
        ):
            first = masks.pop()  # Two who do one thing are judged as one.
            masks.append(Mention(TARGET if first.thing == TARGET else name, first.start, each.end))
        elif each.form is Form.NAME or (is_new and (not is_possessive or key == person)):
            masks.append(Mention(f"{name} 's" if is_possessive else name, each.start, each.end))
        if is_new:
            seen.add(key)
    words = "".join(_pieces(unit, masks, start, end)).strip(" \n*_()[]（）")
    before, after = unit.is_tag and start == unit.start, unit.introduces and end == unit.end
    return f"{QUOTATION} " * before + words + f" {QUOTATION}" * after


def _is_subject_at(unit: Unit[T], position: int) -> bool:
    return any(each.is_subject and each.start == position for each in unit.people)


def _clause_of(unit: Unit[T], person: T, rules: Grammar) -> tuple[int, int]:
    """Return the range about a person, up to where a clause with another subject begins."""
    own = next(each for each in unit.people if each.person == person)
    start, end = max(unit.start, own.start - AROUND[0]), min(unit.end, own.start + AROUND[1])
    subjects = [each for each in unit.people if each.is_subject]
    # "Once he has gone" means little without the clause that it leads to.
    is_subordinate = rules.word_before(unit.text, own.start) in rules.subordinators
    for before, each in pairwise(subjects):
        joint = _JOINT.search(unit.text, before.end + 3, each.start)
        if not joint or before.person == each.person or each.form is Form.NOUN:
            continue
        if each.start <= own.start:
            start = max(start, joint.end())
        elif not (
            is_subordinate or any(e.person == person and e.start >= each.start for e in unit.people)
        ):
            return start, min(end, joint.start())
    return start, end


def _pieces(unit: Unit[T], masks: list[Mention[str]], start: int, end: int) -> Iterator[str]:
    for name, first, last in masks:
        yield f"{unit.text[start:first]} {name} "
        start = last
    yield unit.text[start:end]
