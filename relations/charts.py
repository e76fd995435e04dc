"""Lays a relationship out for drawing: its radar, and each dimension over time."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from relations import labels
from relations.layers import anchors_of
from relations.vector import DIMENSIONS, START, VectorHistory

RADIUS = 80
WIDTH, HEIGHT = 280, 70
MAX_STEPS = 60  # Only the latest ones are drawn.


class Point(NamedTuple):
    x: str
    y: str

    def __str__(self) -> str:
        return f"{self.x},{self.y}"


def point(x: float, y: float) -> Point:
    """Format a point as text, so that no locale gives it a decimal comma."""
    return Point(f"{x:.1f}", f"{y:.1f}")


def on_circle(position: int, count: int, radius: float) -> tuple[float, float]:
    """Return the coordinates of a position on a circle, counted clockwise from the top."""
    angle = 2 * math.pi * position / count
    return radius * math.sin(angle), -radius * math.cos(angle)


def radar_of(vector: Mapping[str, float]) -> dict[str, Any]:
    def outline(values: Iterable[float]) -> str:
        corners = (on_circle(n, len(DIMENSIONS), RADIUS * value) for n, value in enumerate(values))
        return " ".join(str(point(*corner)) for corner in corners)

    axes = []
    for position, name in enumerate(DIMENSIONS):
        x, y = on_circle(position, len(DIMENSIONS), RADIUS)
        side = "middle" if abs(x) < RADIUS / 2 else "start" if x > 0 else "end"
        label, value = labels.DIMENSIONS[name], vector[name]
        tip, text = point(x, y), point(x * 1.1, y * 1.2 - 3)
        axes.append({"label": label, "value": value, "tip": tip, "text": text, "side": side})
    rings = [outline([share] * len(DIMENSIONS)) for share in (START, 1)]
    return {"axes": axes, "rings": rings, "shape": outline(vector[name] for name in DIMENSIONS)}


def traces_of(course: VectorHistory) -> list[dict[str, Any]]:
    """Return each dimension's smoothed line, and its raw signals with any anchor or drift."""
    steps = course.steps[-MAX_STEPS:]
    before = course.steps[-MAX_STEPS - 1].vector if len(course.steps) > MAX_STEPS else {}
    anchors = {(anchor.number, anchor.dimension): anchor for anchor in anchors_of(course)}

    def at(position: int, value: float) -> Point:
        return point(WIDTH * position / max(len(steps), 1), HEIGHT * (1 - value))

    traces = []
    for name in DIMENSIONS:
        smoothed = [before.get(name, START), *(step.vector[name] for step in steps)]
        marks = [
            {
                "number": step.number,
                "signal": (signal := step.scoring.counted.get(name)),
                "at": at(position, step.vector[name] if signal is None else signal),
                "drifted": any(drift.dimension == name for drift in step.drift),
                "anchor": (anchor := anchors.get((step.number, name))) and labels.CUES[anchor.kind],
            }
            for position, step in enumerate(steps, start=1)
        ]
        line = " ".join(str(at(*pair)) for pair in enumerate(smoothed))
        shown = [mark for mark in marks if mark["signal"] is not None or mark["anchor"]]
        label, value = labels.DIMENSIONS[name], course.vector[name]
        traces.append({"label": label, "value": value, "line": line, "marks": shown})
    return traces
