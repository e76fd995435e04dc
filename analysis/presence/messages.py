"""Reads a chat message or a typed entry: what in it is said, done, thought or only a note."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from analysis import passing_time
from analysis.heads.features import TARGET
from analysis.heads.head import TokenEncoder, head
from analysis.passing_time import TimeStep
from analysis.presence import notes
from analysis.presence.grammar import Grammar, grammar
from analysis.presence.people import Antecedents, Form, People, Reference
from analysis.presence.segments import segments_of
from analysis.presence.spans import THINKS, Span, spans_of
from analysis.presence.units import Kind, Unit, cut, judge_actions, judge_remarks
from analysis.text.language_detection import detect

T = TypeVar("T")

IS_NARRATION = 0.5  # An unmarked sentence is narration from this probability on.
IS_THOUGHT = 0.9  # It takes this much to be a thought, or narration in the midst of talk.
IS_TALK = 0.1  # Below this, a sentence is surely speech.
LONGEST_TAG = 6  # words
_BEFORE_TAG = (",", "，", "?", "!")
_WHISPER_COMMAND = re.compile(r"\s*(?:/(?:w|whisper|msg|tell|pm|dm)|\W?ps+t\W?) @?", re.IGNORECASE)
_VERB_FIRST = re.compile(r"\W*(?:\w+ly )?(?:[a-zäöü]|[A-Z][a-z]+(?:s|ing)\b|[^\x00-\u2fff])")


@dataclass
class Message(Generic[T]):
    speaker: T | None
    spans: list[Span[T]]
    farewell: float = 0  # This is the probability that the speaker is leaving with these words.
    arrival: float = 0
    greeting: float = 0  # This is the probability that it opens by greeting someone.
    goodbye: float = 0  # This is the probability that it sees someone else off.
    passes: TimeStep | None = None
    actors: frozenset[T] = frozenset()  # Its narration shows them in the scene.

    @property
    def entering(self) -> list[T]:
        return [person for span in self.spans for person in span.entering]

    @property
    def has_words(self) -> bool:
        return any(span.is_speech for span in self.spans)

    @property
    def called(self) -> set[T]:
        return {person for span in self.spans for person in span.called}

    @property
    def leaving(self) -> list[T]:
        return [person for span in self.spans for person in span.leaving]


@dataclass(frozen=True)
class Reader(Generic[T]):
    people: People[T]
    language: str  # A text that is too short to tell is taken to be in this one.
    has_farewells: bool = True  # They matter only in a group, and take time to judge.

    def read(self, text: str, speaker: T | None) -> Message[T]:
        """Read one message. Text without marks is narration if it has no speaker."""
        text = unicodedata.normalize("NFC", text)
        rules = grammar(detect(notes.IN_MESSAGE.sub(" ", text), self.language).code)
        segments = segments_of(text, is_narration=speaker is None)
        units = cut(text, segments, self.people, rules, is_typed=True)
        said = [unit for unit in units if self._needs_remark(unit)]
        judge_remarks(said, self.people.encoder, rules.code)
        _settle_unmarked(units)
        antecedents = Antecedents(self.people, speaker)
        own, encoder = [unit for unit in units if unit.kind is Kind.NARRATION], self.people.encoder
        thoughts = [unit for unit in own if _settle_thought(unit, speaker, encoder, rules.code)]
        narrated = (each for unit in own if unit not in thoughts for each in unit.people)
        # "He" may be the speaker, unless they write "I". Any name in the text outranks them.
        if speaker is not None and not any(each.form is Form.SELF for each in narrated):
            antecedents.note(speaker, weight=Antecedents.OBJECT / 4)
        for unit in units:
            unit.speaker = speaker
            if unit.kind is Kind.NARRATION:
                _supply_subject(unit, rules)
                antecedents.resolve(unit.people)
        told = [unit for unit in units if unit.kind is Kind.NARRATION and not _asks(unit)]
        judge_actions(told, self.people.encoder, rules)
        for unit in thoughts:  # What is only thought of has not happened.
            unit.actions = {
                who: dict.fromkeys(v, 0.0) | {"thinks": float(who == speaker)}
                for who, v in unit.actions.items()
            }
        for unit in told:
            _doubt_unmarked_thought(unit)
        message = _message(speaker, units, told, rules)
        _follow_conventions(message, units)
        return message

    def _needs_remark(self, unit: Unit[T]) -> bool:
        if unit.kind is Kind.UNMARKED:
            return self.has_farewells or bool(unit.people)
        return unit.kind is Kind.SPEECH and self.has_farewells


def _settle_thought(
    unit: Unit[T], speaker: T | None, encoder: TokenEncoder | None, code: str
) -> bool:
    """Tell whether it is like "I knew it, she thinks". Then "I" and "she" are both the speaker."""
    if speaker is None or not any(each.form is Form.SELF for each in unit.people):
        return False
    for each in (each for each in unit.people if each.form is Form.PRONOUN):
        before, after = unit.text[unit.start : each.start], unit.text[each.end : unit.end]
        if before.rstrip(" *_").endswith(_BEFORE_TAG) and len(after.split()) < LONGEST_TAG:
            [verdict] = head("actions").predict([TARGET + after.rstrip(" *_\n")], encoder, code)
            if verdict["thinks"] >= THINKS:
                each.person, each.is_settled = speaker, True
                return True
    return False


def _settle_unmarked(units: list[Unit[T]]) -> None:
    """A message without marks is mostly all speech or all narration."""
    is_talk = any(unit.remark["narration"] < IS_TALK for unit in units if unit.remark)
    for unit in (unit for unit in units if unit.kind is Kind.UNMARKED):
        is_told = unit.remark.get("narration", 0) >= (IS_THOUGHT if is_talk else IS_NARRATION)
        unit.kind = Kind.NARRATION if is_told and not _asks(unit) else Kind.SPEECH


def _doubt_unmarked_thought(unit: Unit[T]) -> None:
    """A bare "I wonder why" is said aloud."""
    if unit.remark and (unit.is_unreal or unit.remark["narration"] < IS_THOUGHT):
        unit.actions = {who: each | {"thinks": 0, "reads": 0} for who, each in unit.actions.items()}


def _follow_conventions(message: Message[T], units: list[Unit[T]]) -> None:
    """Backticks hold a thought, and "/w Mira" begins a whisper."""
    if message.speaker is None:
        return
    command, first = _WHISPER_COMMAND.match(units[0].text), next(iter(units[0].people), None)
    listener = first.person if command and first and first.start <= command.end() else None
    is_psst = command is not None and "/" not in command[0]
    listeners = {listener} if listener is not None else message.called if is_psst else set()
    thoughts = {unit.words for unit in units if unit.text.startswith("`", unit.segment.start)}
    thoughts.update(_inner_voice(units, message.speaker))
    for span in message.spans:
        if span.text in thoughts:
            span.only, span.lacks_listener = frozenset([message.speaker]), False
        elif command and (span.only is None or span.lacks_listener):
            span.only = frozenset([message.speaker, *listeners])
            span.lacks_listener = is_psst and not listeners


def _inner_voice(units: list[Unit[T]], speaker: T) -> Iterator[str]:
    """Where plain prose tells of the speaker as "he" or by name, an "I" in italics is a thought."""
    italics = [unit for unit in units if unit.kind is Kind.NARRATION and unit.segment.is_marked]
    own = [unit.segment for unit in italics if any(map(_is_i, unit.people))]
    if own and any(_tells_of(unit, speaker) for unit in units if unit not in italics):
        yield from (unit.words for unit in italics if unit.segment in own)


def _tells_of(unit: Unit[T], speaker: T) -> bool:
    """Nobody begins a sentence of their own speech with their name."""
    first = next(iter(unit.people), None)
    if first is None or first.person != speaker or first.form is Form.SELF:
        return False
    return unit.kind is Kind.NARRATION or not unit.text[unit.start : first.start].strip()


def _is_i(reference: Reference[T]) -> bool:
    return reference.form is Form.SELF and reference.end > reference.start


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
        greeting=max((remark["welcome"] for remark in said[:1]), default=0),
        goodbye=max((remark["goodbye"] for remark in said[:2]), default=0),
        passes=next(filter(None, steps), None),
        actors=frozenset(person for unit in told for person in unit.who(0.6, "here")),
    )


def _asks(unit: Unit[T]) -> bool:
    return unit.words.rstrip(" *\n").endswith(("?", "？")) and not unit.segment.is_marked


def _supply_subject(unit: Unit[T], rules: Grammar) -> None:
    """An action such as *leaves the room* or (thinking) is the speaker's own."""
    first = re.search(r"\w+", unit.words)
    if not (first and unit.segment.is_marked and unit.start <= unit.segment.start):
        return
    at, is_brief = unit.start + first.start(), len(unit.words.split()) <= 2 and not unit.people
    is_taken = (
        any(each.start == at for each in unit.people) or first[0].lower() in rules.determiners
    )
    if not is_taken and (is_brief or _VERB_FIRST.match(unit.words)):
        unit.people.insert(0, Reference(at, at, Form.SELF, is_subject=True))
        unit.introduces |= is_brief and unit.words.lstrip()[0] in "(（["
