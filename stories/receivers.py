from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from memories import signals
from memories.models import Remembrance
from stories.appraisals.queue import enqueue_appraisals
from stories.continuity import receivers as _continuity  # noqa: F401
from stories.secrets import receivers as _secrets  # noqa: F401
from stories.waiting_time import take_back
from worlds import time_steps
from worlds.directory import Directory
from worlds.models import Simulation, Turn
from worlds.signals import turns_deleting


@receiver(signals.remembrances_worded)
def appraise_new_wordings(memories: list[Remembrance], directory: Directory, **kwargs: Any) -> None:
    unread = {m.atom_id for m in memories if not (m.is_standing or m.atom.appraisal)}
    enqueue_appraisals(directory.simulation, unread)


@receiver(turns_deleting)
def take_back_waiting_time(turns: QuerySet[Turn], **kwargs: Any) -> None:
    """Take back the steps of entries that are about to go, or they would count as accepted."""
    for simulation in Simulation.objects.filter(
        pk__in=time_steps.waiting(turns).values("simulation")
    ):
        take_back(simulation=simulation, entries=turns)
