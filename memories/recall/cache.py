"""Keeps the indexes of the characters asked most recently, in step with the database."""

import threading
from collections import OrderedDict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from core import embedder
from core.batches import in_batches
from memories.cache_keys import mind_state
from memories.knowledge import Viewpoint, later_changes
from memories.recall import statement_index
from memories.recall.documents import DocumentReader
from memories.recall.index import Index
from worlds.directory import Directory
from worlds.models import World
from worlds.moments import LATEST, Moment

MAX_DOCUMENTS = 120_000
MAX_INDEXES = 500
SPARE_SLOTS = 1000
UNREAD = object()


@dataclass
class _CachedIndex:
    simulation: UUID
    mask_key: str
    index: Index = field(default_factory=Index)
    version: UUID | None = None
    epoch: UUID | None = None
    moment: Moment = LATEST
    marks: dict[int, object] = field(default_factory=dict)  # This is each one's state as read.
    revision: int = -1  # This is the highest that it has read.
    lock: threading.Lock = field(default_factory=threading.Lock)


_indexes: OrderedDict[tuple[object, ...], _CachedIndex] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def index_of(viewpoint: Viewpoint, directory: Directory) -> Iterator[Index]:
    """Yield a character's index, which is up to date and locked while the caller reads.

    A character has one index of the present, and one that is moved about in the past. Their
    player has a third, which holds only what a player may read.
    """
    simulation, moment = viewpoint.simulation, viewpoint.moment
    engine = embedder.current((world := simulation.world).language)
    whose = (simulation.pk, viewpoint.character.pk, moment == LATEST, viewpoint.for_player)
    mask_key = viewpoint.mask_key
    key = (*whose, world.language, world.calendar, engine and engine.name)
    with _lock:
        if key not in _indexes or _indexes[key].mask_key != mask_key:
            _indexes[key] = _CachedIndex(simulation.pk, mask_key)
        kept = _indexes[key]
        _indexes.move_to_end(key)
    with kept.lock:
        # Read first: a write in between then only costs another refresh.
        version, epoch = mind_state(viewpoint)
        if (version, moment) != (kept.version, kept.moment):
            is_whole = epoch == kept.epoch and moment == LATEST
            kept.version = kept.epoch = None  # A refresh that fails halfway must start again.
            marks = _new_revisions(kept, viewpoint) if is_whole else _rescan(kept, viewpoint)
            _read(kept, marks, DocumentReader(viewpoint, directory))
            if not World.objects.filter(pk=world.pk, nodes_version=world.nodes_version).exists():
                # The memories just read may name a node that is newer than the directory.
                _read(kept, marks, DocumentReader(viewpoint, Directory(simulation)))
            kept.version, kept.epoch, kept.moment = version, epoch, moment
            _evict()
        yield kept.index


def drop(simulations: Container[UUID]) -> None:
    statement_index.drop(simulations)
    with _lock:
        for key in [key for key, kept in _indexes.items() if kept.simulation in simulations]:
            del _indexes[key]


def _new_revisions(kept: _CachedIndex, viewpoint: Viewpoint) -> dict[int, object]:
    """Return the revisions written since the last refresh, assuming that nothing was deleted."""
    # Asked for one character's rows, SQLite would walk all of them to find the new ones.
    rows = _revisions(viewpoint).filter(revision__gt=kept.revision)
    revisions = {pk: revision for pk, revision, who in rows if who == viewpoint.character.pk}
    if not kept.index.make_room(revisions):
        return _rescan(kept, viewpoint)
    kept.revision = max(revisions.values(), default=kept.revision)
    return dict(revisions)


def _rescan(kept: _CachedIndex, viewpoint: Viewpoint) -> dict[int, object]:
    """Remove the memories that are not known at the moment, and return the new or changed ones."""
    rows = _revisions(viewpoint).filter(character=viewpoint.character)
    revisions = {pk: revision for pk, revision, _who in rows}
    is_hollow = kept.index.slots > 2 * len(revisions) + SPARE_SLOTS
    if is_hollow or not kept.index.make_room(revisions):
        kept.index, kept.marks = Index(), {}
        kept.index.make_room(revisions)
    kept.revision = max(revisions.values(), default=-1)
    marks: dict[int, object] = dict(revisions)
    if viewpoint.moment != LATEST:
        past = later_changes(viewpoint)
        marks = {pk: (revisions[pk], *undone) for pk, *undone in past if pk in marks}
    kept.index.remove(sorted(kept.marks.keys() - marks.keys(), reverse=True))
    kept.marks = {pk: mark for pk, mark in kept.marks.items() if pk in marks}
    return {pk: mark for pk, mark in marks.items() if kept.marks.get(pk) != mark}


def _read(kept: _CachedIndex, marks: dict[int, object], reader: DocumentReader) -> None:
    kept.index.remove([pk for pk in marks if kept.marks.pop(pk, None) is not None])
    for some in in_batches(sorted(marks)):
        kept.marks |= dict.fromkeys(some, UNREAD)
        kept.index.put(reader.documents(some))
        kept.marks |= {pk: marks[pk] for pk in some}


def _evict() -> None:
    with _lock:
        documents = sum(kept.index.slots for kept in _indexes.values())
        while len(_indexes) > 1 and (len(_indexes) > MAX_INDEXES or documents > MAX_DOCUMENTS):
            documents -= _indexes.popitem(last=False)[1].index.slots


def _revisions(viewpoint: Viewpoint) -> QuerySet[Any, Any]:
    return viewpoint.simulation.remembrances.values_list("pk", "revision", "character")
