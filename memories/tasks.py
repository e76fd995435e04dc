from celery import shared_task
from django.db import transaction

from core import embedder, jobs
from core.batches import in_batches
from memories.services import embedding, processing
from worlds.models import Simulation

FAN_OUT = 100  # jobs to a transaction
SIMULATIONS = Simulation.objects.select_related("world__owner")


@shared_task
def age_everyone() -> None:
    """The daily run. It goes by each simulation's own clock, so a resting story loses nothing."""
    for some in in_batches(processing.simulations_with_something_due(), FAN_OUT):
        with transaction.atomic():
            for simulation in SIMULATIONS.filter(pk__in=some):
                jobs.owe(age_simulation, simulation.pk, user=simulation.world.owner)


@shared_task
def age_simulation(simulation_id: str) -> None:
    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        processing.catch_up(simulation=simulation)


@shared_task
def embed_missing() -> None:
    """Catches what was stored while the embedder was turned off."""
    if engine := embedder.current():
        lacking = (
            rows.values_list("simulation", flat=True) for rows in embedding.unembedded(engine)
        )
        ids = {pk for some in lacking for pk in some.distinct()}
        for simulation in SIMULATIONS.filter(pk__in=ids):
            with transaction.atomic():
                embedding.owe_embedding(simulation, user=None)


@shared_task
def embed_simulation(simulation_id: str) -> None:
    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        embedding.embed_missing(simulation)
