"""Every character's traits in one simulation, now and at any earlier point. Lives for one write."""

from collections import defaultdict
from functools import cached_property
from uuid import UUID

from memories.aging import AVERAGE
from memories.models import Disposition
from memories.traits import Traits
from worlds.models import Simulation


class Dispositions:
    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    def now(self, character_id: UUID) -> Traits:
        history = self._newest_first[character_id]
        return history[0].traits if history else AVERAGE

    def during(self, character_id: UUID, turn: int, until: int | None = None) -> Traits:
        """As they were when a turn was written, or as they had become by a later story time."""
        for row in self._newest_first[character_id]:
            is_reached = until is not None and (row.story_time is None or row.story_time <= until)
            if row.sequence < turn or is_reached:
                return row.traits
        return AVERAGE

    @cached_property
    def _newest_first(self) -> dict[UUID, list[Disposition]]:
        by_character = defaultdict(list)
        for row in self.simulation.dispositions.reverse():
            by_character[row.character_id].append(row)
        return by_character
