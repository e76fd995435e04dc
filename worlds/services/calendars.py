from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from analysis.text.sentences import one_line
from core.errors import Invalid
from worlds import date_formats, dates, signals
from worlds.calendar import DAY, LARGEST_YEAR, Calendar, Date, ImpossibleTime, UnreadableTime
from worlds.custom_calendar import KINDS, CustomCalendar, calendar_of
from worlds.models import World
from worlds.services.worlds import lock_world

MOST_NAMES = 99
LONGEST_NAME = 40
LONGEST_MONTH = 998
LONGEST_YEAR = 10_000  # days, so that any two times are less than 64 bits apart


@transaction.atomic
def set_calendar(*, world: World, kind: str = "invented", today: str = "", **parts: Any) -> World:
    """Replace the calendar, keeping past events as far apart. `today` is the new present date.

    The parts of an invented calendar are `months`, `weekdays`, `eras` and `leap`.
    """
    lock_world(world)
    world.refresh_from_db(fields=["calendar_rules"])
    if kind not in KINDS:
        raise Invalid(_("Use one of: %s.") % ", ".join(KINDS), field="kind")
    if kind != "invented" and (given := [name for name, part in parts.items() if part]):
        raise Invalid(_("Only an invented calendar has this."), field=given[0])
    rules: dict[str, Any] = {}
    if kind == "days":
        first = world.main.turns.values_list("story_time", flat=True).first()
        rules = {"kind": kind, "zero": (world.main.present if first is None else first) // DAY}
    elif kind == "invented":
        rules = {"kind": kind, "zero": 0, **_validate_parts(**parts)}
        rules["zero"] = _zero(world, calendar_of(rules), today)
    world.calendar_rules = rules
    world.save(update_fields=["calendar_rules"])
    signals.calendar_changed.send(World, world=world)
    return world


def _zero(world: World, new: Calendar, today: str) -> int:
    """Return the offset in days that keeps the present date, as far as the new calendar allows."""
    if (now := world.main.now) is None:
        now = world.simulations.aggregate(last=Max("events__story_time"))["last"]
    if now is None:
        if today:
            detail = _("The story has not begun. Its first entry sets the date.")
            raise Invalid(detail, field="today")
        return world.calendar.zero if isinstance(world.calendar, CustomCalendar) else 0
    was = world.calendar.date(now)
    month = min(was.month, new.months_per_year)
    try:
        nearest = Date(was.year, month, min(was.day, new.days_in(was.year, month)))
        then = date_formats.read_date(today, new) if today else new.seconds(nearest)
    except ImpossibleTime as error:
        raise Invalid(dates.explain(error), field="today") from error
    except UnreadableTime as error:
        detail = _("Write it like %s.") % dates.example(new)
        raise Invalid(detail + dates.months_hint(new), field="today") from error
    return int(then // DAY - now // DAY)


def _validate_parts(
    months: Sequence[dict[str, Any]] = (),
    weekdays: Sequence[str] = (),
    eras: Sequence[dict[str, Any]] = (),
    leap: dict[str, int] | None = None,
) -> dict[str, Any]:
    lengths = [month["days"] for month in months]
    if not lengths or not all(1 <= days <= LONGEST_MONTH for days in lengths):
        raise Invalid(_("Give months, each of 1 to %d days.") % LONGEST_MONTH, field="months")
    if sum(lengths) > LONGEST_YEAR:
        raise Invalid(_("A year has at most %d days.") % LONGEST_YEAR, field="months")
    if leap and not (1 <= leap["month"] <= len(months) and 2 <= leap["every"] <= LONGEST_YEAR):
        detail = _("A leap day belongs to one of the months, every 2 to %d years.") % LONGEST_YEAR
        raise Invalid(detail, field="leap")
    month_names = _names((month["name"] for month in months), "months")
    return {
        "months": [{"name": n, "days": days} for n, days in zip(month_names, lengths, strict=True)],
        "weekdays": _names(weekdays, "weekdays"),
        "eras": _eras(eras),
        "leap": {"month": leap["month"], "every": leap["every"]} if leap else None,
    }


def _eras(given: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    names, starts = _names((e["name"] for e in given), "eras"), [e.get("first_year") for e in given]
    is_apart = len(set(starts)) == len(starts) and starts != [None]
    if not is_apart or any(abs(year or 0) > LARGEST_YEAR for year in starts):
        detail = _(
            "Give each era a first year of its own. Only the earliest of several needs none."
        )
        raise Invalid(detail, field="eras")
    in_order = sorted(zip(starts, names, strict=True), key=lambda e: (e[0] is not None, e[0]))
    return [{"name": name, "first_year": first} for first, name in in_order]


def _names(given: Iterable[str], field: str) -> list[str]:
    names = list(map(one_line, given))
    is_distinct = len(set(map(date_formats.normalize, names))) == len(names) <= MOST_NAMES
    if not (is_distinct and all(n[:1].isalpha() and len(n) <= LONGEST_NAME for n in names)):
        detail = _(
            "Give at most %(count)d different names, "
            "each beginning with a letter and at most %(length)d characters long."
        )
        raise Invalid(detail % {"count": MOST_NAMES, "length": LONGEST_NAME}, field=field)
    return names
