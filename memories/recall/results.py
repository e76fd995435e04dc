"""Fetches the few memories that a recall found, with as little work as it can."""

from collections.abc import Iterator, Mapping, Sequence
from uuid import UUID

from django.db.models import BigIntegerField, F, QuerySet

from core.batches import in_batches
from core.prepared import Prepared, Slot
from memories.knowledge import Viewpoint, as_it_seems, earlier_values
from memories.models import Remembrance
from worlds.directory import Directory

AT_ONCE = 10
SLOTS = [Slot(f"id{number}", BigIntegerField) for number in range(AT_ONCE)]
UNUSED = [
    *("embedding", "embedder", "created_at", "due_at", "changed_at", "revision"),
    *("retconned_at", "atom__origin", "atom__appraisal", "atom__model_tries"),
    *("atom__embedding", "atom__embedder", "atom__keywords", "atom__simulation", "atom__event"),
]


def fetch(
    viewpoint: Viewpoint, about: Mapping[int, Sequence[UUID]], directory: Directory
) -> Iterator[Remembrance]:
    """For reading only. `about` is from the character's index: for each id, who is involved."""
    earlier, nodes = earlier_values(viewpoint.moment, about), directory.nodes
    whose = (viewpoint.simulation.pk, viewpoint.character.pk)
    for some in in_batches(list(about), AT_ONCE):
        given = {slot.name: some[number % len(some)] for number, slot in enumerate(SLOTS)}
        for memory in _remembrances(**given):
            if (memory.simulation_id, memory.character_id) != whose:
                continue  # SQLite gives an id out again after a rollback
            memory.__dict__.update(earlier[memory.pk])
            memory.simulation, memory.character = viewpoint.simulation, viewpoint.character
            involved = filter(None, map(nodes.get, about[memory.pk]))
            memory.atom.about = sorted(involved, key=lambda node: (node.title, node.slug))
            for row, field in [(memory.atom, "place"), (memory, "told_by")]:
                if node := nodes.get(getattr(row, f"{field}_id")):
                    setattr(row, field, node)
            if viewpoint.is_players:
                as_it_seems(memory)
            if not memory.is_forgotten:
                yield memory


@Prepared
def _remembrances() -> QuerySet[Remembrance]:
    rows = Remembrance.objects.filter(pk__in=SLOTS).select_related("atom")
    return rows.annotate(external_id=F("turn__external_id")).defer(*UNUSED)  # type: ignore[no-redef]
