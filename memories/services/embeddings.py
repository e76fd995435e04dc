"""Gives memories their vectors, in the background. Until then they are found by keywords."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from analysis.text.language_detection import detect
from core import embedder, jobs
from core.bulk_writes import update_each
from core.embedder import Embedder
from core.models import User
from memories import tasks
from memories.changes import touch_holders
from memories.models import MemoryAtom, Remembrance
from worlds.directory import Directory
from worlds.models import Simulation

BATCH, LARGE_BATCH = 200, 100


def enqueue_embedding(simulation: Simulation, *, user: User | None) -> None:
    if embedder.current():
        jobs.enqueue(tasks.embed_simulation, simulation.pk, user=user or simulation.world.owner)


def embed_ahead(texts: Sequence[str], directory: Directory) -> None:
    """Start embedding on other cores while a large batch is written, for its job to collect."""
    engine = embedder.current(directory.language)
    if engine and len(texts) >= LARGE_BATCH and not settings.CELERY_BROKER_URL:
        engine.begin(_supported_texts(engine, list(map(directory.spell_out, texts)), directory))


def embed_missing(simulation: Simulation) -> None:
    if (engine := embedder.current(simulation.world.language)) is None:
        return
    if not engine.load(download=True):
        raise jobs.TryLater
    directory = Directory(simulation)
    atoms, own = unembedded(engine)
    while batch := list(atoms.filter(simulation=simulation).only("summary")[:BATCH]):
        vectors = _vectors(engine, [atom.summary for atom in batch], directory)
        holders = Remembrance.objects.filter(atom__in=batch)
        _store(simulation, engine, dict(zip(batch, vectors, strict=True)), "summary", holders)
    while held := list(own.filter(simulation=simulation).select_related("atom")[:BATCH]):
        vectors = _vectors(engine, [memory.full_text for memory in held], directory)
        holders = Remembrance.objects.filter(pk__in=[memory.pk for memory in held])
        _store(simulation, engine, dict(zip(held, vectors, strict=True)), "revision", holders)


def unembedded(engine: Embedder) -> tuple[QuerySet[MemoryAtom], QuerySet[Remembrance]]:
    # Two ranges use the index, which "not equal" would not.
    by_another = Q(embedder__lt=engine.name) | Q(embedder__gt=engine.name)
    with_own_words = Remembrance.objects.exclude(wording="", details="")
    return MemoryAtom.objects.filter(by_another), with_own_words.filter(by_another)


def _vectors(engine: Embedder, texts: list[str], directory: Directory) -> list[bytes | None]:
    """Return each text's vector, or None if the model does not know its language."""
    texts = list(map(directory.spell_out, texts))
    supported = _supported_texts(engine, texts, directory)
    try:
        vectors = map(embedder.to_bytes, engine.embed(supported) if supported else ())
    except embedder.EmbedderFailure as failure:
        raise jobs.TryLater from failure
    return list(map(dict(zip(supported, vectors, strict=True)).get, texts))


def _supported_texts(engine: Embedder, texts: list[str], directory: Directory) -> list[str]:
    usual = directory.simulation.world.language
    return [t for t in dict.fromkeys(texts) if detect(t, usual).code in engine.model.languages]


@transaction.atomic
def _store(
    simulation: Simulation,
    engine: Embedder,
    vectors: Mapping[Any, bytes | None],
    guard_field: str,
    holders: QuerySet[Remembrance],
) -> None:
    """Store the vectors. A row whose `guard_field` changed meanwhile is left for another pass."""
    simulation.lock()
    table = type(next(iter(vectors))).objects
    seen = {row.pk: getattr(row, guard_field) for row in vectors}
    rows = [row for row in table.filter(pk__in=seen) if getattr(row, guard_field) == seen[row.pk]]
    for row in rows:
        row.embedding, row.embedder = vectors[row], engine.name
    update_each(table.model, rows, ["embedding", "embedder"])
    touch_holders(holders)
