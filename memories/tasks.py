from uuid import UUID

from celery import shared_task
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from core import embedder, jobs
from core.batches import in_batches
from core.jobs import job_task
from memories.services import aging_runs
from worlds.models import Simulation

JOBS_PER_TRANSACTION = 100
SIMULATIONS = Simulation.objects.select_related("world__owner")


@shared_task
def age_everyone() -> None:
    """Run the daily aging by each simulation's own clock, so that a resting story loses nothing."""
    for batch in in_batches(aging_runs.simulations_with_something_due(), JOBS_PER_TRANSACTION):
        with transaction.atomic():
            for simulation in SIMULATIONS.filter(pk__in=batch):
                jobs.enqueue(age_simulation, simulation.pk, user=simulation.world.owner)


@job_task(_("aging memories"))
def age_simulation(simulation_id: str) -> None:
    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        aging_runs.catch_up(simulation=simulation)


@shared_task
def embed_missing() -> None:
    """Embed what was stored while the embedder was turned off."""
    from memories.services import embeddings

    if engine := embedder.current():
        ids: set[UUID] = set()
        for rows in embeddings.unembedded(engine):
            ids.update(rows.values_list("simulation", flat=True).distinct())
        for simulation in SIMULATIONS.filter(pk__in=ids):
            with transaction.atomic():
                embeddings.enqueue_embedding(simulation, user=None)


@job_task(_("indexing memories by their meaning"))
def embed_simulation(simulation_id: str) -> None:
    from memories.services import embeddings

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        embeddings.embed_missing(simulation)


@shared_task
def analyse_missing() -> None:
    """Find the simulations that have memories from an earlier release or analyser."""
    from memories.services import analysis_backfill

    ids = analysis_backfill.unanalysed().values("simulation")
    for simulation in SIMULATIONS.filter(pk__in=ids):
        with transaction.atomic():
            analysis_backfill.enqueue_analysis(simulation)


@job_task(_("analysing memories"), slow=True)
def analyse_simulation(simulation_id: str) -> None:
    from memories.services import analysis_backfill

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        analysis_backfill.analyse_missing(simulation=simulation)
