"""Tells whether what was worked out from a character's memories still holds."""

from collections.abc import Set
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import BigIntegerField, QuerySet

from core.prepared import Prepared, Slot
from memories.knowledge import Viewpoint
from memories.models import Mind, Remembrance


class Stamp(NamedTuple):
    simulation: UUID
    character: UUID
    version: UUID | None
    epoch: UUID | None
    revision: int

    @classmethod
    def of(cls, viewpoint: Viewpoint) -> "Stamp":
        """Take it before reading: a write in between then only costs another reading."""
        run, who = viewpoint.simulation.pk, viewpoint.character.pk
        version, epoch = next(iter(mind_state(simulation=run, character=who)), (None, None))
        return cls(run, who, version, epoch, next(iter(_highest(simulation=run)), (0,))[0])

    def differs_only_in(self, earlier: "Stamp", turn_ids: Set[UUID]) -> bool:
        if self.version is not None and self.version == earlier.version:
            return True
        if not turn_ids or self.epoch != earlier.epoch:
            return False
        written = _written(simulation=self.simulation, since=earlier.revision)
        return all(turn in turn_ids for who, turn in written if who == self.character)


@Prepared
def mind_state() -> QuerySet[Any, Any]:
    minds = Mind.objects.filter(simulation=Slot("simulation"), character=Slot("character"))
    return minds.values_list("version", "epoch")


@Prepared
def _highest() -> QuerySet[Any, Any]:
    rows = Remembrance.objects.filter(simulation=Slot("simulation"))
    return rows.order_by("-revision").values_list("revision")[:1]


@Prepared
def _written() -> QuerySet[Any, Any]:
    since = Slot("since", BigIntegerField)
    rows = Remembrance.objects.filter(simulation=Slot("simulation"), revision__gt=since)
    return rows.values_list("character", "turn")
