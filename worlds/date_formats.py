"""Parses the ways in which people write a date, in any calendar."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from analysis.text.language import CODES, LETTER, language, plain
from worlds.calendar import DAY, HOUR, MINUTE, Calendar, Date, DayCount, UnreadableTime
from worlds.custom_calendar import CustomCalendar

_YEAR = r"(?P<year>[+-]?\d{1,12})"
_CLOCK = (
    r"(?:,? ?(?:t|at |um )?(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r" ?(?P<half>am|pm)?(?: ?uhr)?)?"
)
_NUMERIC = (
    r"(?P<year>[+-]?\d{3,12})[-/](?P<month>\d\d?)[-/](?P<day>\d{1,3})(?!\d)",
    rf"(?P<day>\d{{1,3}})\. ?(?P<month>\d\d?)\. ?{_YEAR}(?!\d)",
    rf"{_YEAR}年(?P<month>\d\d?)月(?P<day>\d{{1,3}})[日号]",
)
_GREGORIAN = (
    rf"(?P<day>\d\d?)(?:\.|st|nd|rd|th)? (?P<month>[^\W\d]+)\.?,? {_YEAR}(?!\d)",
    rf"(?P<month>[^\W\d]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}(?!\d)",
)
_COUNTED = re.compile(rf"(?:day |tag |第)(?P<day>-?\d{{1,11}})(?!\d)天?{_CLOCK}")
_ISO = re.compile(r"[+-]?\d{4,}-|[+-]\d+[-/]")
_STEP = re.compile(r"(?P<amount>[+-] ?\d{1,9}) ?(?P<unit>[^\W\d]+)")


def is_step(text: str) -> bool:
    return _STEP.fullmatch(normalize(text)) is not None


def read_typed(text: str, calendar: Calendar, now: int) -> int:
    """Read a date in any usual spelling, or a step from `now` such as "+3 days"."""
    if step := _STEP.fullmatch(normalize(text)):
        amount = int(step["amount"].replace(" ", ""))
        for names, (seconds, months) in _units(calendar).items():
            if step["unit"] in names.split():
                time = calendar.add_months(now, amount * months) + amount * seconds
                return calendar.seconds(calendar.date(time))  # This checks the range.
    return read_date(text, calendar, now)


def read_date(text: str, calendar: Calendar, now: int | None = None) -> int:
    """Parse a date. A year without an era is in the era of `now`, except in the ISO format."""
    typed = normalize(text)
    if isinstance(calendar, DayCount) and (found := _COUNTED.fullmatch(typed)):
        at = calendar.date((calendar.zero + int(found["day"]) - 1) * DAY)
        return calendar.seconds(Date(*at[:3], *_time_of_day(found)))
    for spelling in _spellings(calendar):
        if found := spelling.fullmatch(typed):
            year, month, day = _parts(found, calendar, None if _ISO.match(typed) else now)
            if year is not None and day is not None:
                return calendar.seconds(Date(year, month, day, *_time_of_day(found)))
    return calendar.parse(text)


def dates_in(
    text: str, calendar: CustomCalendar, now: int | None = None
) -> Iterator[tuple[int | None, int, int | None]]:
    """Yield the year, month and day wherever a text names one of the calendar's months."""
    rest = normalize(text)
    for frame in _named_frames(calendar):
        pattern = re.compile(rf"(?<!{LETTER}){frame}(?!{LETTER})")
        yield from (_parts(found, calendar, now) for found in pattern.finditer(rest))
        rest = pattern.sub(" ", rest)


def normalize(text: str) -> str:
    return " ".join(plain(text).replace("−", "-").split())


def _units(calendar: Calendar) -> dict[str, tuple[int, int]]:
    return {
        "minute minutes min minuten 分钟": (MINUTE, 0),
        "hour hours h stunde stunden 小时": (HOUR, 0),
        "day days d tag tage 天": (DAY, 0),
        "week weeks w woche wochen 周": (calendar.days_per_week * DAY, 0),
        "month months monat monate 个月": (0, 1),
        "year years y jahr jahre 年": (0, calendar.months_per_year),
    }


@lru_cache(maxsize=256)
def _spellings(calendar: Calendar) -> list[re.Pattern[str]]:
    frames: tuple[str, ...] = (*_NUMERIC, *_GREGORIAN)
    if isinstance(calendar, CustomCalendar):
        weekday = f"(?:(?:{_any(calendar.weekdays)}),? )?"
        short_years = _NUMERIC[0].replace("{3,12}", "{1,12}")
        frames = (short_years, *_NUMERIC[1:], *(weekday + f for f in _named_frames(calendar)))
    return [re.compile(frame + _CLOCK) for frame in frames]


def _named_frames(calendar: CustomCalendar) -> list[str]:
    month = f"(?P<month>{_any(month.name for month in calendar.months)})"
    era = f"(?P<era>{_any(era.name for era in calendar.eras)})"
    day, year = r"(?P<day>\d{1,3})(?:\.|st|nd|rd|th)?", rf"(?:,? {_YEAR}(?![\d:])(?: ?{era})?)?"
    return [
        rf"{era}?{_YEAR}年{month}(?:(?P<day>\d{{1,3}})[日号])?",
        rf"{day} (?:of )?{month}{year}",
        rf"{month} ?{day}(?:[日号]|(?=,| -?\d)){year}",
        rf"{month}{year}",
    ]


def _any(names: Iterable[str]) -> str:
    patterns = (re.escape(normalize(name)) for name in names)
    return "|".join(sorted(patterns, key=len, reverse=True)) or "(?!)"


def _parts(
    found: re.Match[str], calendar: Calendar, now: int | None
) -> tuple[int | None, int, int | None]:
    given = found.groupdict()
    year, day = (int(given[part]) if given.get(part) else None for part in ("year", "day"))
    if year is not None and isinstance(calendar, CustomCalendar):
        name = given.get("era")
        if not name and now is not None and year > 0:
            name = normalize(calendar.in_era(calendar.date(now).year)[1])
        if era := next((era for era in calendar.eras if normalize(era.name) == name), None):
            year = calendar.year_of(year, era)
    return year, _month(found["month"], calendar), day


def _month(word: str, calendar: Calendar) -> int:
    if word.isdecimal():
        return int(word)
    if isinstance(calendar, CustomCalendar):
        return [normalize(month.name) for month in calendar.months].index(word) + 1
    for name, number in (month for code in CODES for month in language(code).months.items()):
        if len(word) > 2 and name.startswith(word):
            return number
    raise UnreadableTime(word)


def _time_of_day(found: re.Match[str]) -> tuple[int, int, int]:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    return hour, minute, second
