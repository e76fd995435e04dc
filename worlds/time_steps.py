"""Applies the time that narration lets pass, and finds the steps that wait for the author.

A tentative step moves the clock, but memories age only up to where the first such step began.
"""

from typing import Any

from django.db.models import F, QuerySet

from analysis.passing_time import TimeStep
from analysis.text.language import lexicon
from core.errors import Invalid
from core.ui_language import interface_code
from worlds.calendar import DAY, HOUR, MINUTE, Calendar, ImpossibleTime
from worlds.dates import explain
from worlds.models import Simulation, Turn


def seconds_in(step: TimeStep, calendar: Calendar, start: int) -> int:
    """Return the length of a step from `start`, by the calendar's own weeks, months and years."""
    months = {"month": 1, "year": calendar.months_per_year}.get(step.unit, 0)
    sizes = {"minute": MINUTE, "hour": HOUR, "day": DAY, "week": calendar.days_per_week * DAY}
    end = calendar.add_months(start, step.amount * months) + step.amount * sizes.get(step.unit, 0)
    try:
        return calendar.seconds(calendar.date(end)) - start
    except ImpossibleTime as error:
        raise Invalid(explain(error), field="body") from None


def describe(step: TimeStep, code: str | None = None) -> str:
    """Return a step in words, such as "3 weeks", by default in the interface's language."""
    one, many = lexicon("worlds", code or interface_code())["steps"][step.unit]
    return str(one if step.amount == 1 else many.format(step.amount))


def describe_step_of(turn: Turn, calendar: Calendar) -> str:
    span = calendar.span(turn.story_time - turn.step_seconds, turn.story_time)
    unit: Any = span.unit
    return describe(TimeStep(span.amount, unit))


def waiting(turns: QuerySet[Turn]) -> QuerySet[Turn]:
    """Return the entries whose step the author has neither accepted nor taken back."""
    return turns.filter(is_tentative=True, set_aside_at=None).order_by("sequence")


def step_starts(turns: QuerySet[Turn]) -> QuerySet[Any, Any]:
    """Return the time at which each waiting step began, the earliest first."""
    starts = waiting(turns).annotate(start=F("story_time") - F("step_seconds"))
    return starts.order_by("start").values_list("start", flat=True)


def aging_limit(simulation: Simulation) -> int | None:
    """Return the time beyond which nothing may age, if a step is waiting."""
    return None if simulation.is_real else step_starts(simulation.turns.all()).first()


def settled(time: int, limit: int | None) -> int:
    return time if limit is None else min(time, limit)
