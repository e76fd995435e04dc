"""Story times as people type and read them on a page."""

import re

from django.utils.dates import MONTHS
from django.utils.translation import get_language, pgettext
from django.utils.translation import gettext as _

from core.text.language import CODES, Language, language, plain
from core.text.phrases import duration, relative
from worlds.calendar import DAY, HOUR, MINUTE, WEEK, Calendar, Date, ImpossibleTime, UnreadableTime

_YEAR = r"(?P<year>[+-]?\d{1,12})"
_CLOCK = (
    r"(?:,? ?(?:t|at |um )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?"
    r" ?(?P<half>am|pm)?(?: ?uhr)?)?"
)
_SPELLINGS = [
    re.compile(day + _CLOCK)
    for day in (
        r"(?P<year>[+-]?\d{3,12})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}(?!\d)",
        rf"(?P<day>\d\d?)(?:\.|st|nd|rd|th)? (?P<month>[^\W\d]+)\.?,? {_YEAR}(?!\d)",
        rf"(?P<month>[^\W\d]+)\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? {_YEAR}(?!\d)",
        rf"{_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)[日号]",
    )
]
_STEP = re.compile(r"(?P<amount>[+-] ?\d{1,9}) ?(?P<unit>[^\W\d]+)")
_UNITS = {
    "minute minutes min minuten 分钟": (MINUTE, 0),
    "hour hours h stunde stunden 小时": (HOUR, 0),
    "day days d tag tage 天": (DAY, 0),
    "week weeks w woche wochen 周": (WEEK, 0),
    "month months monat monate 个月": (0, 1),
    "year years y jahr jahre 年": (0, 12),
}


def read_typed(text: str, calendar: Calendar, now: int) -> int:
    """A date in any usual spelling, or a step from now such as "+3 days"."""
    typed = " ".join(plain(text).replace("−", "-").split())
    if step := _STEP.fullmatch(typed):
        amount = int(step["amount"].replace(" ", ""))
        for names, (seconds, months) in _UNITS.items():
            if step["unit"] in names.split():
                time = calendar.add_months(now, amount * months) + amount * seconds
                return calendar.seconds(calendar.date(time))  # checks the range
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(typed):
            return calendar.seconds(_date(found))
    return calendar.parse(text)


def _date(found: re.Match[str]) -> Date:
    month = int(found["month"]) if found["month"].isdecimal() else _month(found["month"])
    if month is None:
        raise UnreadableTime(found[0])
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if found["half"] and 1 <= hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "pm" else 0)
    return Date(int(found["year"]), month, int(found["day"]), hour, minute, second)


def _month(word: str) -> int | None:
    names = (month for code in CODES for month in language(code).months.items())
    return next((number for name, number in names if len(word) > 2 and name.startswith(word)), None)


def explain(error: ImpossibleTime) -> str:
    parts = {
        "year": _("the year"),
        "month": _("the month"),
        "day": _("in that month, the day"),
        "hour": _("the hour"),
        "minute": _("the minute"),
        "second": _("the second"),
    }
    values = {"part": parts[error.part], "lowest": error.lowest, "highest": error.highest}
    return _("No such time: %(part)s must be from %(lowest)d to %(highest)d.") % values


def written_day(time: int, calendar: Calendar) -> str:
    at = calendar.date(time)
    parts = {"day": at.day, "month": MONTHS[at.month], "year": at.year}
    return pgettext("story date", "%(day)d %(month)s %(year)d") % parts


def written(time: int, calendar: Calendar) -> str:
    at = calendar.date(time)
    return f"{written_day(time, calendar)}, {at.hour:02}:{at.minute:02}"


def typeable(time: int, calendar: Calendar) -> str:
    """A spelling that `read_typed` reads back exactly."""
    return calendar.format(time).removesuffix("Z").removesuffix(":00").replace("T", " ")


def ago(time: int, now: int, calendar: Calendar) -> str:
    return relative(calendar.span(time, now), _interface_language())


def length(seconds: int, calendar: Calendar) -> str:
    return duration(calendar.span(0, seconds), _interface_language())


def _interface_language() -> Language:
    code = (get_language() or "")[:2]
    return language(code if code in CODES else "en")
