"""Lays a character's memories out for drawing: a lane for each tier, and age along the axis.

The axis is logarithmic. On a linear one, the three days of short-term memory would be a sliver.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.text import Truncator
from django.utils.translation import gettext as _

from core.ui_language import interface_code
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
TICK_LENGTH = 16


class Dot(NamedTuple):
    """The memories that fall on one spot."""

    lane: str
    slot: int
    x: str
    y: int
    radius: int
    ids: list[int]
    label: str


class Axis(NamedTuple):
    positions: list[float]  # one for each memory, from 0 for now to 1 for the oldest
    ticks: list[tuple[float, str]]
    describe: Callable[[int, int], str]  # This words a memory's turn and time.


@dataclass(frozen=True)
class Timeline:
    lanes: list[tuple[str, str, int]]  # Each is a name, a label and y.
    ticks: list[tuple[str, str]]  # Each is x and a label.
    dots: list[Dot]
    height: int


def timeline_of(viewpoint: Viewpoint) -> Timeline:
    rows = known(viewpoint, with_forgotten=True).order_by(*NEWEST_FIRST)
    fields = ("pk", "importance", "tier_then", "state_then", "sequence", "learned_at")
    points = list(rows.values_list(*fields))
    times = [(turn, time) for *_rest, turn, time in points]
    axis = _chapter_axis(viewpoint, times) or _age_axis(viewpoint, times)
    labels = {**TIERS, MemoryState.FORGOTTEN.value: STATES[MemoryState.FORGOTTEN]}
    heights = {lane: 40 + n * LANE_HEIGHT for n, lane in enumerate(labels)}

    spots = defaultdict(list)
    for (pk, importance, tier, state, *when), position in zip(points, axis.positions, strict=True):
        lane = state if state == MemoryState.FORGOTTEN else tier
        spots[lane, round(SLOTS * position)].append((pk, when, importance))
    dots = []
    for (lane, slot), here in spots.items():
        top_importance = max(importance for _pk, _when, importance in here)
        room_for_count = 7 + 2 * len(str(len(here))) if len(here) > 1 else 0
        radius = max(4 + top_importance * 8 // 10, room_for_count)
        label = f"{labels[lane]}, {axis.describe(*here[0][1])}: {len(here)}"
        ids = [pk for pk, *_rest in here]
        dots.append(Dot(lane, slot, _x(slot / SLOTS), heights[lane], radius, ids, label))

    ticks, last = [(_x(0), _("now"))], 0.0
    for position, label in axis.ticks:
        if (position - last) * (RIGHT - LEFT) >= TICK_GAP:
            ticks.append((_x(position), label))
            last = position
    lanes = [(lane, str(label), heights[lane]) for lane, label in labels.items()]
    return Timeline(lanes, ticks, dots, len(lanes) * LANE_HEIGHT + 30)


def _age_axis(viewpoint: Viewpoint, times: list[tuple[int, int]]) -> Axis:
    now, calendar = viewpoint.now, viewpoint.simulation.world.calendar
    max_age = max(4 * DAY, now - times[-1][1] if times else 0)
    ages = (age for age in _tick_ages(calendar) if age <= max_age)

    def describe(turn: int, time: int) -> str:
        chapter = viewpoint.chapters.at(turn, time)
        return chapter.during(interface_code()) if chapter else dates.ago(time, now, calendar)

    return Axis(
        [_position(now - time, max_age) for _turn, time in times],
        [(_position(age, max_age), dates.ago(0, age, calendar)) for age in ages],
        describe,
    )


def _chapter_axis(viewpoint: Viewpoint, times: list[tuple[int, int]]) -> Axis | None:
    """Return an axis with equal room for each chapter, if most of the memories have one.

    The others lie at the chapter that was begun last before them.
    """
    chapters, code = viewpoint.chapters, interface_code()
    if 2 * sum(chapters.at(*each) is not None for each in times) <= len(times):
        return None
    turn = viewpoint.moment.turn or viewpoint.simulation.last_sequence
    begun = [chapter for chapter in chapters.in_order if chapter.first <= turn]
    starts, steps = [chapter.first for chapter in begun], max(1, len(begun) - 1)

    def position(turn: int) -> float:
        return (len(begun) - max(1, bisect_right(starts, turn))) / steps

    ticks = [(position(c.first), Truncator(c.label(code)).chars(TICK_LENGTH)) for c in begun[::-1]]
    positions = [position(turn) for turn, _time in times]
    return Axis(positions, ticks, _age_axis(viewpoint, times).describe)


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
