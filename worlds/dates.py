"""Formats story times for pages, and explains why a typed time is refused."""

from datetime import date

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from analysis.text.language import language
from analysis.text.phrases import relative
from core.ui_language import interface_code
from worlds.calendar import HOUR, Calendar, Date, DayCount, ImpossibleTime
from worlds.custom_calendar import CustomCalendar


def explain(error: ImpossibleTime) -> str:
    parts = {
        "year": _("in %s, the year") % error.within if error.within else _("the year"),
        "month": _("in this calendar, the month"),
        "day": _("in %s, the day") % (error.within or _("that month")),
        "hour": _("the hour"),
        "minute": _("the minute"),
        "second": _("the second"),
    }
    values = {"part": parts[error.part], "lowest": error.lowest, "highest": error.highest}
    return _("No such time: %(part)s must be from %(lowest)d to %(highest)d.") % values


def example(calendar: Calendar) -> str:
    time = calendar.seconds(Date(1203, 5, 7, 8)) if calendar.opening is None else calendar.opening
    return format_time(time + 6 * HOUR, calendar)


def months_hint(calendar: Calendar) -> str:
    if not isinstance(calendar, CustomCalendar):
        return ""
    hint = _("This world's months are %s.") % ", ".join(month.name for month in calendar.months)
    eras = _("Its eras are %s.") % ", ".join(era.name for era in calendar.eras)
    return f" {hint} {eras}" if calendar.eras else f" {hint}"


def format_day(time: int, calendar: Calendar) -> str:
    if isinstance(calendar, DayCount):
        return _("Day %d") % calendar.day_of(time)
    at = calendar.date(time)
    year, era = calendar.in_era(at.year) if isinstance(calendar, CustomCalendar) else (at.year, "")
    month_format = pgettext("a month in a date, as a date format", "F")
    month = calendar.month_name(at.month) or date_format(date(2000, at.month, 1), month_format)
    parts = {"day": at.day, "month": month, "year": year, "era": era}
    return (pgettext("story date", "%(day)d %(month)s %(year)d %(era)s") % parts).strip()


def format_time(time: int, calendar: Calendar) -> str:
    at, day = calendar.date(time), format_day(time, calendar)
    if isinstance(calendar, CustomCalendar) and calendar.weekdays:
        day = f"{calendar.weekdays[calendar.weekday(time)]}, {day}"
    return f"{day}, {at.hour:02}:{at.minute:02}"


def format_for_input(time: int, calendar: Calendar) -> str:
    """Format a time so that `read_typed` reads it back exactly."""
    day, _t, clock = calendar.format(time).removesuffix("Z").removesuffix(":00").partition("T")
    if isinstance(calendar, DayCount):
        day = f"Day {calendar.day_of(time)}"
    elif isinstance(calendar, CustomCalendar):
        at = calendar.date(time)
        year, era = calendar.in_era(at.year)
        if era or not calendar.eras:  # A bare year would be read in the current era.
            day = f"{at.day} {calendar.month_name(at.month)} {year} {era}".strip()
    return f"{day} {clock}"


def ago(time: int, now: int, calendar: Calendar) -> str:
    return relative(calendar.span(time, now), language(interface_code()))
