"""Works out who is present at each paragraph of a prose text.

Prose seldom says who is in the room. Someone is taken to be there around the places where they
speak, are spoken to or act. To be spoken of shows the opposite.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from analysis import passing_time
from analysis.presence.grammar import grammar
from analysis.presence.people import Form
from analysis.presence.spans import ENTERS, LEAVES
from analysis.presence.units import Kind, Unit
from analysis.prose.paragraphs import Paragraph

T = TypeVar("T")

ACTS = 0.7  # From this probability on, a sentence shows someone in the scene.
# These distances are in characters.
LULL = 1500  # So much narration ends a conversation.
BESIDE = 400  # Those who act this near to a conversation are at it.
LEAD_IN = 800  # So much narration before a conversation leads up to it.
BEFORE, AFTER = 3500, 5000  # Someone is present so far before and after a sign of them.
SILENT = 600  # It is only so far for someone who takes no part in the talk.
DOUBT = 8000  # Up to here, they may be.
IN_SCENE = [
    "here",
    "enters",
    "leaves",
    "listens",
    "whispers",
    "aside",
    "confidant",
    "aloud",
    "wakes",
    "reads",
    "thinks",
]


def actors_in(unit: Unit[T]) -> list[T]:
    """Return those whom a sentence of narration shows in the scene."""
    return unit.who(ACTS, *IN_SCENE)


@dataclass
class Signs(Generic[T]):
    """What one paragraph shows of who is there."""

    talking: set[T] = field(default_factory=set)  # They speak, or are spoken to.
    acting: set[T] = field(default_factory=set)
    entering: set[T] = field(default_factory=set)
    leaving: set[T] = field(default_factory=set)
    spoken_of: set[T] = field(default_factory=set)

    @classmethod
    def of(cls, paragraph: Paragraph[T], start: int = 0, end: int | None = None) -> "Signs[T]":
        """Gather the signs of a paragraph, or of its narration within a range of characters."""
        signs = cls()
        for unit in paragraph.speech if paragraph.readers is None else ():
            signs.talking.update(unit.called, [] if unit.speaker is None else [unit.speaker])
            named = (each.person for each in unit.people if each.form is Form.NAME)
            signs.spoken_of.update(person for person in named if person is not None)
        for unit in paragraph.narration:
            if unit.end > start and (end is None or unit.start < end):
                acting = actors_in(unit)
                signs.entering.update(set(unit.who(ENTERS, "enters", "wakes")) - signs.acting)
                signs.acting.update(acting)
                signs.leaving.difference_update(acting)
                signs.leaving.update(unit.who(LEAVES, "leaves", "sleeps", "dies"))
        signs.spoken_of -= signs.talking
        return signs


@dataclass
class Company(Generic[T]):
    present: set[T] = field(default_factory=set)
    doubtful: set[T] = field(default_factory=set)
    opens: bool = False  # A conversation, or the narration after one, begins here.


def company_at(paragraphs: Sequence[Paragraph[T]], code: str) -> list[Company[T]]:
    """Return who is there as each paragraph begins."""
    signs = list(map(Signs.of, paragraphs))
    found = [
        Company(_in_narration(each, sign)) for each, sign in zip(paragraphs, signs, strict=True)
    ]
    for number, paragraph in enumerate(paragraphs):
        before = paragraphs[number - 1]
        found[number].opens = bool(paragraph.text) and (
            not number or not before.text or _is_later(paragraph, code)
        )
        is_bare = not any(unit.people for unit in paragraph.narration)
        if paragraph.text and is_bare and not found[number].opens:  # It describes where they are.
            found[number].present = found[number - 1].present - signs[number - 1].leaving
    for talk in _conversations(paragraphs, found):
        beside = _beside(paragraphs, talk, found)
        found[talk.start].opens |= (
            beside.start == talk.start and talk.start > 0 and bool(paragraphs[talk.start - 1].text)
        )
        for number in talk:
            found[number].present = set()
        _share_lead_in(paragraphs, signs, talk, found)
        if beside.start < talk.start:  # Only the end of a long paragraph sets the scene.
            signs[beside.start] = Signs.of(
                lead := paragraphs[beside.start], len(lead.text) - LEAD_IN // lead.density
            )
        whole = signs[beside.stop - 1]
        if beside.stop > talk.stop:
            signs[talk.stop] = Signs.of(
                paragraphs[talk.stop], end=BESIDE // paragraphs[talk.stop].density
            )
        for person, places in _places(signs, beside).items():
            for number, is_sure in _stay(person, places, talk, paragraphs, signs):
                (found[number].present if is_sure else found[number].doubtful).add(person)
        signs[beside.stop - 1] = whole
    return found


def _in_narration(paragraph: Paragraph[T], signs: Signs[T]) -> set[T]:
    """Narration in which nobody acts is known to the one person that it is about."""
    topics = (unit.subject or next(iter(unit.people), None) for unit in paragraph.narration)
    subjects = {each.person for each in topics if each and (each.is_subject or each.is_owner)}
    named = {person for person in subjects if person is not None}
    return (signs.acting - signs.entering) or (
        named if len(named) == 1 and not signs.acting else set()
    )


def _is_later(paragraph: Paragraph[T], code: str) -> bool:
    first = paragraph.units[0]
    is_shift = grammar(code).elsewhere.match(first.words) or passing_time.find(first.words, code)
    return first.kind is Kind.NARRATION and bool(is_shift)


def _conversations(
    paragraphs: Sequence[Paragraph[T]], found: Sequence[Company[T]]
) -> Iterator[range]:
    start = last = -1
    for number, paragraph in enumerate(paragraphs):
        is_over = found[number].opens or paragraph.readers is not None
        if paragraph.speech and start >= 0:
            ended = paragraphs[last].at(paragraphs[last].speech[-1].end)
            is_over |= paragraph.at(paragraph.speech[0].start) - ended > LULL
        if start >= 0 and is_over:
            yield range(start, last + 1)
            start = -1
        if paragraph.speech and paragraph.readers is None:
            start, last = number if start < 0 else start, number
    yield from [range(start, last + 1)] * (start >= 0)


def _beside(paragraphs: Sequence[Paragraph[T]], talk: range, found: Sequence[Company[T]]) -> range:
    """Return a conversation with the paragraph of narration before it and the one after it."""
    start, stop = talk.start, talk.stop
    if start and not found[start].opens and not paragraphs[start - 1].speech:
        start -= 1
    following = paragraphs[stop : stop + 1]
    if following and following[0].text and not (found[stop].opens or following[0].speech):
        stop += 1
    return range(start, stop)


def _share_lead_in(
    paragraphs: Sequence[Paragraph[T]],
    signs: Sequence[Signs[T]],
    talk: range,
    found: Sequence[Company[T]],
) -> None:
    """Those who open a conversation were there for the narration that brings them together."""
    opening = {person for number in talk[:2] for person in signs[number].talking}
    for number in range(talk.start - 1, -1, -1):
        each = paragraphs[number]
        if not each.text or each.speech or paragraphs[talk.start].position - each.end > LEAD_IN:
            return
        named = {e.person for unit in each.narration for e in unit.people if e.form is Form.NAME}
        arriving = {person for sign in signs[number : talk.start + 1] for person in sign.entering}
        found[number].present |= opening.intersection(named) - arriving


def _places(signs: Sequence[Signs[T]], numbers: range) -> dict[T, list[int]]:
    places = defaultdict(list)
    for number in numbers:
        for person in signs[number].talking | signs[number].acting:
            places[person].append(number)
    return places


def _stay(
    person: T,
    places: list[int],
    talk: range,
    paragraphs: Sequence[Paragraph[T]],
    signs: Sequence[Signs[T]],
) -> Iterator[tuple[int, bool]]:
    """Yield the paragraphs of a talk that a person may be at, and whether they surely are."""
    talking = [number for number in talk if person in signs[number].talking]
    spoken_of = [number for number in talk if person in signs[number].spoken_of]
    for number in talk:
        last = max((n for n in places if n < number), default=None)
        following = min((n for n in places if n >= number), default=None)
        has_left = last is not None and person in signs[last].leaving
        comes_later = following is not None and person in signs[following].entering
        here = paragraphs[number]
        since = DOUBT + 1 if last is None or has_left else here.position - paragraphs[last].end
        until = (
            DOUBT + 1
            if following is None or comes_later
            else paragraphs[following].position - here.end
        )
        if following == number:
            yield from [(number, True)] * (
                not comes_later or person in signs[number].talking or since <= BESIDE
            )
        elif (has_left and until > 0) or (comes_later and since > 0):
            continue
        elif min(since, until) <= DOUBT:
            if talking:
                # Someone whom narration first brings up has most likely just come.
                is_new = last is None and following is not None and not paragraphs[following].speech
                is_near = (
                    since <= AFTER
                    or until <= (SILENT if is_new else BEFORE)
                    or since + until <= DOUBT
                )
                # Someone who is only spoken of from then on has most likely gone.
                is_near &= number < talking[-1] or max(spoken_of, default=0) <= talking[-1]
            else:
                is_near = not spoken_of and (min(since, until) <= SILENT or since + until <= AFTER)
            yield number, is_near
