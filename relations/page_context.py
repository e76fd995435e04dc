"""Builds the template context that the relationship pages of users and characters share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.http import HttpRequest

from core.pages import paged
from relations import charts, labels
from relations.layers import BUDGETS
from relations.models import RESILIENCE_TYPES, ScoreSource
from relations.vector import VectorHistory, VectorStep

PER_PAGE = 20


def course_context(
    request: HttpRequest, course: VectorHistory, entries: Iterable[Mapping[str, Any]]
) -> dict[str, Any]:
    """Build the charts and the list. Each entry has one step's `title`, `address` and `source`."""
    pairs = list(zip(entries, course.steps, strict=True))
    page = paged(request, pairs[::-1], PER_PAGE)
    return {
        "course": course,
        "radar": charts.radar_of(course.vector),
        "traces": charts.traces_of(course),
        "drift": [(labels.DIMENSIONS[drift.dimension], drift) for drift in course.drift],
        "dimension_labels": labels.DIMENSIONS.values(),
        "table": [_row(step) for step in course.steps[-charts.MAX_STEPS :]],
        "page": page,
        "entries": [
            {**entry, **_evidence(step), "source": ScoreSource(entry["source"])}
            for entry, step in page
        ],
    }


def layer_rows(texts: Mapping[str, str]) -> list[tuple[Any, list[str], int]]:
    return [(labels.LAYERS[name], text.splitlines(), BUDGETS[name]) for name, text in texts.items()]


def _row(step: VectorStep) -> tuple[int, list[tuple[float | None, float, bool]]]:
    drifted = {drift.dimension for drift in step.drift}
    signals = step.scoring.counted
    return step.number, [(signals.get(n), value, n in drifted) for n, value in step.vector.items()]


def _evidence(step: VectorStep) -> dict[str, Any]:
    scoring = step.scoring
    by_quote: dict[str, dict[str, Any]] = defaultdict(lambda: {"cues": {}, "dimensions": {}})
    for found in sorted(scoring.evidence, key=lambda found: found.line):
        by_quote[found.quote]["cues"][labels.CUES[found.cue]] = None
        by_quote[found.quote]["dimensions"][labels.DIMENSIONS[found.dimension]] = found.value > 0.5
    scored = [(name, label) for name, label in labels.DIMENSIONS.items() if name in scoring.signals]
    kind = scoring.resilience_type
    return {
        "number": step.number,
        "signals": [(label, scoring.signals[n], n in scoring.corrections) for n, label in scored],
        "resilience": kind != "untested" and RESILIENCE_TYPES[kind],
        "quotes": list(by_quote.items()),
    }
