"""Moves a story that has had no date so far to the first date that it is given."""

from collections.abc import Callable
from typing import Any

from django.db.models import F, Model, Q, Value

from core.batches import in_batches
from memories.changes import Changes, for_change
from memories.models import Remembrance, Transition
from stories.branches.tables import dated_models, rows_in
from worlds.calendar import DayCount
from worlds.models import ClockMove, Simulation, Turn


def is_undated(simulation: Simulation) -> bool:
    """Return whether the story's times are placeholders, because it has no date yet.

    They are real once the author has set the clock, and in a calendar that only counts days.
    """
    if simulation.is_real or isinstance(simulation.world.calendar, DayCount):
        return False
    dated = simulation.turns.filter(is_timed=True, is_relative=False).order_by()
    return not (dated.exists() or simulation.clock_moves.filter(previous_time=None).exists())


def rebase(simulation: Simulation, seconds: int) -> None:
    """Move the clock, and all that took its time from it, by the same amount. Nothing ages.

    The caller holds the lock.
    """
    if not seconds or simulation.story_time is None:
        return
    simulation.story_time += seconds
    simulation.save(update_fields=["story_time"])
    simulation.skills.filter(started=F("story_time")).update(started=F("started") + seconds)
    simulation.clock_moves.update(previous_time=F("previous_time") + seconds)
    dated: list[type[Model]] = [Turn, ClockMove, *dated_models()]
    for model in dated:
        rows_in(simulation, model).update(story_time=F("story_time") + seconds)
    _move_memories(simulation, lambda column: F(column) + seconds)


def begin_at(simulation: Simulation, time: int) -> None:
    """Date what was added by hand before the clock was set, however long ago that was.

    The caller holds the lock.
    """
    if simulation.events.filter(is_timed=False).exists():
        _move_memories(simulation, lambda column: Value(time))


def _move_memories(simulation: Simulation, moved: Callable[[str], Any]) -> None:
    """Move the memories' times, except for memories that the author dated."""
    events = simulation.events.filter(Q(turn__isnull=False) | Q(is_timed=False))
    events.update(story_time=moved("story_time"))
    memories = simulation.remembrances.filter(Q(atom__event__in=events) | Q(is_standing=True))
    memories.update(learned_at=moved("learned_at"))
    memories.exclude(changed_at=None).update(changed_at=moved("changed_at"))
    Transition.objects.filter(remembrance__in=memories).update(story_time=moved("story_time"))
    changes = Changes(simulation)
    for batch in in_batches(list(memories.values_list("pk", flat=True))):
        for memory in for_change(Remembrance.objects.filter(pk__in=batch)):
            changes.include(memory)  # This recomputes its deadline.
        changes.save()
