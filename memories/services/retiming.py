"""Brings memories into line with a clock that has been made to run otherwise."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from core.batches import in_batches
from core.progress import in_steps
from memories.changes import Changes, delete_transitions, for_change
from memories.models import Remembrance, Transition
from memories.services import processing
from memories.services.replaying import replay
from worlds.clock import ClockHistory, latest
from worlds.retiming import Retiming


def retime(retiming: Retiming) -> None:
    """The caller holds the lock, and has given all other changes by hand their new times."""
    simulation, first = retiming.simulation, retiming.first
    moved = _move(retiming)
    steps = Transition.objects.filter(remembrance__simulation=simulation, sequence__gte=first)
    touched = set(moved)
    for shift in retiming.shifts:
        by_hand = steps.filter(shift.stamped(), by_hand=True)
        touched.update(by_hand.values_list("remembrance", flat=True))
        if shift.new is not None:
            by_hand.update(story_time=shift.new)
    if (reach := latest(*(time for s in retiming.shifts for time in (s.old, s.new)))) is not None:
        aged = steps.filter(by_hand=False, story_time__lte=reach)
        touched.update(aged.values_list("remembrance", flat=True))

    changes, clock = Changes(simulation), ClockHistory.since(simulation, first)
    for some in in_steps(sorted(touched), _("Aging memories anew")):
        rows, undone = Remembrance.objects.filter(pk__in=some), []
        for memory in for_change(rows.prefetch_related("transitions")):
            history = list(memory.transitions.all())
            since = next((n for n, step in enumerate(history) if step.sequence >= first), None)
            later = [] if since is None else history[since:]
            ahead = [] if memory.pk in moved else _ahead(later, retiming.old_clock)
            changes.wind_back(memory, later)
            replay(memory, later, changes, clock, ahead=ahead)
            undone += later
        delete_transitions(undone)
        changes.save()
    if (
        until := latest(simulation.now, clock.highest(first, simulation.last_sequence))
    ) is not None:
        _catch_up(changes, until, clock)


def _catch_up(changes: Changes, until: int, clock: ClockHistory) -> None:
    """Those that nothing had happened to, and that the new clock has overtaken."""
    ids = list(processing.due(changes.simulation, until).values_list("pk", flat=True))
    for some in in_steps(ids, _("Aging memories anew")):
        rows = Remembrance.objects.filter(pk__in=some).prefetch_related("transitions")
        for memory in for_change(rows):
            changes.wind_back(memory, [])
            replay(memory, [], changes, clock, ahead=[])
        changes.save()


def _ahead(steps: list[Transition], clock: ClockHistory) -> list[Transition]:
    """What aging one character did before the clock had got there."""
    return [
        step
        for step in steps
        if step.story_time > (clock.highest(0, step.sequence) or step.story_time)
    ]


def _move(retiming: Retiming) -> set[int]:
    """Give memories the new times of their entries or, added by hand, of the clock."""
    simulation, moved = retiming.simulation, set[int]()

    def date(rows: QuerySet[Remembrance], time: int) -> None:
        moved.update(rows.values_list("pk", flat=True))
        rows.update(learned_at=time)

    for time in set(retiming.moved.values()):
        for some in in_batches([turn for turn, new in retiming.moved.items() if new == time]):
            simulation.events.filter(turn__sequence__in=some).update(story_time=time)
            date(simulation.remembrances.filter(turn__sequence__in=some), time)
    untimed = Q(is_standing=True) | Q(atom__event__is_timed=False)
    for shift in retiming.shifts:
        if shift.new is not None:
            by_hand = simulation.remembrances.filter(
                untimed, shift.stamped("learned_at"), turn=None
            )
            date(by_hand, shift.new)
            events = simulation.events.filter(shift.stamped(), turn=None, is_timed=False)
            events.update(story_time=shift.new)
    return moved
