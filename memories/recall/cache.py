"""Keeps the indexes of the characters asked most recently, checked against the database."""

import threading
from collections import Counter, OrderedDict
from collections.abc import Container
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from core import embedder
from core.batches import in_batches
from core.text.language import detect
from core.text.words import terms
from memories.knowledge import Viewpoint, known, load
from memories.models import Remembrance
from memories.recall.index import Document, Index
from worlds.models import Node

MOST_DOCUMENTS = 120_000
MOST_INDEXES = 500


@dataclass(frozen=True)
class _Kept:
    simulation: UUID
    version: UUID | None
    index: Index


_kept: OrderedDict[str, _Kept] = OrderedDict()
_lock = threading.Lock()


def index_of(viewpoint: Viewpoint) -> Index:
    key = f"{viewpoint.key}:{viewpoint.simulation.world.language}:{settings.EMBEDDER}"
    version = viewpoint.version()  # read first: a write in between then only costs a refresh
    with _lock:
        if kept := _kept.get(key):
            _kept.move_to_end(key)
    if kept and kept.version == version:
        return kept.index
    index = _refreshed(viewpoint, kept.index if kept else Index([]))
    with _lock:
        _kept[key] = _Kept(viewpoint.simulation.pk, version, index)
        while len(_kept) > 1 and _is_overfull():
            _kept.popitem(last=False)
    return index


def drop(simulations: Container[UUID]) -> None:
    with _lock:
        for key in [key for key, kept in _kept.items() if kept.simulation in simulations]:
            del _kept[key]


def node_term(node: Node) -> str:
    """Stands for a node by whichever name it was mentioned."""
    return f"@{node.pk.hex}"


def _is_overfull() -> bool:
    documents = sum(kept.index.size for kept in _kept.values())
    return len(_kept) > MOST_INDEXES or documents > MOST_DOCUMENTS


def _refreshed(viewpoint: Viewpoint, old: Index) -> Index:
    """Only what is new or changed is read and analysed again."""
    revisions = dict(known(viewpoint).values_list("pk", "revision"))
    documents = {doc.id: doc for doc in old.documents if revisions.get(doc.id) == doc.revision}
    missing = [pk for pk in revisions if pk not in documents]
    for some in in_batches(missing):
        rows = known(viewpoint).filter(pk__in=some)
        documents |= {m.pk: _document(m) for m in load(viewpoint, rows, vectors=True)}
    return Index(documents.values())


def _document(memory: Remembrance) -> Document:
    world, atom = memory.simulation.world, memory.atom
    spoken = detect(memory.full_text, world.language)
    found = Counter(terms(memory.full_text, spoken))
    cues = [tag.rpartition(":")[2] for tag in memory.tags]
    cues += [node.title for node in memory.involved if node.handle in memory.text]
    cues += [] if memory.wording else atom.keywords
    found.update({term for term in terms(" ".join(cues), spoken) if term not in found})
    nodes = [node for node in [*memory.involved, memory.place] if node]
    found.update(map(node_term, nodes))
    titles = " ".join(node.title for node in nodes if node.is_character)
    embedded = memory if memory.has_own_words else atom
    stored = embedded.embedding if embedded.embedder == settings.EMBEDDER else None
    return Document(
        id=memory.pk,
        revision=memory.revision,
        memory_id=atom.pk,
        sequence=memory.sequence,
        scene=memory.turn.scene_id if memory.turn else None,
        speaker=atom.speaker_id if atom.speaker in nodes else None,
        learned_at=memory.learned_at,
        month=world.calendar.date(memory.learned_at).month,
        importance=memory.importance,
        terms=found,
        names=frozenset([*map(node_term, nodes), *terms(titles, spoken)]),
        compounding=spoken.code == "de",
        vector=embedder.from_bytes(bytes(stored)) if stored else None,
    )
