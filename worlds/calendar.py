"""Story time is a count of seconds, read and written through a world's calendar.

Zero is the start of 1970 in the Gregorian calendar, so a real clock is plain Unix time.
"""

import re
from abc import ABC, abstractmethod
from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from analysis.text.phrases import Span

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MORNING = 8 * HOUR

LARGEST_YEAR = 999_999_999  # Any sum or difference of times then fits in 64 bits.

_CYCLE_YEARS, _CYCLE_DAYS = 400, 146_097  # The Gregorian calendar repeats after this.
_EPOCH = date(1970, 1, 1).toordinal()
_ISO = re.compile(
    r"(?P<year>[+-]?\d{4,12})-(?P<month>\d\d)-(?P<day>\d{2,3})"
    r"(?:[T ](?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{1,12})?)?"
    r" ?(?:Z|(?P<sign>[-+ ])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)?)?",
    re.ASCII | re.IGNORECASE,
)


class UnreadableTime(ValueError):
    """The text is not written as a time."""


class ImpossibleTime(ValueError):
    """The calendar has no such time. The error names the wrong part and its allowed range."""

    def __init__(self, part: str, lowest: int, highest: int, within: str = "") -> None:
        super().__init__(f"the {part} must be from {lowest} to {highest}")
        self.part, self.lowest, self.highest = part, lowest, highest
        self.within = within  # the name of the month or era that sets the range, if any


class Date(NamedTuple):
    year: int
    month: int = 1
    day: int = 1
    hour: int = 0
    minute: int = 0
    second: int = 0


class Calendar(ABC):
    """The base of all calendars. Every one has a year 0, negative years and days of 24 hours."""

    @property
    @abstractmethod
    def months_per_year(self) -> int: ...

    @property
    @abstractmethod
    def days_per_week(self) -> int: ...

    @property
    @abstractmethod
    def days_per_year(self) -> float: ...

    @property
    def opening(self) -> int | None:
        """Return the time at which an undated story begins, or None for today."""
        return None

    @abstractmethod
    def days_in(self, year: int, month: int) -> int: ...

    @abstractmethod
    def weekday(self, time: int) -> int:
        """Return the day of the week, counting from 0."""

    @abstractmethod
    def _day_number(self, year: int, month: int, day: int) -> int: ...

    @abstractmethod
    def _day(self, number: int) -> tuple[int, int, int]: ...

    def month_name(self, month: int) -> str:
        """Return the month's name, or an empty string if the reader's language supplies it."""
        return ""

    def seconds(self, moment: Date) -> int:
        require("year", moment.year, -LARGEST_YEAR, LARGEST_YEAR)
        require("month", moment.month, 1, self.months_per_year)
        last_day = self.days_in(moment.year, moment.month)
        require("day", moment.day, 1, last_day, self.month_name(moment.month))
        require("hour", moment.hour, 0, 23)
        require("minute", moment.minute, 0, 59)
        require("second", moment.second, 0, 59)
        return self._seconds(moment)

    def _seconds(self, moment: Date) -> int:
        days = self._day_number(moment.year, moment.month, moment.day)
        return days * DAY + moment.hour * HOUR + moment.minute * MINUTE + moment.second

    def date(self, time: int) -> Date:
        days, rest = divmod(time, DAY)
        return Date(*self._day(days), rest // HOUR, rest % HOUR // MINUTE, rest % MINUTE)

    def add_months(self, time: int, months: int) -> int:
        """Return the same day and time in another month, or its last day if it is too short."""
        start, per_year = self.date(time), self.months_per_year
        year, month = divmod(start.year * per_year + start.month - 1 + months, per_year)
        day = min(start.day, self.days_in(year, month + 1))
        return self._seconds(start._replace(year=year, month=month + 1, day=day))

    def parse(self, text: str) -> int:
        """Read ISO 8601. A time without an offset is UTC."""
        if not (found := _ISO.fullmatch(text.strip())):
            raise UnreadableTime(text)
        # A space stands for the plus sign that a query string has lost.
        offset = int(found["hours"] or 0) * HOUR + int(found["minutes"] or 0) * MINUTE
        time = self.seconds(Date(*(int(found[part] or 0) for part in Date._fields)))
        return time + offset if found["sign"] == "-" else time - offset

    def format(self, time: int) -> str:
        at = self.date(time)
        year = f"{at.year:04}" if 0 <= at.year <= 9999 else f"{at.year:+05}"
        return f"{year}-{at.month:02}-{at.day:02}T{at.hour:02}:{at.minute:02}:{at.second:02}Z"

    def span(self, then: int, now: int) -> Span:
        """Return how long ago something was, in the unit that a person would choose."""
        size, sign = abs(now - then), 1 if now >= then else -1
        if size < HOUR:
            return Span(sign * (size // MINUTE), "minute")
        if size < DAY:
            return Span(sign * (size // HOUR), "hour")
        week, year = self.days_per_week * DAY, self.days_per_year * DAY
        month = year / self.months_per_year
        if size < min(2 * week, month) or (week == DAY and size < month):
            # Looking back, people count nights; looking ahead, whole days.
            return Span(now // DAY - then // DAY if sign > 0 else -round(size / DAY), "day")
        if size < month // week * week:
            return Span(sign * round(size / week), "week", exact=False)
        if (months := round(size / month)) < self.months_per_year:
            return Span(sign * months, "month", exact=False)
        return Span(sign * round(size / year), "year", exact=False)


class Gregorian(Calendar):
    """The proleptic Gregorian calendar, with a year 0 and without the limits of Python's dates."""

    months_per_year, days_per_week, days_per_year = 12, 7, _CYCLE_DAYS / _CYCLE_YEARS

    def days_in(self, year: int, month: int) -> int:
        return monthrange(year % _CYCLE_YEARS + _CYCLE_YEARS, month)[1]

    def weekday(self, time: int) -> int:
        return (time // DAY + _EPOCH - 1) % 7

    def _day_number(self, year: int, month: int, day: int) -> int:
        cycles, year = divmod(year - 1, _CYCLE_YEARS)
        return date(year + 1, month, day).toordinal() + cycles * _CYCLE_DAYS - _EPOCH

    def _day(self, number: int) -> tuple[int, int, int]:
        cycles, ordinal = divmod(number + _EPOCH - 1, _CYCLE_DAYS)
        day = date.fromordinal(ordinal + 1)
        return day.year + cycles * _CYCLE_YEARS, day.month, day.day


@dataclass(frozen=True)
class DayCount(Gregorian):
    """A calendar whose pages show "Day 1", "Day 2" and so on. Months and the API are Gregorian."""

    zero: int  # the number of its first day

    @property
    def opening(self) -> int:
        return self.zero * DAY + MORNING

    def day_of(self, time: int) -> int:
        return time // DAY - self.zero + 1


def require(part: str, value: int, lowest: int, highest: int, within: str = "") -> None:
    if not lowest <= value <= highest:
        raise ImpossibleTime(part, lowest, highest, within)


GREGORIAN = Gregorian()
