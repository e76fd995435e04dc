"""Story time is a count of seconds, read and written through a world's calendar.

Zero is the start of 1970 in the Gregorian calendar, so a real clock is plain Unix time.
"""

import re
from calendar import monthrange
from datetime import date
from typing import NamedTuple

from core.text.phrases import Span

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

LARGEST_YEAR = 999_999_999  # leaves room in 64 bits for any sum or difference

_CYCLE_YEARS, _CYCLE_DAYS = 400, 146_097  # after which the Gregorian calendar repeats itself
_EPOCH = date(1970, 1, 1).toordinal()
_ISO = re.compile(
    r"(?P<year>[+-]?\d{4,12})-(?P<month>\d\d)-(?P<day>\d\d)"
    r"(?:[T ](?P<hour>\d\d):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d{1,12})?)?"
    r" ?(?:Z|(?P<sign>[-+ ])(?P<hours>[01]\d|2[0-3])(?::?(?P<minutes>[0-5]\d))?)?)?",
    re.ASCII | re.IGNORECASE,
)


class UnreadableTime(ValueError):
    """The text is not written as a time."""


class ImpossibleTime(ValueError):
    """The calendar has no such time. Names the part at fault, and the values that it can have."""

    def __init__(self, part: str, lowest: int, highest: int) -> None:
        super().__init__(f"the {part} must be from {lowest} to {highest}")
        self.part, self.lowest, self.highest = part, lowest, highest


class Date(NamedTuple):
    year: int
    month: int = 1
    day: int = 1
    hour: int = 0
    minute: int = 0
    second: int = 0


class Gregorian:
    """Proleptic, with a year 0, and without the limits of Python's own dates."""

    def seconds(self, moment: Date) -> int:
        _require("year", moment.year, -LARGEST_YEAR, LARGEST_YEAR)
        _require("month", moment.month, 1, 12)
        _require("day", moment.day, 1, self.days_in(moment.year, moment.month))
        _require("hour", moment.hour, 0, 23)
        _require("minute", moment.minute, 0, 59)
        _require("second", moment.second, 0, 59)
        return self._seconds(moment)

    def _seconds(self, moment: Date) -> int:
        cycles, year = divmod(moment.year - 1, _CYCLE_YEARS)
        days = date(year + 1, moment.month, moment.day).toordinal() + cycles * _CYCLE_DAYS - _EPOCH
        return days * DAY + moment.hour * HOUR + moment.minute * MINUTE + moment.second

    def date(self, time: int) -> Date:
        days, rest = divmod(time, DAY)
        cycles, ordinal = divmod(days + _EPOCH - 1, _CYCLE_DAYS)
        day = date.fromordinal(ordinal + 1)
        year = day.year + cycles * _CYCLE_YEARS
        return Date(year, day.month, day.day, rest // HOUR, rest % HOUR // MINUTE, rest % MINUTE)

    def days_in(self, year: int, month: int) -> int:
        return monthrange(year % _CYCLE_YEARS + _CYCLE_YEARS, month)[1]

    def add_months(self, time: int, months: int) -> int:
        """The same day and hour in another month, or that month's last day if it is shorter."""
        start = self.date(time)
        year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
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
        """How long ago something was, in the unit that a person would choose."""
        size, sign = abs(now - then), 1 if now >= then else -1
        if size < HOUR:
            return Span(sign * (size // MINUTE), "minute")
        if size < DAY:
            return Span(sign * (size // HOUR), "hour")
        if size < 2 * WEEK:
            # Looking back, people count nights; looking ahead, whole days.
            return Span(now // DAY - then // DAY if sign > 0 else -round(size / DAY), "day")
        year = _CYCLE_DAYS * DAY / _CYCLE_YEARS
        if size < 4 * WEEK:
            return Span(sign * round(size / WEEK), "week", exact=False)
        if (months := round(size * 12 / year)) < 12:
            return Span(sign * months, "month", exact=False)
        return Span(sign * round(size / year), "year", exact=False)


def _require(part: str, value: int, lowest: int, highest: int) -> None:
    if not lowest <= value <= highest:
        raise ImpossibleTime(part, lowest, highest)


Calendar = Gregorian
GREGORIAN = Gregorian()
