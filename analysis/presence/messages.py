"""Reads a chat message or a typed entry: what in it is said, done, thought or only a note."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from analysis import passing_time
from analysis.passing_time import TimeStep
from analysis.presence import notes
from analysis.presence.grammar import Grammar, grammar
from analysis.presence.people import Antecedents, Form, People, Reference
from analysis.presence.quotations import quotations
from analysis.presence.spans import Span, spans_of
from analysis.presence.units import Kind, Segment, Unit, cut, judge_actions, judge_remarks
from analysis.text.language_detection import detect

T = TypeVar("T")

IS_NARRATION = 0.5  # An unmarked sentence is narration from this probability on.
IS_THOUGHT = 0.9  # It takes this much to be a thought, or narration in the midst of talk.
IS_TALK = 0.1  # Below this, a sentence is surely speech.
_ACTION = re.compile(
    r"(?<!\*)\*(?=[^\s*])[^*]{1,4000}\*|(?<!\w)_(?=[^\s_])[^_\n]{1,2000}_(?!\w)|（[^（）]{1,400}）"
    r"|(?:^|(?<=[.!?*\"”]\s))(?:\([^()]{1,400}\)|\[[^\[\]]{1,400}\](?!\())",
    re.MULTILINE,
)
_EMPHASIS = re.compile(r"[^\W_],? [*_][\w'’ -]{1,30}[*_](?:[,.!?]| [a-z])")
_VERB_FIRST = re.compile(r"\W*(?:\w+ly )?(?:[a-zäöü]|[A-Z][a-z]+(?:s|ing)\b|[^\x00-\u2fff])")


@dataclass
class Message(Generic[T]):
    speaker: T | None
    spans: list[Span[T]]
    farewell: float = 0  # This is the probability that the speaker is leaving with these words.
    arrival: float = 0
    goodbye: float = 0  # This is the probability that it sees someone else off.
    passes: TimeStep | None = None
    actors: frozenset[T] = frozenset()  # Its narration shows them in the scene.

    @property
    def entering(self) -> list[T]:
        return [person for span in self.spans for person in span.entering]

    @property
    def leaving(self) -> list[T]:
        return [person for span in self.spans for person in span.leaving]


@dataclass(frozen=True)
class Reader(Generic[T]):
    people: People[T]
    language: str  # A text that is too short to tell is taken to be in this one.
    has_farewells: bool = True  # They matter only in a group, and take time to judge.

    def read(self, text: str, speaker: T | None, *, is_narration: bool = False) -> Message[T]:
        """Read one message. Text without marks is narration if it has no speaker."""
        text = unicodedata.normalize("NFC", text)
        rules = grammar(detect(notes.NOTE.sub(" ", text), self.language).code)
        segments = _segments(text, is_narration or speaker is None)
        units = cut(text, segments, self.people, rules)
        said = [unit for unit in units if self._needs_remark(unit)]
        judge_remarks(said, self.people.encoder, rules.code)
        antecedents = Antecedents(self.people, speaker)
        if speaker is not None and not is_narration:
            antecedents.note(
                speaker, weight=Antecedents.OBJECT / 4
            )  # A name in the text outranks them.
        # A message without marks is mostly all speech or all narration.
        is_talk = any(unit.remark["narration"] < IS_TALK for unit in said)
        for unit in units:
            unit.speaker = speaker
            if unit.kind is Kind.UNMARKED:
                is_told = unit.remark.get("narration", 0) >= (
                    IS_THOUGHT if is_talk else IS_NARRATION
                ) and not _asks(unit)
                unit.kind = Kind.NARRATION if is_told else Kind.SPEECH
            if unit.kind is Kind.NARRATION:
                _supply_subject(unit, rules)
                antecedents.resolve(unit.people)
        told = [unit for unit in units if unit.kind is Kind.NARRATION and not _asks(unit)]
        judge_actions(told, self.people.encoder, rules.code)
        for unit in told:
            if unit.remark and (
                unit.is_unreal or unit.remark["narration"] < IS_THOUGHT
            ):  # "I wonder why" is said aloud.
                unit.actions = {
                    who: v | {"thinks": 0, "reads": 0} for who, v in unit.actions.items()
                }
        return _message(speaker, units, told, rules)

    def _needs_remark(self, unit: Unit[T]) -> bool:
        if unit.kind is Kind.UNMARKED:
            return self.has_farewells or bool(unit.people)
        return unit.kind is Kind.SPEECH and self.has_farewells


def _message(
    speaker: T | None, units: list[Unit[T]], told: list[Unit[T]], rules: Grammar
) -> Message[T]:
    said = [unit.remark for unit in units if unit.kind is Kind.SPEECH and unit.remark]
    marked = (unit for unit in told if unit.segment.kind is Kind.NARRATION)
    steps = (passing_time.find(unit.words, rules.code) for unit in marked)
    return Message(
        speaker,
        spans_of(units),
        farewell=max((remark["leaving"] for remark in said), default=0),
        arrival=max((remark["arriving"] for remark in said[:3]), default=0),
        goodbye=max((remark["goodbye"] for remark in said[:2]), default=0),
        passes=next(filter(None, steps), None),
        actors=frozenset(person for unit in told for person in unit.who(0.6, "here")),
    )


def _asks(unit: Unit[T]) -> bool:
    return unit.words.rstrip(" *\n").endswith(("?", "？")) and not unit.segment.is_marked


def _supply_subject(unit: Unit[T], rules: Grammar) -> None:
    """An action such as *leaves the room* is the speaker's own."""
    opens = unit.segment.is_marked and unit.start <= unit.segment.start
    first = re.match(r"\W*(\w*)", unit.words)
    at = unit.start + (first.start(1) if first else 0)
    is_person = any(each.start == at for each in unit.people)
    is_small = bool(first) and (first[1] if first else "").lower() in rules.determiners
    if opens and not is_person and not is_small and _VERB_FIRST.match(unit.words):
        unit.people.insert(0, Reference(at, at, Form.SELF, is_subject=True))


