"""Turns the judged units of one message or paragraph into what they mean for its listeners."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Generic, TypeVar

from analysis.presence.people import Form
from analysis.presence.units import Kind, Unit

T = TypeVar("T")

# These are the probabilities from which a head's verdict counts. To let someone hear takes more.
LEAVES, ENTERS, WHISPERS, CONFIDED, EXCLUDED, THINKS, ALOUD = 0.45, 0.55, 0.5, 0.3, 0.5, 0.6, 0.6
GOODBYE, WELCOME, DISMISSAL, ALL_LEAVE = 0.4, 0.7, 0.95, 0.7

_TO_SOMEONE = re.compile(r"\b(?:to|towards?|zum?|zur) (?:the \w|[A-ZÄÖÜ])")
_CLAUSE_END = re.compile(r"[,;，；]\s*|\s(?=(?:and|then|und|dann)\b)")


@dataclass
class Span(Generic[T]):
    """A piece of text with one audience. Whoever comes or goes in it witnesses it."""

    text: str
    speaker: T | None = None
    is_speech: bool = False
    is_note: bool = False
    entering: list[T] = field(default_factory=list)
    leaving: list[T] = field(default_factory=list)
    shown: list[T] = field(default_factory=list)  # They are there, though it has no entrance.
    sleeping: list[T] = field(default_factory=list)  # Of those leaving, they sleep or die.
    staying: frozenset[T] | None = None  # Everybody else leaves.
    only: frozenset[T] | None = None  # It is a whisper, a thought or a letter of theirs.
    lacks_listener: bool = False  # It is whispered, but the text does not say to whom.
    is_for_a_stranger: bool = False  # If it lacks a listener, the text names one who is unknown.
    excluded: frozenset[T] = frozenset()
    opens_aside: bool = False  # Those in `only` go on talking apart from the others.
    is_aloud: bool = False
    called: list[T] = field(default_factory=list)
    is_goodbye: bool = False


def spans_of(
    units: Sequence[Unit[T]], shows: Callable[[Unit[T]], list[T]] = lambda unit: []
) -> list[Span[T]]:
    """Return spans that add up to the units' text. Whomever a unit `shows` is there for it."""
    spans = list(map(_span, units))
    for unit, span in zip(units, spans, strict=True):
        span.shown = shows(unit)
    whispers = [n for n, unit in enumerate(units) if _is_whisper(unit)]
    for number, following in pairwise([*whispers, len(units)]):
        _mark_whisper(units, spans, number, following)
    hiding = [n for n, unit in enumerate(units) if unit.who(EXCLUDED, "excluded")]
    for number, following in pairwise([*hiding, len(units)]):
        for n in _whispered(units, number, following):
            spans[n].excluded = frozenset(units[number].who(EXCLUDED, "excluded"))
    for number, unit in enumerate(units):
        thinkers = frozenset(unit.who(THINKS, "thinks", "reads"))
        if thinkers and spans[number].only != thinkers:
            for n in _attached(units, number):
                spans[n].only, spans[n].lacks_listener = thinkers, False
    return [
        each for unit, span in zip(units, spans, strict=True) for each in _by_clause(unit, span)
    ]


def _span(unit: Unit[T]) -> Span[T]:
    remark = unit.remark.get
    span = Span(unit.words, unit.speaker, unit.kind is Kind.SPEECH, unit.kind is Kind.NOTE)
    span.entering = [] if unit.is_unreal else unit.who(ENTERS, "enters", "wakes", "listens")
    span.leaving = unit.who(LEAVES, "leaves", "sleeps", "dies")
    span.entering += unit.called if remark("welcome", 0) >= WELCOME else ()
    span.leaving += unit.called if remark("dismissing", 0) >= DISMISSAL else ()
    span.sleeping = unit.who(LEAVES, "sleeps", "dies")
    if unit.crowd.get("leaves", 0) >= ALL_LEAVE:
        span.staying, span.leaving = frozenset(unit.actions), []
    span.called, span.is_aloud = unit.called, bool(unit.who(ALOUD, "aloud"))
    span.is_goodbye = remark("goodbye", 0) >= GOODBYE
    return span


def _is_whisper(unit: Unit[T]) -> bool:
    return bool(unit.who(WHISPERS, "whispers", "aside") or unit.who(WHISPERS, "confidant"))


