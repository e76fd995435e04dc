from dataclasses import dataclass
from functools import cached_property

from analysis.text.language import Language, language
from characters.context.memories import MARKED_STANCES
from claims import beliefs
from claims.beliefs import Belief
from memories.knowledge import Viewpoint, known, load
from memories.models import Remembrance
from memories.reactions import TriggerCheck
from worlds import dates
from worlds.directory import Directory
from worlds.models import EventType


@dataclass(frozen=True)
class CharacterSnapshot:
    """All that a character knows at a moment, at hand or archived."""

    viewpoint: Viewpoint
    directory: Directory

    @cached_property
    def memories(self) -> list[Remembrance]:
        rows = known(self.viewpoint).order_by("learned_at", "sequence", "pk")
        return load(self.viewpoint, rows)

    @cached_property
    def beliefs(self) -> list[Belief]:
        return beliefs.load(beliefs.held(self.viewpoint))

    @property
    def lang(self) -> Language:
        return language(self.viewpoint.simulation.world.language)

    def chapter(self, turn: int, time: int) -> str:
        """Return the chapter that stands for a time in a story without dates, or nothing."""
        found = self.viewpoint.chapters.at(turn, time)
        return found.label(self.lang.code) if found else ""

    def day(self, turn: int, time: int) -> str:
        calendar = self.viewpoint.simulation.world.calendar
        return self.chapter(turn, time) or dates.format_day(time, calendar)

    def veil(self, memory: Remembrance) -> str | None:
        return self._reacting.veil(memory)

    def marked(self, memory: Remembrance) -> str:
        """Return a memory's text, with a note if it is hearsay, a dream or in doubt."""
        phrases, notes = self.lang.phrases["context"], []
        if memory.told_by and not memory.is_standing:
            notes.append(phrases["told_by"].format(memory.told_by.title))
        elif memory.event_type in (EventType.TOLD, EventType.DREAMED) and not memory.is_standing:
            notes.append(phrases[memory.event_type])
        notes += [phrases[memory.stance]] if memory.stance in MARKED_STANCES else []
        text = self.directory.spell_out(memory.full_text)
        return f"[{'; '.join(notes)}] {text}" if notes else text

    def stated(self, belief: Belief) -> str:
        claim, phrases = belief.claim, self.lang.phrases["beliefs"]
        parts = {"subject": claim.subject.title, "statement": claim.statement}
        line = phrases["line"].format(stance=phrases[claim.stance], **parts)
        return self.directory.spell_out(line)

    @cached_property
    def _reacting(self) -> TriggerCheck:
        return TriggerCheck(self.viewpoint, "", (), self.directory)
