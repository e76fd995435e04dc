"""A simulation's clock: setting it, and reading what it showed."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from django.db.models import Max
from django.utils.translation import gettext as _

from core.errors import Conflict
from worlds.models import ClockMove, Simulation


def require_story_clock(simulation: Simulation) -> None:
    if simulation.is_real:
        raise Conflict(_("This clock follows real time and cannot be moved."), code="real_clock")


def set_clock(simulation: Simulation, time: int) -> None:
    """Record a move by hand. The caller holds the lock, and ages the memories."""
    require_story_clock(simulation)
    if time == simulation.story_time:
        return
    ClockMove.objects.create(
        simulation=simulation,
        sequence=simulation.last_sequence,
        previous_time=simulation.story_time,
        story_time=time,
    )
    simulation.story_time = time
    simulation.save(update_fields=["story_time"])


def time_at_turn(simulation: Simulation, sequence: int) -> int | None:
    """What the clock showed just before the turn after this one was written."""
    move = simulation.clock_moves.filter(sequence__lte=sequence).last()
    since = simulation.turns.filter(sequence__range=(move.sequence + 1 if move else 0, sequence))
    times = [since.aggregate(latest=Max("story_time"))["latest"], move and move.story_time]
    return max((time for time in times if time is not None), default=None)


class ClockHistory:
    """What the clock showed from turn to turn, for dating what time did along the way."""

    def __init__(self, readings: Iterable[tuple[int, int]]) -> None:
        """Each reading is a turn's number and the clock's time during that turn, in order."""
        self.turns: list[int] = []
        self.times: list[int] = []
        self.ends: list[int] = []  # of each stretch in which the clock never went back
        for turn, time in readings:
            if self.times and time < self.times[-1]:
                self.ends.append(len(self.times))
            self.turns.append(turn)
            self.times.append(time)
        self.ends.append(len(self.times))

    @classmethod
    def since(cls, simulation: Simulation, sequence: int) -> "ClockHistory":
        turns = simulation.turns.filter(sequence__gte=sequence).values_list(
            "sequence", "story_time"
        )
        moves = simulation.clock_moves.filter(sequence__gte=sequence)
        steps = [(turn, False, time) for turn, time in turns]
        steps += [(move.sequence, True, move.story_time) for move in moves]
        readings, now = [], time_at_turn(simulation, sequence - 1)
        for turn, by_hand, time in sorted(steps, key=lambda step: step[:2]):
            now = time if by_hand or now is None else max(now, time)
            readings.append((turn, now))
        return cls(readings)

    def turn_passing(self, deadline: int, first_turn: int) -> int | None:
        """The first turn, from `first_turn` on, in which the clock was past the deadline."""
        start = bisect_left(self.turns, first_turn)
        for end in (end for end in self.ends if end > start):
            if (start := bisect_right(self.times, deadline, start, end)) < end:
                return self.turns[start]
        return None
