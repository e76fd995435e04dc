"""Tells whether a value that was computed from a character's memories is still valid."""

from collections.abc import Set
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max

from core.plain_sql import select
from memories.knowledge import Viewpoint
from memories.models import Mind, Remembrance


class CacheStamp(NamedTuple):
    simulation: UUID
    character: UUID
    version: UUID | None
    epoch: UUID | None
    revision: int

    @classmethod
    def of(cls, viewpoint: Viewpoint) -> "CacheStamp":
        """Take a stamp. Do so before reading, so that a write in between only costs a reread."""
        simulation, state = viewpoint.simulation, mind_state(viewpoint)
        revision = simulation.remembrances.aggregate(last=Max("revision", default=0))["last"]
        return cls(simulation.pk, viewpoint.character.pk, *state, revision)

    def differs_only_in(self, earlier: "CacheStamp", turn_ids: Set[UUID]) -> bool:
        if self.version is not None and self.version == earlier.version:
            return True
        if not turn_ids or self.epoch != earlier.epoch:
            return False
        rows = Remembrance.objects.filter(simulation=self.simulation, revision__gt=earlier.revision)
        written = rows.values_list("character", "turn")
        return all(turn in turn_ids for who, turn in written if who == self.character)


def mind_state(viewpoint: Viewpoint) -> tuple[UUID | None, UUID | None]:
    """Return the version and the epoch of a character's memories, if they have ever had any."""
    sql = """SELECT id, version, epoch FROM memories_mind
        WHERE simulation_id = %s AND character_id = %s"""
    minds = select(Mind, sql, viewpoint.simulation.pk, viewpoint.character.pk)
    return (minds[0].version, minds[0].epoch) if minds else (None, None)
