"""Has the local models read, in the background, what a write has left unread."""

import time

from django.db import transaction
from django.db.models import QuerySet

from analysis.encoders import sharing
from core import embedder, jobs
from core.batches import in_batches
from core.models import User
from memories import ratings, signals, tasks
from memories.attribution import words_of
from memories.changes import Changes
from memories.models import MemoryAtom
from memories.ratings import Unread
from memories.services import conduct, judgements
from memories.services.embeddings import enqueue_embedding
from memories.services.statements import StatementFinder
from worlds.models import Simulation

BATCH = 25
TURN_SECONDS = 5  # After this long, other jobs get their turn.


def enqueue_model_work(simulation: Simulation, *, user: User | None) -> None:
    """Queue what the local models do for new or changed texts."""
    enqueue_embedding(simulation, user=user)
    enqueue_reading(simulation, user=user)


def enqueue_reading(simulation: Simulation, *, user: User | None) -> None:
    if embedder.current():
        jobs.enqueue(tasks.read_simulation, simulation.pk, user=user or simulation.world.owner)


def unread() -> QuerySet[MemoryAtom]:
    return MemoryAtom.objects.filter(unread__gt=Unread.NOTHING)


def read_unread(*, simulation: Simulation) -> None:
    """Rate the atoms, and then read them closely. What lacks its model waits for a retry."""
    if embedder.current() is None:
        return None
    until, is_complete = time.monotonic() + TURN_SECONDS, True
    stages = (
        (unread().filter(unread=Unread.RATING), rate_atoms),
        (unread().filter(unread=Unread.STATEMENTS), _read_closely),
        # These lack nothing else, as after an upgrade or a small edit.
        (conduct.without_conduct().filter(unread=Unread.NOTHING), conduct.read_and_store),
    )
    for rows, read in stages:
        waiting = rows.filter(simulation=simulation)
        in_order = waiting.order_by("event__sequence").values_list("pk", flat=True)
        for ids in in_batches(list(in_order), BATCH):
            is_read = read(simulation, waiting.filter(pk__in=ids))
            is_complete &= is_read
            if is_read and time.monotonic() > until:
                with transaction.atomic():
                    return jobs.continue_later(tasks.read_simulation, simulation.pk)
    if not is_complete:
        raise jobs.TryLater
    with transaction.atomic():
        signals.simulation_read.send(Simulation, simulation=simulation)
    return None


def rate_atoms(simulation: Simulation, rows: QuerySet[MemoryAtom]) -> bool:
    """Rate atoms and derive their memories again. Return whether each had its model."""
    language, rows = simulation.world.language, rows.select_related("event", "speaker")
    texts = list(map(words_of, rows.defer("embedding", "analysis")))
    ratings.read_ahead(texts, language, wait=True)
    with transaction.atomic():
        simulation.lock()
        rated = {atom: ratings.at_hand(words_of(atom), language) for atom in rows}
        judged = {
            atom: ratings.fields_for(rating, of_entry=bool(atom.event.turn_id))
            for atom, rating in rated.items()
            if rating
        }
        judgements.adopt(judged, Changes(simulation))
    return all(rated.values())


def _read_closely(simulation: Simulation, rows: QuerySet[MemoryAtom]) -> bool:
    with sharing.shared_states():
        is_read = conduct.read_and_store(simulation, rows)
        return StatementFinder(simulation).find_and_store(rows) and is_read
