"""When an entry's time is changed or the entry goes, the clock shows what it would have shown."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Q

from core.batches import in_batches
from worlds.clock import ClockHistory, latest, moves_since, time_at_turn
from worlds.models import Simulation


class Shift(NamedTuple):
    """Throughout these turns, the clock shows another time than it did."""

    first: int
    last: int
    old: int | None
    new: int | None

    def stamped(self, time_field: str = "story_time") -> Q:
        return Q(sequence__range=(self.first, self.last), **{time_field: self.old})


@dataclass
class Retiming:
    """Made before a retcon, under the lock. `settle` then finds what it did to time."""

    simulation: Simulation
    first: int
    shifts: list[Shift] = field(default_factory=list)
    moved: dict[int, int] = field(default_factory=dict)  # the new times of turns, by number

    def __post_init__(self) -> None:
        self._turns = self._read()
        self.old_clock = ClockHistory.since(self.simulation, self.first)

    def settle(self) -> bool:
        """Move the entries that went by the clock, and the clock. True if anything moved."""
        simulation, turns = self.simulation, self._read()
        moves = moves_since(simulation, self.first)
        old = new = time_at_turn(simulation, self.first - 1)
        for number in range(self.first, simulation.last_sequence + 1):
            was, (time, is_timed) = self._turns[number][0], turns[number]
            if not is_timed and time == old and new is not None:
                time = new
            if time is not None and time != was:
                self.moved[number] = time
            old, new = latest(old, was), latest(new, time)
            if old != new and not simulation.is_real:
                self._note(number, old, new)
            for move in moves[number]:
                old = new = move.story_time
        self._store()
        if old != new and not simulation.is_real:
            simulation.story_time = new
            simulation.save(update_fields=["story_time"])
        return bool(self.shifts or self.moved)

    def _read(self) -> dict[int, tuple[int | None, bool]]:
        rows = self.simulation.turns.filter(sequence__gte=self.first)
        found = {n: (time, is_timed) for n, time, is_timed in rows.values_list(*_TIMING)}
        return defaultdict(lambda: (None, True), found)

    def _note(self, number: int, old: int | None, new: int | None) -> None:
        if self.shifts and self.shifts[-1][1:] == (number - 1, old, new):
            self.shifts[-1] = self.shifts[-1]._replace(last=number)
        else:
            self.shifts.append(Shift(number, number, old, new))

    def _store(self) -> None:
        by_time = defaultdict(list)
        for number, time in self.moved.items():
            by_time[time].append(number)
        for time, numbers in by_time.items():
            for some in in_batches(numbers):
                self.simulation.turns.filter(sequence__in=some).update(story_time=time)


_TIMING = ("sequence", "story_time", "is_timed")
