"""Sets entries aside so that they no longer count as having happened, and restores them.

A memory of such an entry keeps its row, with its pin and whatever the author added to it.
`memories.knowledge` leaves it out. The caller holds the lock.
"""

from contextlib import AbstractContextManager, nullcontext
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from core.llm import background
from core.models import User
from memories import signals
from memories.changes import Changes, for_change, touch_holders
from memories.constants import MemoryState
from memories.models import Remembrance
from memories.services import aging_runs
from memories.services.erasure import repetitions_of
from skills.services.skill_detection import SkillDetector
from stories.appraisals import queue
from stories.branches.retcon_time import propagate_time_changes
from stories.signals import entries_restored
from worlds.models import Simulation, Turn


def set_aside(simulation: Simulation, entries: QuerySet[Turn], author: User | None) -> None:
    if not (ids := _with_repetitions(entries.filter(set_aside_at=None))):
        return
    memories = Remembrance.objects.filter(turn__in=ids, is_set_aside=False)
    signals.announce_loss(memories, signals.Cause.SET_ASIDE, author=author)
    with _moving_time(simulation, ids):
        simulation.turns.filter(pk__in=ids, set_aside_at=None).update(set_aside_at=timezone.now())
        _update_derived(Changes(simulation), ids, is_set_aside=True)


def restore_entries(simulation: Simulation, entries: QuerySet[Turn]) -> None:
    """Restore entries. Their memories count as evidence again, and age by the time since."""
    if not (ids := _with_repetitions(entries.exclude(set_aside_at=None))):
        return
    with _moving_time(simulation, ids):
        simulation.turns.filter(pk__in=ids).update(set_aside_at=None)
    changes, memories = Changes(simulation), Remembrance.objects.filter(turn__in=ids)
    _update_derived(changes, ids, is_set_aside=False)
    for memory in for_change(memories.exclude(state=MemoryState.FORGOTTEN)):
        changes.regained.append(memory)
        changes.include(memory, reworded=True)
    changes.save()
    aging_runs.age(changes, simulation.present)
    entries_restored.send(Turn, memories=memories)
    # The beliefs that a model drew from them were dropped, so it reads them again.
    read = simulation.atoms.filter(event__turn__in=ids).exclude(appraisal={})
    read.update(model_tries=background.TRIES)
    queue.resume(simulation)


def _moving_time(simulation: Simulation, ids: list[UUID]) -> AbstractContextManager[None]:
    """Return a context that corrects the clock afterwards, if one of the entries lets time pass."""
    first = simulation.turns.filter(pk__in=ids, step_seconds__gt=0).first()
    return propagate_time_changes(simulation, first.sequence) if first else nullcontext()


def _with_repetitions(entries: QuerySet[Turn]) -> list[UUID]:
    """Return the ids of the entries, and of those that repeat them word for word."""
    ids = list(entries.values_list("pk", flat=True))
    return ids and [*ids, *repetitions_of(Remembrance.objects.filter(turn__in=ids))]


def _update_derived(changes: Changes, ids: list[UUID], *, is_set_aside: bool) -> None:
    memories = Remembrance.objects.filter(turn__in=ids)
    memories.update(is_set_aside=is_set_aside)
    touch_holders(memories)
    touch_holders(memories, revise=False)
    entries = changes.simulation.turns.filter(pk__in=ids).prefetch_related("witnesses")
    SkillDetector(changes.directory).read([(turn, list(turn.witnesses.all())) for turn in entries])
