from celery import shared_task
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from core.jobs import job_task
from memories.tasks import SIMULATIONS


@job_task(_("the language model's reading of entries"), slow=True)
def appraise_memories(simulation_id: str) -> None:
    from stories.appraisals import queue

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        queue.appraise_pending(simulation)


@job_task(_("finding the passages of secrets"), slow=True)
def find_passages(simulation_id: str) -> None:
    from stories.secrets import passages

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        passages.search_next(simulation)


@job_task(_("checking continuity"), slow=True)
def check_continuity(simulation_id: str) -> None:
    from stories.continuity import checks

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        checks.check_entries(simulation=simulation)


@shared_task
def check_missing() -> None:
    """Check the entries of an earlier release or an older archive."""
    from stories.continuity import queue

    for simulation in SIMULATIONS.iterator():
        if queue.waiting(simulation):
            with transaction.atomic():
                queue.enqueue_check(simulation)
