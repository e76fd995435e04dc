from celery import shared_task
from django.db import transaction

from core import embedder, jobs
from memories.services import embedding, processing
from worlds.models import Simulation

SIMULATIONS = Simulation.objects.select_related("world__owner")


@shared_task
def age_everyone() -> None:
    """The daily run. It goes by each simulation's own clock, so a resting story loses nothing."""
    for simulation in SIMULATIONS.all():
        if (now := simulation.now) is not None and processing.due(simulation, now).exists():
            with transaction.atomic():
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
        for simulation in SIMULATIONS.filter(
            pk__in={pk for ids in lacking for pk in ids.distinct()}
        ):
            with transaction.atomic():
                embedding.owe_embedding(simulation, user=None)


@shared_task
def embed_simulation(simulation_id: str) -> None:
    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        embedding.embed_missing(simulation)
