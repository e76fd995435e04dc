"""Defines a world's own calendar, and builds any calendar from its stored rules."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from worlds.calendar import DAY, GREGORIAN, LARGEST_YEAR, MORNING, Calendar, DayCount, require

KINDS = ("gregorian", "days", "invented")


class Month(NamedTuple):
    name: str
    days: int


class Era(NamedTuple):
    name: str
    first_year: int | None  # The earliest era may have none, and then its years count down.


class Leap(NamedTuple):
    """A rule that adds a day to this month in each year that `every` divides."""

    month: int
    every: int


@dataclass(frozen=True)
class CustomCalendar(Calendar):
    months: tuple[Month, ...]
    weekdays: tuple[str, ...] = ()
    eras: tuple[Era, ...] = ()  # the earliest first
    leap: Leap | None = None
    zero: int = 0  # the days from the start of its year 0 to the story time 0

    @property
    def months_per_year(self) -> int:
        return len(self.months)

    @property
    def days_per_week(self) -> int:
        return len(self.weekdays) or 7

    @property
    def days_per_year(self) -> float:
        return self._common_year + (1 / self.leap.every if self.leap else 0)

    @property
    def opening(self) -> int:
        latest = self.eras[-1].first_year if self.eras else None
        return self._day_number(1 if latest is None else latest, 1, 1) * DAY + MORNING

    def month_name(self, month: int) -> str:
        return self.months[month - 1].name

    def days_in(self, year: int, month: int) -> int:
        is_leap = self.leap and self.leap.month == month and year % self.leap.every == 0
        return self.months[month - 1].days + bool(is_leap)

    def weekday(self, time: int) -> int:
        """The year 1 begins on the first day of the week."""
        return (time // DAY - self._day_number(1, 1, 1)) % self.days_per_week

    def in_era(self, year: int) -> tuple[int, str]:
        """Return the year as its era counts it, and the name of that era."""
        following = 0
        for name, first in reversed(self.eras):
            if first is None:
                return following - year, name
            if year >= first:
                return year - first + 1, name
            following = first
        return year, ""

    def year_of(self, counted: int, era: Era) -> int:
        following = next((e.first_year for e in self.eras[self.eras.index(era) + 1 :]), None)
        if era.first_year is None:
            require("year", counted, 1, LARGEST_YEAR, era.name)
            return (following or 0) - counted
        last = LARGEST_YEAR if following is None else following - 1
        require("year", counted, 1, last - era.first_year + 1, era.name)
        return era.first_year + counted - 1

    @cached_property
    def _common_year(self) -> int:
        return sum(month.days for month in self.months)

    def _day_number(self, year: int, month: int, day: int) -> int:
        leap_days = -(-year // self.leap.every) if self.leap else 0
        passed = sum(self.days_in(year, earlier) for earlier in range(1, month))
        return year * self._common_year + leap_days + passed + day - 1 - self.zero

    def _day(self, number: int) -> tuple[int, int, int]:
        years, extra = (self.leap.every, 1) if self.leap else (1, 0)
        cycles, rest = divmod(number + self.zero, years * self._common_year + extra)
        year = cycles * years + max(0, rest - extra) // self._common_year
        day, month = number - self._day_number(year, 1, 1), 1
        while day >= (length := self.days_in(year, month)):
            day, month = day - length, month + 1
        return year, month, day + 1


def calendar_of(rules: dict[str, Any]) -> Calendar:
    return _build_calendar(json.dumps(rules)) if rules else GREGORIAN


@lru_cache(maxsize=256)
def _build_calendar(written: str) -> Calendar:
    rules = json.loads(written)
    if rules["kind"] == "days":
        return DayCount(rules["zero"])
    return CustomCalendar(
        tuple(Month(**month) for month in rules["months"]),
        tuple(rules["weekdays"]),
        tuple(Era(**era) for era in rules["eras"]),
        Leap(**rules["leap"]) if rules["leap"] else None,
        rules["zero"],
    )
