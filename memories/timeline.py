"""Lays a character's memories out for drawing: a lane for each tier, and age along the axis.

The axis is logarithmic. On a linear one, the three days of short-term memory would be a sliver.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext as _

from memories.aging import MEDIUM_TERM_MONTHS
from memories.constants import MemoryState
from memories.knowledge import NEWEST_FIRST, Viewpoint, known
from memories.models.remembrances import STATES, TIERS
from worlds import dates
from worlds.calendar import DAY, HOUR, Calendar

SLOTS = 22
LANE_HEIGHT = 58
LEFT, RIGHT = 6.0, 94.0  # These are percentages of the width.
TICK_GAP = 24  # This percentage leaves room for a label on a phone.


class Dot(NamedTuple):
    """The memories that fall on one spot."""

    lane: str
    slot: int
    x: str
    y: int
    radius: int
    ids: list[int]
    label: str


@dataclass(frozen=True)
class Timeline:
    lanes: list[tuple[str, str, int]]  # Each is a name, a label and y.
    ticks: list[tuple[str, str]]  # Each is x and a label.
    dots: list[Dot]
    height: int


def timeline_of(viewpoint: Viewpoint) -> Timeline:
    rows = known(viewpoint, with_forgotten=True).order_by(*NEWEST_FIRST)
    points = list(rows.values_list("pk", "learned_at", "importance", "tier_then", "state_then"))
    now, calendar = viewpoint.now, viewpoint.simulation.world.calendar
    max_age = max(4 * DAY, now - points[-1][1] if points else 0)
    labels = {**TIERS, MemoryState.FORGOTTEN.value: STATES[MemoryState.FORGOTTEN]}
    heights = {lane: 40 + n * LANE_HEIGHT for n, lane in enumerate(labels)}

    spots = defaultdict(list)
    for pk, time, importance, tier, state in points:
        lane = state if state == MemoryState.FORGOTTEN else tier
        spots[lane, round(SLOTS * _position(now - time, max_age))].append((pk, time, importance))
    dots = []
    for (lane, slot), here in spots.items():
        top_importance = max(importance for _pk, _time, importance in here)
        room_for_count = 7 + 2 * len(str(len(here))) if len(here) > 1 else 0
        radius = max(4 + top_importance * 8 // 10, room_for_count)
        label = f"{labels[lane]}, {dates.ago(here[0][1], now, calendar)}: {len(here)}"
        ids = [pk for pk, *_rest in here]
        dots.append(Dot(lane, slot, _x(slot / SLOTS), heights[lane], radius, ids, label))

    ticks, last = [(_x(0), _("now"))], 0.0
    for age in _tick_ages(calendar):
        position = _position(age, max_age)
        if age <= max_age and (position - last) * (RIGHT - LEFT) >= TICK_GAP:
            ticks.append((_x(position), dates.ago(0, age, calendar)))
            last = position
    lanes = [(lane, str(label), heights[lane]) for lane, label in labels.items()]
    return Timeline(lanes, ticks, dots, len(lanes) * LANE_HEIGHT + 30)


def _tick_ages(calendar: Calendar) -> list[int]:
    year = calendar.days_per_year
    season = MEDIUM_TERM_MONTHS * year / calendar.months_per_year
    days = (1, calendar.days_per_week, season, *(year * 10**n for n in range(10)))
    return sorted(round(DAY * count) for count in days)


def _position(age: int, max_age: int) -> float:
    """Return an age's position on the axis, from 0 for now to 1 for the oldest memory."""
    return math.log1p(max(age, 0) / (6 * HOUR)) / math.log1p(max_age / (6 * HOUR))


def _x(position: float) -> str:
    return f"{RIGHT - position * (RIGHT - LEFT):.1f}%"
