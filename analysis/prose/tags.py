"""Finds the speeches of a prose text, and what the narration beside each says of its speaker."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Generic, TypeVar

from analysis.presence.grammar import Grammar, agree
from analysis.presence.people import Form, Reference
from analysis.presence.units import Kind, Unit
from analysis.prose.paragraphs import Paragraph

T = TypeVar("T")

TAG_REACH = 30  # A tag's subject stands within so many characters of the quotation.
_STRANGER = re.compile(
    r"\W*(?:\w+ )?(?P<who>(?:the|an?|one|another|some\w+|d(?:er|ie|as)|eine?r?)\b(?: [\w-]+){0,2})",
    re.IGNORECASE,
)


@dataclass
class Speech(Generic[T]):
    """The quotations of one paragraph that one person speaks."""

    paragraph: Paragraph[T]
    number: int  # This is the paragraph's number.
    units: list[Unit[T]]
    tag: Reference[T] | None = None  # This is the subject of "she said".
    tagging: Unit[T] | None = None  # This is the sentence of that tag.
    tag_words: str = ""  # These begin with that subject.
    goes_on: bool = False  # Its tag says that the speaker continues.
    is_continued: bool = False  # It is the next paragraph of a long speech.
    beats: list[Reference[T]] = field(default_factory=list)  # They act in the same paragraph.
    odds: dict[T | None, float] = field(default_factory=dict)

    @property
    def position(self) -> int:
        return self.paragraph.at(self.units[0].start)

    @property
    def end(self) -> int:
        return self.paragraph.at(self.units[-1].end)

    @property
    def called(self) -> list[T]:
        return [person for unit in self.units for person in unit.called]

    @property
    def spoken_of(self) -> set[T]:
        named = (e.person for unit in self.units for e in unit.people if e.form is Form.NAME)
        return {person for person in named if person is not None}.difference(self.called)


def speeches_in(paragraphs: Sequence[Paragraph[T]], rules: Grammar) -> list[Speech[T]]:
    found: list[Speech[T]] = []
    for number, paragraph in enumerate(paragraphs):
        last = paragraphs[number - 1].units[-1:] if number else []
        lead = last[0] if last and re.search(r"[,:：，—-]$", last[0].words.rstrip()) else None
        own: list[Speech[T]] = []
        following = paragraphs[number + 1 : number + 2]
        # Chinese often gives a tag a line of its own.
        is_apart = not rules.is_spaced and following and not following[0].speech
        trail = next(iter(following[0].units), None) if is_apart else None
        for speech in _quotations(paragraph, number, (lead, trail), rules):
            if own and _is_same_speaker(own[-1].tag, speech.tag):
                _join(own[-1], speech)
            else:
                own.append(speech)
        if own:
            own[0].is_continued = paragraph.quotations[0].is_continued
        for speech in own:
            _drop_echoes(speech, found[-1].spoken_of if found else set())
            found.append(speech)
    return found


def _drop_echoes(speech: Speech[T], just_named: set[T]) -> None:
    """To repeat a name, as in "Mira!", is not to call her."""
    for unit in speech.units:
        if (
            len(unit.people) == 1
            and len(unit.words) < unit.people[0].end - unit.people[0].start + 6
        ):
            unit.called = [person for person in unit.called if person not in just_named]


def _quotations(
    paragraph: Paragraph[T],
    number: int,
    around: tuple[Unit[T] | None, Unit[T] | None],
    rules: Grammar,
) -> Iterator[Speech[T]]:
    lead, trail = around
    runs = [list(run) for _segment, run in groupby(paragraph.units, lambda unit: unit.segment)]
    for n, run in enumerate(runs):
        if run[0].kind is not Kind.SPEECH:
            continue
        before = runs[n - 1][-1] if n else lead
        before = before if before and before.kind is Kind.NARRATION else None
        after = runs[n + 1][0] if n + 1 < len(runs) else trail
        after = after if after and after.kind is Kind.NARRATION else None
        speech, tagging = Speech(paragraph, number, run), None
        is_led = before is not None and (before.introduces or before is lead)
        if after and _is_tag(after, rules) and not (is_led and not rules.is_spaced):
            after.is_tag, tagging = True, after
            speech.tag = _first_subject(after, rules)
        if speech.tag is None and before and is_led:
            speech.tag, tagging = _last_subject(before, rules), before
        if speech.tag and tagging:
            speech.tagging = tagging
            speech.tag_words = tagging.text[speech.tag.start : speech.tag.end + 12]
        speech.goes_on = bool(tagging and rules.has_any(rules.continuing, tagging.words[:40]))
        earlier = [
            unit.subject for unit in (runs[n - 1] if n else ()) if unit.kind is Kind.NARRATION
        ]
        is_beat = after and not after.introduces
        beats = [
            *[each for each in earlier if each][-1:],
            after.subject if after and is_beat else None,
        ]
        speech.beats = [each for each in beats if each]
        yield speech


def _is_tag(unit: Unit[T], rules: Grammar) -> bool:
    if not rules.is_spaced:
        return rules.has_any(rules.saying, unit.words[:30]) and not unit.introduces
    opening = " ".join(unit.words.split()[:4])
    return unit.is_tag or (
        rules.has_any(rules.saying, opening)
        and len(unit.people) > 0
        and unit.people[0].start - unit.start < 3
    )


def _first_subject(unit: Unit[T], rules: Grammar) -> Reference[T] | None:
    """Return the subject of "said Mira", "Mira said" or "said the ferryman"."""
    first = unit.people[0] if unit.people else None
    stranger = _STRANGER.match(unit.text, unit.start, unit.end) if rules.is_spaced else None
    if stranger and (
        first is None
        or first.start > stranger.start("who") + 14
        or (first.start > stranger.start("who") and not first.is_subject)
    ):
        is_clause = re.match(r"\W*(?:and|but|with|in|at|was|und)\b", unit.words)
        return None if is_clause else Reference(*stranger.span("who"), Form.NOUN, is_subject=True)
    near = (each for each in unit.people if each.start - unit.start <= TAG_REACH)
    return next((each for each in near if each.is_subject), None)


def _last_subject(unit: Unit[T], rules: Grammar) -> Reference[T] | None:
    """Return the subject of the main clause that leads up to a quotation."""
    last = unit.people[-1] if unit.people else None
    if last and rules.word_before(unit.text, last.start) == "by" and unit.end - last.end < 4:
        return last  # He was addressed by Mira:
    subjects = [each for each in unit.people if each.is_subject]
    main = (
        each
        for each in subjects[1:]
        if rules.word_before(unit.text, each.start) in (",", ";", "and", "but", "when", "，", "und")
        and not re.match(r", (?:who|which)\b|[,;] (?:and|but) ", unit.text[each.end :])
    )
    others = [each for each in unit.people if not each.is_owner and each.form is Form.PRONOUN]
    if subjects and not rules.is_spaced:  # Later clauses go on with the first one's subject.
        return [subjects[0], *(each for each in main if each.form is Form.NAME)][-1]
    found = [*subjects[:1], *main] or others
    if not found and (stranger := _STRANGER.match(unit.text, unit.start, unit.end)):
        return Reference(*stranger.span("who"), Form.NOUN, is_subject=True)
    return found[-1] if found else None


def _is_same_speaker(tag: Reference[T] | None, other: Reference[T] | None) -> bool:
    if tag is None or other is None:
        return True
    if tag.form is Form.NAME and other.form is Form.NAME:
        return tag.person == other.person
    return (tag.form is Form.SELF) == (other.form is Form.SELF) and agree(tag.gender, other.gender)


def _join(speech: Speech[T], more: Speech[T]) -> None:
    speech.units += more.units
    speech.beats += more.beats
    if speech.tag is None or (more.tag and more.tag.form is Form.NAME):
        speech.tag, speech.tag_words = more.tag, more.tag_words
