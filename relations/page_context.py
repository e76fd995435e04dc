"""What the pages of a user's relationship and of a character's have in common."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.http import HttpRequest

from core.pages import paged
from relations import charts, labels
from relations.layers import BUDGETS
from relations.models import RESILIENCE_TYPES, Source
from relations.vector import Course, Step

PER_PAGE = 20


def course_context(
    request: HttpRequest, course: Course, entries: Iterable[Mapping[str, Any]]
) -> dict[str, Any]:
    """Each entry has the `title`, `address` and `source` of one step."""
    pairs = list(zip(entries, course.steps, strict=True))
    page = paged(request, pairs[::-1], PER_PAGE)
    return {
        "course": course,
        "radar": charts.radar_of(course.vector),
        "traces": charts.traces_of(course),
        "drift": [(labels.DIMENSIONS[drift.dimension], drift) for drift in course.drift],
        "dimension_labels": labels.DIMENSIONS.values(),
        "table": [_row(step) for step in course.steps[-charts.MOST_STEPS :]],
        "page": page,
        "entries": [
            {**entry, **_evidence(step), "source": Source(entry["source"])} for entry, step in page
        ],
    }


def layer_rows(texts: Mapping[str, str]) -> list[tuple[Any, list[str], int]]:
    return [(labels.LAYERS[name], text.splitlines(), BUDGETS[name]) for name, text in texts.items()]


def _row(step: Step) -> tuple[int, list[tuple[float | None, float, bool]]]:
    drifted = {drift.dimension for drift in step.drift}
    signals = step.scoring.counted
    return step.number, [(signals.get(n), value, n in drifted) for n, value in step.vector.items()]


def _evidence(step: Step) -> dict[str, Any]:
    scoring = step.scoring
    by_quote: dict[str, dict[str, Any]] = defaultdict(lambda: {"cues": {}, "dimensions": {}})
    for found in sorted(scoring.evidence, key=lambda found: found.line):
        by_quote[found.quote]["cues"][labels.CUES[found.cue]] = None
        by_quote[found.quote]["dimensions"][labels.DIMENSIONS[found.dimension]] = found.value > 0.5
    return {
        "number": step.number,
        "signals": [
            (labels.DIMENSIONS[name], scoring.signals[name], name in scoring.corrections)
            for name in labels.DIMENSIONS
            if name in scoring.signals
        ],
        "resilience": scoring.resilience_type != "untested"
        and RESILIENCE_TYPES[scoring.resilience_type],
        "quotes": list(by_quote.items()),
    }
