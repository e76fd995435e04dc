"""Looks up each character's traits, now or earlier. An instance is valid for one write."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from uuid import UUID

from memories.aging import deadline
from memories.models import Disposition, Remembrance, Transition
from worlds.clock import latest
from worlds.models import Simulation

DEFAULT_DISPOSITION = Disposition()


class Dispositions:
    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    def now(self, character_id: UUID) -> Disposition:
        return next(iter(self._newest_first[character_id]), DEFAULT_DISPOSITION)

    def during(self, character_id: UUID, turn: int, until: int | None = None) -> Disposition:
        """Return the disposition when a turn was written or, with `until`, by that story time."""
        for row in self._newest_first[character_id]:
            is_reached = until is not None and (row.story_time is None or row.story_time <= until)
            if row.sequence < turn or is_reached:
                return row
        return DEFAULT_DISPOSITION

    def at_deadline(self, memory: Remembrance, history: Iterable[Transition] = ()) -> Disposition:
        """Return the disposition at a memory's deadline, preferring the one in its history."""
        for past in history:
            if not past.by_hand and past.from_tier == memory.tier:
                theirs = self._newest_first[memory.character_id]
                used = (row for row in theirs if row.pk == past.disposition_id)
                return next(used, DEFAULT_DISPOSITION)
        due_at = deadline(memory, self.simulation.world.calendar)
        return self.during(memory.character_id, memory.sequence, latest(due_at, memory.changed_at))

    @cached_property
    def _newest_first(self) -> dict[UUID, list[Disposition]]:
        by_character = defaultdict(list)
        for row in self.simulation.dispositions.reverse():
            by_character[row.character_id].append(row)
        return by_character
