from celery import shared_task
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from core import embedder, jobs
from core.batches import in_batches
from core.jobs import job_task
from memories.services import aging_runs
from worlds.models import Simulation, World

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
    """Embed and read what was stored while the models were turned off."""
    from memories.services import conduct, embeddings, reading

    ids = set(reading.unread().values_list("simulation", flat=True).distinct())
    ids.update(conduct.without_conduct().values_list("simulation", flat=True).distinct())
    for language in World.objects.order_by().values_list("language", flat=True).distinct():
        for rows in embeddings.unembedded(engine) if (engine := embedder.current(language)) else ():
            ours = rows.filter(simulation__world__language=language)
            ids.update(ours.values_list("simulation", flat=True).distinct())
    for simulation in SIMULATIONS.filter(pk__in=ids):
        with transaction.atomic():
            reading.enqueue_model_work(simulation, user=None)


@job_task(_("finding what entries state"), slow=True)
def read_simulation(simulation_id: str) -> None:
    from memories.services import reading

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        reading.read_unread(simulation=simulation)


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
