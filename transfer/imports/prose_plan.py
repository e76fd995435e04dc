"""Decides who speaks and hears each passage of a prose text.

The user's choices outrank a language model's answers, and those outrank the local reading.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from analysis.passing_time import TimeStep
from analysis.presence.grammar import ANY
from analysis.presence.people import People
from analysis.presence.room import Part
from analysis.prose.passages import PassageReading, ProsePassage, read_passages
from analysis.text.names import NameBook, NamedEntity
from core.embedder import reading_model
from transfer.manuscript import Entry

if TYPE_CHECKING:
    from transfer.imports.plan import Plan

BY_USER, BY_MODEL, BY_RULES = "you", "model", "rules"
LONGEST_STRETCH = 30  # A language model is sent at most so many passages at once.


@dataclass(frozen=True)
class Stretch:
    """A conversation, or the narration between two. The number of its first entry identifies it."""

    start: int
    entries: list[Entry]
    present: list[str]  # They witness all or some of it.
    told_by: str
    by: str
    passes: TimeStep | None = None


class ProsePlan:
    def __init__(self, plan: "Plan") -> None:
        self.plan, self.entries = plan, plan.manuscript.entries

    @cached_property
    def readings(self) -> list[PassageReading[str]]:
        """Read the text. People are found by their original names, and go by their final ones."""
        plan = self.plan
        cast = [(plan.target(name), figure) for name, figure in plan.originals.items()]
        names = NameBook(
            NamedEntity(
                final, "", figure.name, tuple(figure.aliases), is_person=final in plan.people
            )
            for final, figure in cast
        )
        titles = {final: figure.name for final, figure in cast[::-1] if final in plan.people}
        genders = {final: figure.gender for final, figure in cast[::-1] if figure.gender != ANY}
        people = People(names, titles, reading_model(wait=True), genders)
        proposed = (
            (int(n), plan.target(name)) for n, name in plan.proposed.get("speakers", {}).items()
        )
        speakers = {number: name for number, name in proposed if name in plan.people}
        passages = [ProsePassage(each.body, each.is_note, each.continues) for each in self.entries]
        return read_passages(
            passages, people, plan.manuscript.language, plan.narrator or None, speakers
        )

    @cached_property
    def stretches(self) -> list[Stretch]:
        corrected, starts = self.plan.choices.get("scenes", {}), list[int]()
        last = 0  # A correction does not move the starts that follow it.
        for number, (entry, reading) in enumerate(zip(self.entries, self.readings, strict=True)):
            is_long = number - last >= LONGEST_STRETCH and not (entry.continues or entry.is_note)
            last = number if entry.opens or reading.opens or is_long else last
            is_start = last == number and not entry.is_note
            starts += [number] if is_start or str(number) in corrected else []
        return [self._stretch(start, end) for start, end in pairwise([*starts, len(self.entries)])]

    def _stretch(self, start: int, end: int) -> Stretch:
        plan, readings, told_by = self.plan, self.readings[start:end], ""
        if (given := plan.choices.get("scenes", {}).get(str(start))) is not None:
            names, told_by, by = (
                plan.targets(given["present"]),
                plan.target(given.get("told_by")),
                BY_USER,
            )
        elif proposed := plan.proposed.get("scenes", {}).get(str(start)):
            names, by = [*plan.targets(proposed), plan.narrator], BY_MODEL
        else:
            heard = {name for each in readings for part in each.parts for name in _hearers(part)}
            names, by = [name for name in plan.people if name in heard], BY_RULES
        present = [name for name in dict.fromkeys(names) if name in plan.people]
        passes = next((reading.passes for reading in readings if reading.passes), None)
        told_by = told_by if told_by in plan.people else ""
        return Stretch(start, self.entries[start:end], present, told_by, by, passes)

    def parts(self) -> list[tuple[list[Entry], bool]]:
        """Return the entries that each passage becomes, and whether they are only told of."""
        found = [([entry], False) for entry in self.entries]
        for stretch in self.stretches:
            readings = self.readings[stretch.start : stretch.start + len(stretch.entries)]
            moving = {name for reading in readings for name in reading.moving}
            for number, reading in enumerate(readings, start=stretch.start):
                if reading.parts:
                    parts = list(self._entries(number, stretch, moving))
                    parts[0].passes = reading.passes
                    found[number] = parts, bool(stretch.told_by)
        return found

    def _entries(self, number: int, stretch: Stretch, moving: set[str]) -> Iterator[Entry]:
        entry, reading, narrator = self.entries[number], self.readings[number], self.plan.narrator
        if stretch.told_by:
            yield replace(entry, speaker=stretch.told_by, witnesses=tuple(stretch.present))
            return
        for part in reading.parts:
            if stretch.by == BY_USER:
                speaker = part.speaker if part.speaker in stretch.present else None
                present = frozenset(stretch.present)  # A whisper or a thought stays private.
                hearers = present & part.witnesses if part.is_private else present
                part = Part(part.text, speaker, hearers, is_private=part.is_private)
            elif stretch.by == BY_MODEL:
                part = self._as_proposed(part, number, frozenset(stretch.present), moving)
            has_words = part.speaker is not None or not part.text[0].isalnum()
            yield replace(
                entry,
                body=part.text,
                speaker=part.speaker,
                narrator=narrator if narrator in part.witnesses and not has_words else "",
                witnesses=tuple(sorted(_hearers(part))),
                is_guessed=stretch.by != BY_USER,
                is_private=part.is_private,
                doubtful=tuple(sorted(part.doubtful - _hearers(part))),
                may_speak=tuple(reading.may_speak) if has_words else (),
            )

    def _as_proposed(
        self, part: Part[str], number: int, present: frozenset[str], moving: set[str]
    ) -> Part[str]:
        """The model says who is in the scene. When they come and go is still read from the text."""
        if (aside := self.plan.proposed.get("asides", {}).get(str(number))) is not None:
            hearers = present.intersection([*self.plan.targets(aside), self.plan.narrator])
            return Part(
                part.text,
                part.speaker,
                hearers & (part.witnesses if part.is_private else present),
                is_private=True,
            )
        if part.is_private:
            return part
        return Part(part.text, part.speaker, (present - moving) | (present & part.witnesses))


def _hearers(part: Part[str]) -> frozenset[str]:
    return part.witnesses | ({part.speaker} if part.speaker else set())
