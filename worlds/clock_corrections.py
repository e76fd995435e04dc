"""Corrects the clock after an entry is deleted or given another time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import QuerySet

from worlds.clock import ClockHistory, latest, moves_since, time_at_turn
from worlds.models import Simulation


class TurnTime(NamedTuple):
    """How an entry got its time. The defaults stand for an entry that does not exist."""

    time: int | None = None
    is_timed: bool = True
    is_relative: bool = False
    step_seconds: int = 0
    set_aside_at: datetime | None = None

    @property
    def is_dated(self) -> bool:
        return self.time is not None and self.is_timed and not self.is_relative

    @property
    def has_step(self) -> bool:
        return self.step_seconds > 0 and not self.is_dated

    @property
    def step(self) -> int:
        """Return the seconds that it lets pass, which are none while it is set aside."""
        return self.step_seconds if self.has_step and self.set_aside_at is None else 0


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
        opening = None  # where a step began that set the clock
        drift = 0  # how far changed steps have moved the clock since a time was last stated
        for number in range(self.first, simulation.last_sequence + 1):
            before, after = self._turns[number], turns[number]
            was, time = before.time, after.time
            if old is None and was is not None:
                opening = was - before.step if before.has_step else None
            start = opening if new is None else new
            follows_clock = not after.is_timed and (before.has_step or time == old)
            if start is not None and (after.has_step or follows_clock):
                time = start + after.step
            elif time is not None and after.is_relative and time == was:
                time += drift
            is_stated = after.is_dated or after.time not in (None, was) or moves[number]
            drift = 0 if is_stated else drift + after.step - before.step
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

    def _read(self) -> dict[int, TurnTime]:
        rows = self.simulation.turns.filter(sequence__gte=self.first)
        fields = ("story_time", "is_timed", "is_relative", "step_seconds", "set_aside_at")
        found = {number: TurnTime(*row) for number, *row in rows.values_list("sequence", *fields)}
        return defaultdict(TurnTime, found)


def _set_times(rows: QuerySet[Any], key: str, field: str, times: Mapping[Any, int | None]) -> None:
    by_time = defaultdict(list)
    for which, time in times.items():
        by_time[time].append(which)
    for time, keys in by_time.items():
        rows.filter(**{f"{key}__in": keys}).update(**{field: time})
