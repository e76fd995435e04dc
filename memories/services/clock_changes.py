"""Updates memories after the history of the clock has been corrected."""

from itertools import chain

from django.db.models import OuterRef, Q, Subquery
from django.utils.translation import gettext as _

from core.progress import in_steps
from memories.changes import Changes, delete_transitions, for_change
from memories.models import Event, Remembrance, Transition
from memories.services import aging_runs
from memories.services.replay import replay
from worlds.clock import ClockHistory, latest
from worlds.clock_corrections import ClockCorrection
from worlds.models import Turn


def retime(retiming: ClockCorrection) -> None:
    """Age memories again by the new times. The caller holds the lock and has redated all else."""
    simulation, first = retiming.simulation, retiming.first
    moved = _update_times(retiming)
    steps = Transition.objects.filter(remembrance__simulation=simulation, sequence__gte=first)
    redated = Transition.objects.filter(remembrance__simulation=simulation, by_hand=True)
    touched = set(moved)
    restamped = steps.filter(pk__in=retiming.restamp(redated))
    touched.update(restamped.values_list("remembrance", flat=True))
    if (reach := latest(*chain.from_iterable(retiming.shifts.values()))) is not None:
        aged = steps.filter(by_hand=False, story_time__lte=reach)
        touched.update(aged.values_list("remembrance", flat=True))

    changes, clock = Changes(simulation), ClockHistory.since(simulation, first)
    for batch in in_steps(sorted(touched), _("Aging memories anew")):
        rows, undone = Remembrance.objects.filter(pk__in=batch), []
        for memory in for_change(rows.prefetch_related("transitions")):
            history = list(memory.transitions.all())
            since = next((n for n, step in enumerate(history) if step.sequence >= first), None)
            later = [] if since is None else history[since:]
            ahead = [] if memory.pk in moved else _steps_ahead_of_clock(later, retiming.old_clock)
            changes.wind_back(memory, later)
            replay(memory, later, changes, clock, ahead=ahead)
            undone += later
        delete_transitions(undone)
        changes.save()
    until = latest(simulation.now, clock.highest(first, simulation.last_sequence))
    if until is not None:
        _catch_up(changes, changes.settled(until), clock)


def _catch_up(changes: Changes, until: int, clock: ClockHistory) -> None:
    """Age the memories that had no changes yet, and that are due by the new clock."""
    ids = list(aging_runs.due(changes.simulation, until).values_list("pk", flat=True))
    for batch in in_steps(ids, _("Aging memories anew")):
        rows = Remembrance.objects.filter(pk__in=batch).prefetch_related("transitions")
        for memory in for_change(rows):
            changes.wind_back(memory, [])
            replay(memory, [], changes, clock, ahead=[])
        changes.save()


def _steps_ahead_of_clock(steps: list[Transition], clock: ClockHistory) -> list[Transition]:
    """Return the changes made by aging one character beyond the clock's time."""
    return [t for t in steps if t.story_time > (clock.highest(0, t.sequence) or t.story_time)]


def _update_times(retiming: ClockCorrection) -> set[int]:
    """Give memories the new times of their entries or, added by hand, of the clock."""
    simulation = retiming.simulation
    time_of_turn = Subquery(Turn.objects.filter(pk=OuterRef("turn")).values("story_time"))
    turns = simulation.turns.filter(sequence__in=list(retiming.moved))
    Event.objects.filter(turn__in=turns).update(story_time=time_of_turn)
    rows = Remembrance.objects.filter(turn__in=turns)
    moved = set(rows.values_list("pk", flat=True))
    rows.update(learned_at=time_of_turn)
    retiming.restamp(simulation.events.filter(turn=None, is_timed=False))
    untimed = Q(is_standing=True) | Q(atom__event__is_timed=False)
    added_by_hand = simulation.remembrances.filter(untimed, turn=None)
    return moved.union(retiming.restamp(added_by_hand, "learned_at"))
