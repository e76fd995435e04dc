"""Fetches the few memories that a recall found, with as little work as it can."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from uuid import UUID

from core.batches import in_batches
from core.plain_sql import columns, select, slots
from memories.knowledge import Viewpoint, earlier_values, known, load
from memories.models import MemoryAtom, Remembrance
from memories.recall.index import Index
from worlds.directory import Directory
from worlds.moments import LATEST

MAX_CACHED_ROWS = 250  # This limit is for each index.
_UNUSED = ("embedding", "embedder", "created_at")
_REMEMBRANCES = """SELECT {}, external_id FROM memories_remembrance
    LEFT JOIN worlds_turn ON worlds_turn.id = turn_id WHERE memories_remembrance.id IN ({})"""
_OWN_COLUMNS = columns(Remembrance, *_UNUSED, "due_at", "changed_at", "revision", "retconned_at")
_ATOMS = "SELECT {} FROM memories_memoryatom WHERE id IN ({})"
_ATOM_COLUMNS = columns(MemoryAtom, *_UNUSED, "origin", "keywords", "simulation", "event")


def fetch(
    viewpoint: Viewpoint, about: Mapping[int, Sequence[UUID]], directory: Directory
) -> Iterator[Remembrance]:
    """Yield memories for reading only. `about` maps each id to the nodes that it involves."""
    if viewpoint.for_player:  # Masking needs all who are involved, which their index leaves out.
        yield from load(viewpoint, known(viewpoint).filter(pk__in=about))
        return
    earlier, nodes = earlier_values(viewpoint.moment, about), directory.nodes
    for memory in _rows(viewpoint, list(about)):
        memory.__dict__.update(earlier[memory.pk])
        memory.simulation, memory.character = viewpoint.simulation, viewpoint.character
        involved = filter(None, map(nodes.get, about[memory.pk]))
        memory.atom.about = sorted(involved, key=lambda node: (node.title, node.slug))
        for row, field in [(memory.atom, "place"), (memory, "told_by")]:
            if node := nodes.get(getattr(row, f"{field}_id")):
                setattr(row, field, node)
        if not memory.is_forgotten:
            yield memory


def fetch_cached(
    viewpoint: Viewpoint, index: Index, ids: Iterable[int], directory: Directory
) -> dict[int, Remembrance]:
    """Fetch memories through the index's cache. Requests share them, so none may change one."""
    about = index.about_each(ids)
    if viewpoint.for_player or viewpoint.moment != LATEST:
        found = {memory.pk: memory for memory in fetch(viewpoint, about, directory)}
        return {pk: found[pk] for pk in about if pk in found}
    world = viewpoint.simulation.world
    basis = (world.nodes_version, world.owner.username)
    if basis != index.basis or len(index.rows) > MAX_CACHED_ROWS:
        index.rows, index.basis = {}, basis
    missing = {pk: nodes for pk, nodes in about.items() if pk not in index.rows}
    index.rows |= {memory.pk: memory for memory in fetch(viewpoint, missing, directory)}
    return {pk: index.rows[pk] for pk in about if pk in index.rows}


def _rows(viewpoint: Viewpoint, ids: Sequence[int]) -> Iterator[Remembrance]:
    whose = (viewpoint.simulation.pk, viewpoint.character.pk)
    for some in in_batches(ids):
        memories = select(Remembrance, _REMEMBRANCES.format(_OWN_COLUMNS, slots(len(some))), *some)
        # SQLite gives an id out again after a rollback.
        memories = [each for each in memories if (each.simulation_id, each.character_id) == whose]
        sql = _ATOMS.format(_ATOM_COLUMNS, slots(len(memories)))
        atoms = select(MemoryAtom, sql, *(each.atom_id for each in memories)) if memories else []
        by_id = {atom.pk: atom for atom in atoms}
        for memory in (each for each in memories if each.atom_id in by_id):
            memory.atom = by_id[memory.atom_id]
            yield memory