def _segments(text: str, is_narration: bool) -> list[Segment]:
    marked = [Segment(*found.span(), Kind.NOTE) for found in notes.NOTE.finditer(text)]
    rest = _blanked(text, marked)
    spoken = list(_quoted(rest))
    actions = [
        Segment(*found.span(), Kind.NARRATION, is_marked=True)
        for found in _ACTION.finditer(_blanked(rest, spoken, "x"))
        if not _EMPHASIS.match(rest, max(0, found.start() - 2))
    ]
    # Words that are quoted inside an action cut it in two.
    actions = [each for action in actions for each in _between(spoken, action)]
    plain = Kind.NARRATION if is_narration or spoken else Kind.SPEECH if actions else Kind.UNMARKED
    marked = sorted([*marked, *spoken, *actions], key=lambda segment: segment.start)
    marked = [each for n, each in enumerate(marked) if not n or marked[n - 1].end <= each.start]
    gaps = _between(marked, Segment(0, len(text), plain))
    return sorted([*marked, *gaps], key=lambda segment: segment.start)


def _quoted(text: str) -> Iterator[Segment]:
    start = 0
    for line in (lines := text.split("\n")):
        for quotation in quotations([line])[0] if len(lines) < 2000 else ():
            yield Segment(start + quotation.start, start + quotation.end, Kind.SPEECH, True)
        start += len(line) + 1


def _between(taken: Sequence[Segment], whole: Segment) -> Iterator[Segment]:
    start = whole.start
    for each in taken:
        if whole.start <= each.start < whole.end:
            yield from [whole._replace(start=start, end=each.start)] * (start < each.start)
            start = each.end
    yield from [whole._replace(start=start)] * (start < whole.end)


def _blanked(text: str, segments: Sequence[Segment], filler: str = "\n") -> str:
    letters = list(text)
    for start, end, *_kind in segments:
        letters[start:end] = filler * (end - start)
    return "".join(letters)