def _mark_whisper(units: Sequence[Unit[T]], spans: list[Span[T]], number: int, limit: int) -> None:
    unit = units[number]
    subject = unit.subject.person if unit.subject else unit.speaker
    whisperers = unit.who(WHISPERS, "whispers", "aside") or ([] if subject is None else [subject])
    surest = max(verdict["confidant"] for verdict in unit.actions.values())
    circle = {*whisperers, *unit.who(max(CONFIDED, surest - 0.2), "confidant")}
    covered = _whispered(units, number, limit)
    if len(circle) < 2:
        circle.update([name for n in covered for name in units[n].called][:1])
    for n in covered:
        spans[n].only, spans[n].lacks_listener = frozenset(circle), len(circle) < 2
        spans[n].is_for_a_stranger = bool(_TO_SOMEONE.search(unit.words))
    # Those who step aside together have not left each other.
    spans[number].leaving = [each for each in spans[number].leaving if each not in circle]
    is_announced = unit is units[-1] and len(covered) == 1 and not re.search("[:：]", unit.words)
    spans[number].opens_aside = is_announced or bool(unit.who(WHISPERS, "aside"))


def _whispered(units: Sequence[Unit[T]], number: int, limit: int) -> range:
    """Return the units that a whisper covers: its words, and the rest until the voice is raised."""
    start, later = number, range(number + 1, limit)
    is_followed = any(units[n].kind is Kind.SPEECH for n in later)
    if (
        number
        and units[number - 1].kind is Kind.SPEECH
        and (units[number].is_tag or not is_followed)
    ):
        start = _segment_at(units, number - 1).start
    end = next((n for n in later if units[n].who(ALOUD, "aloud")), limit)
    if end < limit and units[end].is_tag:  # The words that it tags are said aloud too.
        end = max(number + 1, _segment_at(units, end - 1).start)
    return range(start, end)


def _attached(units: Sequence[Unit[T]], number: int) -> range:
    """Return the units of a thought: its sentence or its italics, and the words that it tags."""
    unit = units[number]
    own = _segment_at(units, number) if unit.segment.is_marked else range(number, number + 1)
    start = _segment_at(units, number - 1).start if unit.is_tag and number else own.start
    if own.stop < len(units) and unit.who(THINKS, "reads") and units[own.stop].is_salutation:
        return range(start, len(units))
    leads_on = unit.introduces and number + 1 < len(units)
    end = _segment_at(units, number + 1).stop if leads_on else own.stop
    return range(start, end)


def _segment_at(units: Sequence[Unit[T]], number: int) -> range:
    start, end = number, number + 1
    while start and units[start - 1].segment == units[number].segment:
        start -= 1
    while end < len(units) and units[end].segment == units[number].segment:
        end += 1
    return range(start, end)


def _by_clause(unit: Unit[T], span: Span[T]) -> Iterator[Span[T]]:
    """Cut "Once Erik has gone, I hide the key", so that he does not witness the second half."""
    cuts = sorted({at for who in span.leaving if (at := _after(unit, who))})
    cuts = sorted({*cuts, *(at for who in span.entering if (at := _before(unit, who)))})
    where = {each.person: each.start for each in reversed(unit.people)}
    for start, end in zip([unit.start, *cuts], [*cuts, unit.end], strict=True):
        here = [person for person, at in where.items() if start <= at < end]
        entering, leaving = (
            [p for p in moved if p in here] for moved in (span.entering, span.leaving)
        )
        shown = [person for person in span.shown if person in here or person not in where]
        yield replace(
            span, text=unit.text[start:end], entering=entering, leaving=leaving, shown=shown
        )


def _after(unit: Unit[T], leaver: T) -> int | None:
    own = next(each for each in unit.people if each.person == leaver)
    if not own.is_subject:
        found = _CLAUSE_END.search(unit.text, own.end + 2, unit.end - 12)
        return (
            found.end()
            if found and unit.kind is not Kind.SPEECH and own.form is Form.NAME
            else None
        )
    later = (each for each in unit.people if each.start > own.end and each.person != leaver)
    starts = (_clause_start(unit, own.end + 2, each.start) for each in later if each.is_subject)
    return next(filter(None, starts), None)


def _before(unit: Unit[T], arrival: T) -> int | None:
    own = next(each for each in unit.people if each.person == arrival)
    earlier = [each for each in unit.people if each.is_subject and each.end < own.start]
    return (
        _clause_start(unit, earlier[-1].end + 2, own.start) if earlier and own.is_subject else None
    )


def _clause_start(unit: Unit[T], start: int, end: int) -> int | None:
    return max((found.end() for found in _CLAUSE_END.finditer(unit.text, start, end)), default=None)
