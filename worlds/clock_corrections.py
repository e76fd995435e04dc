"""Corrects the clock after an entry is deleted or given another time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from worlds.clock import ClockHistory, latest, moves_since, time_at_turn
from worlds.models import Simulation


@dataclass
class ClockCorrection:
    """A retcon's effect on time. Create it under the lock beforehand, and call `settle` after."""

    simulation: Simulation
    first: int
    # This maps each turn after which the clock has changed to the old time and the new time.
    shifts: dict[int, tuple[int | None, int | None]] = field(default_factory=dict)
    moved: dict[int, int] = field(default_factory=dict)  # the new times of turns, by number

    def __post_init__(self) -> None:
        self._turns = self._read()
        self.old_clock = ClockHistory.since(self.simulation, self.first)

    def settle(self) -> bool:
        """Correct the clock and the entries that it dated, and say whether anything moved."""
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
                self.shifts[number] = (old, new)
            for move in moves[number]:
                old = new = move.story_time
        _set_times(simulation.turns.all(), "sequence", "story_time", self.moved)
        if old != new and not simulation.is_real:
            simulation.story_time = new
            simulation.save(update_fields=["story_time"])
        return bool(self.shifts or self.moved)

    def restamp(
        self, rows: QuerySet[Any], field: str = "story_time", *, or_unset: bool = False
    ) -> list[Any]:
        """Correct the rows that took their time from the clock, and return their ids."""
        if not self.shifts:
            return []
        during = rows.filter(sequence__range=(min(self.shifts), max(self.shifts)))
        times = {}
        for pk, turn, time in during.values_list("pk", "sequence", field):
            old, new = self.shifts.get(turn, (time, time))
            if time == old != new and (or_unset or new is not None):
                times[pk] = new
        _set_times(rows.model._default_manager.all(), "pk", field, times)
        return list(times)

    def _read(self) -> dict[int, tuple[int | None, bool]]:
        rows = self.simulation.turns.filter(sequence__gte=self.first)
        found = rows.values_list("sequence", "story_time", "is_timed")
        return defaultdict(lambda: (None, True), {n: (time, timed) for n, time, timed in found})


def _set_times(rows: QuerySet[Any], key: str, field: str, times: Mapping[Any, int | None]) -> None:
    by_time = defaultdict(list)
    for which, time in times.items():
        by_time[time].append(which)
    for time, keys in by_time.items():
        rows.filter(**{f"{key}__in": keys}).update(**{field: time})
