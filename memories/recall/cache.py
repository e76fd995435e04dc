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
from memories.knowledge import Viewpoint, wound_back
from memories.recall import statement_index
from memories.recall.documents import Reader
from memories.recall.index import Index
from worlds.directory import Directory
from worlds.models import World
from worlds.moments import LATEST, Moment

MOST_DOCUMENTS = 120_000
MOST_INDEXES = 500
SPARE_SLOTS = 1000
UNREAD = object()


@dataclass
class _Kept:
    simulation: UUID
    mask_key: str
    index: Index = field(default_factory=Index)
    version: UUID | None = None
    epoch: UUID | None = None
    moment: Moment = LATEST
    marks: dict[int, object] = field(default_factory=dict)  # how each memory stood when it was read
    revision: int = -1  # the highest that it has read
    lock: threading.Lock = field(default_factory=threading.Lock)


_kept: OrderedDict[tuple[object, ...], _Kept] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def index_of(viewpoint: Viewpoint, directory: Directory) -> Iterator[Index]:
    """With every write so far, by any process. Nobody changes it while the caller reads.

    A character has one index of the present, and one that is moved about in the past. Their
    player has a third, which holds only what a player may read.
    """
    simulation, moment, engine = viewpoint.simulation, viewpoint.moment, embedder.current()
    world = simulation.world
    whose = (simulation.pk, viewpoint.character.pk, moment == LATEST, viewpoint.is_players)
    mask_key = viewpoint.mask_key
    key = (*whose, world.language, world.calendar, engine and engine.name)
    with _lock:
        if key not in _kept or _kept[key].mask_key != mask_key:
            _kept[key] = _Kept(simulation.pk, mask_key)
        kept = _kept[key]
        _kept.move_to_end(key)
    with kept.lock:
        # Read first: a write in between then only costs another refresh.
        version, epoch = mind_state(viewpoint)
        if (version, moment) != (kept.version, kept.moment):
            is_whole = epoch == kept.epoch and moment == LATEST
            kept.version = kept.epoch = None  # so that a refresh which fails halfway is begun again
            marks = _revised(kept, viewpoint) if is_whole else _surveyed(kept, viewpoint)
            _read(kept, marks, Reader(viewpoint, directory))
            if not World.objects.filter(pk=world.pk, nodes_version=world.nodes_version).exists():
                # The memories just read may name a node that is newer than the directory.
                _read(kept, marks, Reader(viewpoint, Directory(simulation)))
            kept.version, kept.epoch, kept.moment = version, epoch, moment
            _evict()
        yield kept.index


def drop(simulations: Container[UUID]) -> None:
    statement_index.drop(simulations)
    with _lock:
        for key in [key for key, kept in _kept.items() if kept.simulation in simulations]:
            del _kept[key]


def _revised(kept: _Kept, viewpoint: Viewpoint) -> dict[int, object]:
    """What has been written since. It takes that nothing was deleted."""
    # Asked for one character's rows, SQLite would walk all of them to find the new ones.
    rows = _revisions(viewpoint).filter(revision__gt=kept.revision)
    revisions = {pk: revision for pk, revision, who in rows if who == viewpoint.character.pk}
    if not kept.index.make_room(revisions):
        return _surveyed(kept, viewpoint)
    kept.revision = max(revisions.values(), default=kept.revision)
    return dict(revisions)


def _surveyed(kept: _Kept, viewpoint: Viewpoint) -> dict[int, object]:
    """Takes out what is gone or yet to come, and returns what is new or stands otherwise."""
    rows = _revisions(viewpoint).filter(character=viewpoint.character)
    revisions = {pk: revision for pk, revision, _who in rows}
    is_hollow = kept.index.slots > 2 * len(revisions) + SPARE_SLOTS
    if is_hollow or not kept.index.make_room(revisions):
        kept.index, kept.marks = Index(), {}
        kept.index.make_room(revisions)
    kept.revision = max(revisions.values(), default=-1)
    marks: dict[int, object] = dict(revisions)
    if viewpoint.moment != LATEST:
        marks = {
            pk: (revisions[pk], *undone) for pk, *undone in wound_back(viewpoint) if pk in marks
        }
    kept.index.remove(sorted(kept.marks.keys() - marks.keys(), reverse=True))
    kept.marks = {pk: mark for pk, mark in kept.marks.items() if pk in marks}
    return {pk: mark for pk, mark in marks.items() if kept.marks.get(pk) != mark}


def _read(kept: _Kept, marks: dict[int, object], reader: Reader) -> None:
    kept.index.remove([pk for pk in marks if kept.marks.pop(pk, None) is not None])
    for some in in_batches(sorted(marks)):
        kept.marks |= dict.fromkeys(some, UNREAD)
        kept.index.put(reader.documents(some))
        kept.marks |= {pk: marks[pk] for pk in some}


def _evict() -> None:
    with _lock:
        documents = sum(kept.index.slots for kept in _kept.values())
        while len(_kept) > 1 and (len(_kept) > MOST_INDEXES or documents > MOST_DOCUMENTS):
            documents -= _kept.popitem(last=False)[1].index.slots


def _revisions(viewpoint: Viewpoint) -> QuerySet[Any, Any]:
    return viewpoint.simulation.remembrances.values_list("pk", "revision", "character")
