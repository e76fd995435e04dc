from django.utils.translation import gettext_lazy as _

from core.jobs import job_task
from memories.tasks import SIMULATIONS


@job_task(_("the language model's reading of entries"), slow=True)
def appraise_memories(simulation_id: str) -> None:
    from stories.appraisals import queue

    if simulation := SIMULATIONS.filter(pk=simulation_id).first():
        queue.appraise_pending(simulation)
