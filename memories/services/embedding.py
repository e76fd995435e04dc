"""Gives memories their vectors, in the background. Until then they are found by keywords."""

from collections.abc import Sequence
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet

from core import embedder, jobs
from core.embedder import Embedder
from core.models import User
from memories.changes import touch_holders
from memories.models import MemoryAtom, Remembrance
from worlds.directory import Directory
from worlds.models import Simulation

BATCH = 200


def owe_embedding(simulation: Simulation, *, user: User | None) -> None:
    if embedder.current():
        task = current_app.tasks["memories.tasks.embed_simulation"]
        jobs.owe(task, simulation.pk, user=user or simulation.world.owner)


def embed_missing(simulation: Simulation) -> None:
    if (engine := embedder.current()) is None:
        return
    if not engine.load(download=True):
        raise jobs.TryLater
    directory = Directory(simulation)
    atoms, own = unembedded(engine)
    while batch := list(atoms.filter(simulation=simulation)[:BATCH]):
        vectors = engine.embed([directory.spell_out(atom.summary) for atom in batch])
        rows = [MemoryAtom.objects.filter(pk=atom.pk, summary=atom.summary) for atom in batch]
        _store(simulation, engine, rows, vectors, Remembrance.objects.filter(atom__in=batch))
    while held := list(own.filter(simulation=simulation).select_related("atom")[:BATCH]):
        vectors = engine.embed([directory.spell_out(memory.full_text) for memory in held])
        holders = Remembrance.objects.filter(pk__in=[memory.pk for memory in held])
        unchanged = [holders.filter(pk=memory.pk, revision=memory.revision) for memory in held]
        _store(simulation, engine, unchanged, vectors, holders)


def unembedded(engine: Embedder) -> tuple[QuerySet[MemoryAtom], QuerySet[Remembrance]]:
    name = engine.model.name
    with_own_words = Remembrance.objects.exclude(wording="", details="")
    return MemoryAtom.objects.exclude(embedder=name), with_own_words.exclude(embedder=name)


@transaction.atomic
def _store(
    simulation: Simulation,
    engine: Embedder,
    rows: Sequence[QuerySet[Any]],
    vectors: embedder.Vectors,
    holders: QuerySet[Remembrance],
) -> None:
    """Each row is matched by what was embedded, so a text edited meanwhile is done again."""
    simulation.lock()
    for row, vector in zip(rows, vectors, strict=True):
        row.update(embedding=embedder.to_bytes(vector), embedder=engine.model.name)
    touch_holders(holders)
