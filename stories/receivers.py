from typing import Any

from django.db.models import Max, Min, QuerySet
from django.dispatch import receiver

from memories import signals
from memories.constants import DRAWS_ON_EARLIER
from memories.models import MemoryAtom, Remembrance
from stories.appraisals.queue import enqueue_appraisals, withdraw_what_drew_on_others
from stories.appraisals.readings import LOOKBACK_ENTRIES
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


@receiver(signals.remembrances_worded)
def keep_earlier_lines_from_new_holders(
    memories: list[Remembrance], new: set[int], **kwargs: Any
) -> None:
    if ids := {m.atom_id for m in memories if m.pk in new and DRAWS_ON_EARLIER in m.atom.appraisal}:
        withdraw_what_drew_on_others(MemoryAtom.objects.filter(pk__in=ids))


@receiver(signals.remembrances_lost)
def withdraw_what_drew_on_lost_lines(losses: list[signals.Loss], **kwargs: Any) -> None:
    undone = [loss.remembrance_id for loss in losses if loss.cause != signals.Cause.FORGOTTEN]
    lost = Remembrance.objects.filter(pk__in=undone, turn__isnull=False)
    by_scene = lost.order_by().values_list("turn__scene").annotate(Min("sequence"), Max("sequence"))
    for scene, first, last in by_scene if undone else ():
        reach = (first + 1, last + 2 * LOOKBACK_ENTRIES)
        later = MemoryAtom.objects.filter(event__turn__scene=scene, event__sequence__range=reach)
        withdraw_what_drew_on_others(later)


@receiver(turns_deleting)
def take_back_waiting_time(turns: QuerySet[Turn], **kwargs: Any) -> None:
    """Take back the steps of entries that are about to go, or they would count as accepted."""
    for simulation in Simulation.objects.filter(
        pk__in=time_steps.waiting(turns).values("simulation")
    ):
        take_back(simulation=simulation, entries=turns)
