"""Turns the dates that a text speaks of into periods of story time, by a world's calendar."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from analysis.dates import NamedDate, RelativeDate
from worlds.calendar import DAY, Calendar, Date, Gregorian, ImpossibleTime


class Period(NamedTuple):
    start: int
    end: int  # This is the first second after it.


def relative_periods(
    dates: Iterable[RelativeDate], calendar: Calendar, now: int
) -> Iterator[Period]:
    """Yield each date's period. Weekdays and weekends are skipped in an invented calendar."""
    for unit, amount, slack in dates:
        if unit in ("weekday", "weekend") and not isinstance(calendar, Gregorian):
            continue
        with suppress(ImpossibleTime):
            if unit == "weekday":
                days_back = (calendar.weekday(now) - amount) % 7 or 7
                yield _period_from_now("day", -days_back, 0, calendar, now)
            elif unit == "weekend":
                start = now // DAY - calendar.weekday(now) + 5 + 7 * amount
                yield Period(start * DAY, (start + 2) * DAY)
            else:
                yield _period_from_now(unit, amount, slack, calendar, now)


def periods_of(named: NamedDate, calendar: Calendar, years: Iterable[int]) -> Iterator[Period]:
    """Yield a date's period. A date without a year has one in each of `years`."""
    for year in years if named.year is None else [named.year]:
        with suppress(ImpossibleTime):
            start = calendar.seconds(Date(year, named.month or 1, named.day or 1, 0, 0, 0))
            months = 1 if named.month else calendar.months_per_year
            yield Period(start, start + DAY if named.day else calendar.add_months(start, months))


def _period_from_now(unit: str, amount: int, slack: int, calendar: Calendar, now: int) -> Period:
    """Return the whole day, week, month or year that lies `amount` units from now."""
    bounds = (amount - slack, amount + slack + 1)
    if unit in ("day", "week"):
        size = 1 if unit == "day" else calendar.days_per_week
        first = now // DAY - calendar.weekday(now) % size
        return Period(*((first + size * n) * DAY for n in bounds))
    size, at = 1 if unit == "month" else calendar.months_per_year, calendar.date(now)
    first = calendar.seconds(Date(at.year, at.month if size == 1 else 1, 1, 0, 0, 0))
    return Period(*(calendar.add_months(first, size * n) for n in bounds))
