"""Lays out the chart of how two characters' warmth and trust go across the chapters."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from core.ui_language import interface_code
from relations import labels
from relations.between_characters import Bond, Meeting
from relations.charts import Point, point
from relations.vector import START, TURNED
from worlds import dates
from worlds.access import Visit

WIDTH, HEIGHT = 560, 150
MAX_TICKS = 4


def arc_of(visit: Visit, bonds: Sequence[Bond]) -> dict[str, Any] | None:
    """Return a line for each bond and dimension. The second bond is the other way round."""
    meetings = sorted((m for bond in bonds for m in bond.meetings), key=lambda m: m[1:3])
    scenes = {meeting.scene_id: meeting for meeting in meetings}
    if not scenes:
        return None
    across = {pk: WIDTH * n / len(scenes) for n, pk in enumerate(scenes, start=1)}

    def at(scene: int | None, value: float) -> Point:
        return point(across[scene] if scene else 0, HEIGHT * (1 - value))

    lines, turns = [], []
    for position, bond in enumerate(bonds):
        steps = list(zip(bond.meetings, bond.course.steps, strict=True))
        for name in TURNED:
            points = [at(None, START), *(at(m.scene_id, step.vector[name]) for m, step in steps)]
            lines.append({"name": name, "is_back": position, "points": " ".join(map(str, points))})
        turns += [
            {
                "at": at(m.scene_id, step.vector["trust"]),
                "what": labels.CUES[cue],
                "when": _when(visit, m),
            }
            for m, step in steps
            for cue in step.scoring.turning_points[-1:]
        ]
    periods = groupby(scenes.values(), lambda meeting: _when(visit, meeting))
    named = [(across[next(some).scene_id], name) for name, some in periods]
    return {"lines": lines, "turns": turns, "ticks": _spaced(named)}


def _when(visit: Visit, meeting: Meeting) -> str:
    if chapter := visit.chapters.of_scene(meeting.scene_id):
        return chapter.label(interface_code())
    return dates.format_day(meeting.time, visit.world.calendar)


def _spaced(named: list[tuple[float, str]]) -> list[tuple[Point, str]]:
    kept: list[tuple[float, str]] = []
    for x, name in named:
        if not kept or x - kept[-1][0] >= WIDTH / MAX_TICKS:
            kept.append((x, name))
    return [(point(x, HEIGHT), name) for x, name in kept]
