"""Sets a simulation's clock, and reads what it showed in the past."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Max
from django.utils.translation import gettext as _

from core.errors import Conflict
from worlds.models import ClockMove, Simulation
from worlds.moments import Moment


def require_story_clock(simulation: Simulation) -> None:
    if simulation.is_real:
        raise Conflict(_("This clock follows real time and cannot be moved."), code="real_clock")


def set_clock(simulation: Simulation, time: int, *, undoes_aging: bool = False) -> None:
    """Set the clock by hand. The caller holds the lock and ages the memories."""
    require_story_clock(simulation)
    ClockMove.objects.create(
        simulation=simulation,
        sequence=simulation.last_sequence,
        previous_time=simulation.story_time,
        story_time=time,
        undoes_aging=undoes_aging,
    )
    simulation.story_time = time
    simulation.save(update_fields=["story_time"])


def time_at(simulation: Simulation, moment: Moment) -> int | None:
    if moment.time is not None:
        return moment.time
    if moment.turn is None or moment.turn >= simulation.last_sequence:
        return simulation.now
    return time_at_turn(simulation, moment.turn)


def time_at_turn(simulation: Simulation, sequence: int) -> int | None:
    """Return what the clock showed just before the turn after this one was written."""
    move = simulation.clock_moves.filter(sequence__lte=sequence).last()
    since = simulation.turns.filter(sequence__range=(move.sequence + 1 if move else 0, sequence))
    reached = since.aggregate(last=Max("story_time"))["last"]
    return latest(reached, move.story_time if move else None)


def time_before_skip(simulation: Simulation, sequence: int) -> int | None:
    """Return what the clock showed at this turn, if the author moved it on before the next."""
    move = simulation.clock_moves.filter(sequence=sequence).first()
    if move is None or move.previous_time is None or move.story_time <= move.previous_time:
        return None
    return move.previous_time


def moment_at_turn(simulation: Simulation, sequence: int) -> Moment:
    """Return the moment of an entry, before any time skip that follows it."""
    time = time_before_skip(simulation, sequence)
    earlier = simulation.turns.filter(sequence__lte=sequence)
    if time is not None and earlier.filter(story_time__gt=time).exists():
        time = None  # The clock had been set back, so this time would hide entries.
    return Moment(time, sequence)


def moves_since(simulation: Simulation, sequence: int) -> dict[int, list[ClockMove]]:
    by_turn = defaultdict(list)
    for move in simulation.clock_moves.filter(sequence__gte=sequence):
        by_turn[move.sequence].append(move)
    return by_turn


def latest(*times: int | None) -> int | None:
    return max((time for time in times if time is not None), default=None)


class ClockHistory:
    """The clock's readings from turn to turn, used to find the turn in which a memory aged."""

    def __init__(self, readings: Iterable[tuple[int, int]]) -> None:
        """Each reading is a turn's number and the clock's time during that turn, in order."""
        self.turns: list[int] = []
        self.times: list[int] = []
        self.ends: list[int] = []  # where each stretch without a backward move ends
        for turn, time in readings:
            if self.times and time < self.times[-1]:
                self.ends.append(len(self.times))
            self.turns.append(turn)
            self.times.append(time)
        self.ends.append(len(self.times))

    @classmethod
    def since(cls, simulation: Simulation, sequence: int) -> "ClockHistory":
        later = simulation.turns.filter(sequence__gte=sequence)
        times = dict(later.values_list("sequence", "story_time"))
        moves = moves_since(simulation, sequence)
        readings: list[tuple[int, int]] = []
        now = time_at_turn(simulation, sequence - 1)
        for turn in range(sequence, simulation.last_sequence + 1):
            if (now := latest(now, times.get(turn))) is not None:
                readings.append((turn, now))
            for move in moves[turn]:
                now = move.story_time
                if move.undoes_aging:  # The clock counts as never having been later.
                    readings = [(number, min(time, now)) for number, time in readings]
                readings.append((turn, now))
        return cls(readings)

    def highest(self, first_turn: int, last_turn: int) -> int | None:
        start, stop = bisect_left(self.turns, first_turn), bisect_right(self.turns, last_turn)
        peaks = (min(end, stop) for end in self.ends)
        return max((self.times[peak - 1] for peak in peaks if peak > start), default=None)

    def turn_passing(self, deadline: int, first_turn: int) -> int | None:
        """Return the first turn, from `first_turn` on, in which the clock passed the deadline."""
        start = bisect_left(self.turns, first_turn)
        for end in (end for end in self.ends if end > start):
            if (start := bisect_right(self.times, deadline, start, end)) < end:
                return self.turns[start]
        return None
