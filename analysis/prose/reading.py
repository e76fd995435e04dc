"""Reads the paragraphs of a prose text into parts, each with its speaker and its witnesses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from analysis import passing_time
from analysis.passing_time import TimeStep
from analysis.presence.grammar import Grammar, grammar
from analysis.presence.people import Antecedents, Form, People
from analysis.presence.room import Part, Room
from analysis.presence.spans import THINKS, spans_of
from analysis.presence.units import Kind, Unit, judge_actions
from analysis.prose.letters import mark_letters
from analysis.prose.paragraphs import Block, Paragraph, cut_into_units, paragraphs_of
from analysis.prose.scenes import Company, Signs, actors_in, company_at
from analysis.prose.speakers import Attribution
from analysis.prose.tags import Speech, speeches_in

T = TypeVar("T")

# These are probabilities. Outside English fewer clues are read, so a speaker takes more of them.
SPEAKS, SPEAKS_ELSEWHERE, SURELY_SPEAKS, MAY_SPEAK = 0.6, 0.85, 0.75, 0.1
BEAT = 140  # Narration of up to so many characters stays with the speech beside it.


@dataclass
class ParagraphReading(Generic[T]):
    parts: list[Part[T]] = field(default_factory=list)  # They add up to the paragraph.
    moving: frozenset[T] = frozenset()  # They come or go in it.
    may_speak: list[T] = field(default_factory=list)  # Its speaker is in doubt among them.
    passes: TimeStep | None = None
    opens: bool = False  # Who is present may change altogether here.


def attribute(
    paragraphs: Sequence[Paragraph[T]],
    people: People[T],
    narrator: T | None,
    rules: Grammar,
    *,
    is_quick: bool = False,
) -> list[Speech[T]]:
    """Cut the paragraphs into units, and return their speeches with the odds of each speaker.

    A quick reading does not judge who acts and who leaves.
    """
    cut_into_units(paragraphs, people, rules)
    speeches = speeches_in(paragraphs, rules)
    _resolve_pronouns(paragraphs, people, narrator)
    if not is_quick:
        _judge(paragraphs, people, rules)
    Attribution(paragraphs, people, narrator, rules).run(speeches)
    return speeches


def _judge(paragraphs: Sequence[Paragraph[T]], people: People[T], rules: Grammar) -> None:
    told = [unit for paragraph in paragraphs for unit in paragraph.narration]
    judge_actions(told, people.encoder, rules)


def read_prose(
    blocks: Sequence[Block],
    people: People[T],
    code: str,
    narrator: T | None = None,
    speakers: Mapping[int, T] | None = None,
) -> list[ParagraphReading[T]]:
    """Read each block. `speakers` has those of the paragraphs whose speaker is known."""
    rules, paragraphs = grammar(code), list[Paragraph[T]](paragraphs_of(blocks))
    speeches = attribute(paragraphs, people, narrator, rules)
    readings = [ParagraphReading[T]() for _block in blocks]
    for speech in speeches:
        known = (speakers or {}).get(speech.number)
        speech.odds = speech.odds if known is None else {known: 1}
        readings[speech.number].may_speak += _settle(
            speech, SPEAKS if code == "en" else SPEAKS_ELSEWHERE
        )
    _resolve_pronouns(paragraphs, people, narrator, speeches)
    _judge(paragraphs, people, rules)
    mark_letters(paragraphs, speeches, rules)
    for speech in speeches:  # "She thought:" may end the paragraph before her words.
        tag = speech.tagging
        if tag and not speech.paragraph.narration and (thinkers := tag.who(THINKS, "thinks")):
            speech.paragraph.readers = frozenset(thinkers)
    anchors = frozenset([] if narrator is None else [narrator])
    room = Room[T]()
    for paragraph, company, reading in zip(
        paragraphs, company_at(paragraphs, code), readings, strict=True
    ):
        if paragraph.text:
            reading.parts = _hear(room, paragraph, company, anchors)
            signs = Signs.of(paragraph)
            reading.moving = frozenset(signs.entering | signs.leaving)
            reading.opens = company.opens
            steps = (passing_time.find(unit.words, code) for unit in paragraph.narration)
            reading.passes = next(filter(None, steps), None)
        reading.may_speak *= paragraph.readers is None
    return readings


def _settle(speech: Speech[T], threshold: float) -> list[T]:
    """Give a speech its likeliest speaker, and return the candidates if that one is not sure."""
    ranked = sorted(speech.odds, key=lambda person: -speech.odds[person])
    for unit in speech.units:
        unit.speaker = ranked[0] if speech.odds[ranked[0]] >= threshold else None
    likely = [each for each in ranked if each is not None and speech.odds[each] >= MAY_SPEAK]
    return likely if speech.odds[ranked[0]] < max(threshold, SURELY_SPEAKS) else []


def _resolve_pronouns(
    paragraphs: Sequence[Paragraph[T]],
    people: People[T],
    narrator: T | None,
    speeches: Sequence[Speech[T]] = (),
) -> None:
    """Once the speakers are known, they settle the pronouns of their tags, and those after them."""
    antecedents = Antecedents(people, narrator)
    tags = {id(speech.tag): speech.units[0].speaker for speech in speeches if speech.tag}
    for paragraph in paragraphs:
        for unit in paragraph.units:
            if unit.kind is Kind.NARRATION:
                for each in unit.people:
                    if id(each) in tags and each.form in (Form.PRONOUN, Form.NOUN):
                        each.person, each.is_settled = tags[id(each)], True
                antecedents.resolve(unit.people)
            elif unit.speaker is not None and unit.speaker != narrator:
                antecedents.note(unit.speaker)


def _hear(
    room: Room[T], paragraph: Paragraph[T], company: Company[T], anchors: frozenset[T]
) -> list[Part[T]]:
    if paragraph.readers is not None:
        writer = paragraph.units[0].speaker
        return [
            Part(
                paragraph.text, writer, paragraph.readers | anchors, is_private=True, is_letter=True
            )
        ]
    room.present, room.doubtful = company.present | anchors, company.doubtful - anchors
    if company.opens:
        room.aside = frozenset()
    _keep_beats_with_speech(paragraph)
    parts = room.hear(spans_of(paragraph.units, _shown_in))
    # Whoever tells the story knows all that they tell.
    return [replace(part, witnesses=part.witnesses | anchors) for part in parts]


def _shown_in(unit: Unit[T]) -> list[T]:
    if unit.kind is Kind.SPEECH and unit.speaker is not None:
        return [unit.speaker]
    return actors_in(unit)


def _keep_beats_with_speech(paragraph: Paragraph[T]) -> None:
    for number, unit in enumerate(units := paragraph.units):
        if unit.kind is not Kind.NARRATION:
            continue
        before, after = units[number - 1] if number else None, units[number + 1 : number + 2]
        is_brief = len(unit.words) * paragraph.density <= BEAT
        is_others = unit.subject is not None and unit.subject.form is Form.SELF
        is_beat = is_brief and not (is_others or (unit.introduces and after))
        if before and before.kind is Kind.SPEECH and (unit.is_tag or is_beat):
            unit.speaker = before.speaker
        elif (
            after
            and after[0].kind is Kind.SPEECH
            and is_brief
            and (unit.introduces or not is_others)
        ):
            unit.speaker = after[0].speaker
