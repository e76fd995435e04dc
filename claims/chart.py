"""Lays out a step chart of a claim's confidence through story time."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from claims.models import Audit

TOP, HEIGHT = 12, 120
LEFT, RIGHT = 12.0, 100.0  # These are percentages of the width.


class ChartPoint(NamedTuple):
    audit: Audit
    x: str
    y: int
    next_x: str
    next_y: int


def chart_points(audits: Sequence[Audit], now: int) -> list[ChartPoint]:
    """Place each audit half by time and half by order, so that changes in one scene stay apart."""
    start = next((audit.story_time for audit in audits if audit.story_time is not None), now)
    times = list(accumulate((start if a.story_time is None else a.story_time for a in audits), max))
    span = max(now, *times) - start
    shares = [
        (n / len(audits) + (time - start) / span) / 2 if span else n / len(audits)
        for n, time in enumerate(times)
    ]
    xs = [f"{LEFT + share * (RIGHT - LEFT):.1f}%" for share in [*shares, 1]]
    ys = [level(audit.after["confidence"]) for audit in [*audits, audits[-1]]]
    return [ChartPoint(audit, xs[n], ys[n], xs[n + 1], ys[n + 1]) for n, audit in enumerate(audits)]


def level(confidence: float) -> int:
    return round(TOP + (1 - confidence) * HEIGHT)
