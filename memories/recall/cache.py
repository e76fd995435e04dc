"""Keeps the indexes of the characters asked most recently, in step with the database."""

import threading
from collections import OrderedDict
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import BigIntegerField, QuerySet

from core import embedder
from core.batches import in_batches
from core.prepared import Prepared, Slot
from memories.knowledge import Viewpoint
from memories.models import Mind, Remembrance
from memories.recall.documents import Reader
from memories.recall.index import Index
from worlds.directory import Directory
from worlds.models import World

MOST_DOCUMENTS = 120_000
MOST_INDEXES = 500


@dataclass
class _Kept:
    simulation: UUID
    index: Index = field(default_factory=Index)
    version: UUID | None = None
    epoch: UUID | None = None
    revision: int = -1  # the highest that it has read
    lock: threading.Lock = field(default_factory=threading.Lock)


_kept: OrderedDict[str, _Kept] = OrderedDict()
_lock = threading.Lock()


@contextmanager
def index_of(viewpoint: Viewpoint, directory: Directory) -> Iterator[Index]:
    """With every write so far, by any process. Nobody changes it while the caller reads."""
    engine = embedder.current()
    key = f"{viewpoint.key}:{viewpoint.simulation.world.language}:{engine and engine.name}"
    with _lock:
        kept = _kept[key] = _kept.get(key) or _Kept(viewpoint.simulation.pk)
        _kept.move_to_end(key)
    with kept.lock:
        # Read first: a write in between then only costs another refresh.
        mind = _mind(simulation=viewpoint.simulation.pk, character=viewpoint.character.pk)
        version, epoch = mind[0] if mind else (None, None)
        if version != kept.version:
            is_whole = epoch == kept.epoch
            kept.epoch = None  # so that a refresh which fails halfway is begun again
            since, world = kept.revision, viewpoint.simulation.world
            _refresh(kept, Reader(viewpoint, directory), is_whole=is_whole)
            if list(_nodes_version(world=world.pk)) != [(world.nodes_version,)]:
                # The memories just read may name a node that is newer than the directory.
                kept.revision, current = since, Directory(viewpoint.simulation)
                _refresh(kept, Reader(viewpoint, current), is_whole=is_whole)
            kept.version, kept.epoch = version, epoch
            _evict()
        yield kept.index


def drop(simulations: Container[UUID]) -> None:
    with _lock:
        for key in [key for key, kept in _kept.items() if kept.simulation in simulations]:
            del _kept[key]


def _refresh(kept: _Kept, reader: Reader, *, is_whole: bool) -> None:
    """Only what has changed is read, unless a memory was deleted or an old one has come back."""
    if not is_whole:
        kept.index, kept.revision = Index(), -1
    viewpoint, index = reader.viewpoint, kept.index
    theirs = {"simulation": viewpoint.simulation.pk, "character": viewpoint.character.pk}
    rows = _changed(**theirs, since=kept.revision) if is_whole else _everything(**theirs)
    changed = {pk: revision for pk, revision, who in rows if who == viewpoint.character.pk}
    index.remove(changed if index.slots else ())
    index.reserve(sum(index.slot_of(pk) is None for pk in changed) if index.slots else len(changed))
    for some in in_batches(sorted(changed)):
        documents = list(reader.documents(some))
        if not all(index.can_take(document.id) for document in documents):
            return _refresh(kept, reader, is_whole=False)
        index.put(documents)
    kept.revision = max(changed.values(), default=kept.revision)
    return None


def _evict() -> None:
    with _lock:
        documents = sum(kept.index.slots for kept in _kept.values())
        while len(_kept) > 1 and (len(_kept) > MOST_INDEXES or documents > MOST_DOCUMENTS):
            documents -= _kept.popitem(last=False)[1].index.slots


@Prepared
def _mind() -> QuerySet[Any, Any]:
    minds = Mind.objects.filter(simulation=Slot("simulation"), character=Slot("character"))
    return minds.values_list("version", "epoch")


@Prepared
def _nodes_version() -> QuerySet[Any, Any]:
    return World.objects.filter(pk=Slot("world")).values_list("nodes_version")


def _revisions() -> QuerySet[Any, Any]:
    rows = Remembrance.objects.filter(simulation=Slot("simulation"))
    return rows.values_list("pk", "revision", "character")


@Prepared
def _everything() -> QuerySet[Any, Any]:
    return _revisions().filter(character=Slot("character"))


@Prepared
def _changed() -> QuerySet[Any, Any]:
    """Of every character: asked for one's, SQLite would walk all of theirs to find the new."""
    return _revisions().filter(revision__gt=Slot("since", BigIntegerField))
