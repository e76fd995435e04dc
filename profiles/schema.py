"""Defines what the two profiles hold, for the API, its OpenAPI schema and the forms."""

import zoneinfo
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from core import limits
from core.api.errors import invalid
from core.api.fields import BoundedDict, BoundedList, Input
from profiles import hours

Content = dict[str, Any]


@cache
def time_zones() -> dict[str, str]:
    """Return each IANA time zone name, keyed by its lower case."""
    names = zoneinfo.available_timezones() - {"localtime", "Factory"}
    return {name.lower(): name for name in sorted(names)}


class Text(serializers.CharField):
    def __init__(self, label: Any = None, **options: Any) -> None:
        super().__init__(**{"label": label, "max_length": limits.STATEMENT, **options})

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):  # DRF would accept a number.
            self.fail("invalid")
        return super().to_internal_value(data)


class OptionalText(Text):
    def __init__(self, label: Any, **options: Any) -> None:
        super().__init__(label, default=None, allow_null=True, allow_blank=True, **options)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or None


class LongText(OptionalText):
    def __init__(self, label: Any, **options: Any) -> None:
        super().__init__(label, max_length=limits.NOTE, **options)


class TimeZone(OptionalText):
    def to_internal_value(self, data: Any) -> str:
        if name := time_zones().get(super().to_internal_value(data).lower().replace(" ", "_")):
            return name
        raise serializers.ValidationError(gettext("Use an IANA name, such as Europe/Berlin."))


class Texts(BoundedList):
    def __init__(self, label: Any, **options: Any) -> None:
        most = limits.WORDS_PER_LIST
        super().__init__(label=label, child=Text(), max_length=most, default=list, **options)


class Sentences(Texts):
    """A list of texts that may hold commas."""


class Hours(BoundedDict):
    def __init__(self, label: Any, **options: Any) -> None:
        child = Text(max_length=limits.NAME, allow_blank=True)
        super().__init__(label=label, child=child, default=dict, **options)

    def to_internal_value(self, data: Any) -> dict[str, str]:
        given, errors = super().to_internal_value(data), {}
        week: dict[str, str] = {}
        named_alone: set[str] = set()
        # A single day outranks a range that holds it.
        for key in sorted(given, key=lambda key: -len(hours.read_days(key) or ())):
            days, times = hours.read_days(key), hours.read_hours(given[key])
            if days is None:
                errors[key] = [gettext("Name a day of the week, such as Monday or Mon-Fri.")]
            elif times is None:
                errors[key] = [gettext("Write it like 9-18, 09:00-18:00 or 9am-6pm.")]
            elif len(days) == 1 and days[0] in named_alone:
                errors[key] = [gettext("This day is named twice.")]
            else:
                week |= dict.fromkeys(days, times)
                named_alone.update(days if len(days) == 1 else ())
        if errors:
            raise serializers.ValidationError(errors)
        return {day: week[day] for day in hours.DAYS if day in week}


class Section(Input):
    """A group of fields. If it is left out, they get their defaults."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **{"required": False, **options})

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation({} if data is serializers.empty else data)


class PreferencesSerializer(Section):
    time_preference = OptionalText(_("Best time of day"))
    communication_style = OptionalText(_("Communication style"))
    location_preference = OptionalText(_("Where you like to work"))
    work_lifestyle = OptionalText(_("Daily rhythm"))


class UserProfileSerializer(Input):
    occupation = OptionalText(_("Occupation"))
    timezone = TimeZone(_("Time zone"))
    language = OptionalText(_("Language"))
    people = Texts(_("Important people"))
    places = Texts(_("Usual places"))
    projects = Texts(_("Personal projects"))
    preferences = PreferencesSerializer(label=_("Preferences"))
    interests = Texts(_("Interests"))
    avoid_topics = Texts(_("Topics to avoid"))
    custom_rules = Sentences(_("Your own rules"))
    recurring_contexts = Sentences(_("Recurring occasions"))


class ProjectSerializer(Input):
    name = Text(_("Project"))
    description = LongText(_("Description"))
    status = OptionalText(_("Status"))
    key_milestones = Sentences(_("Milestones"))


class Projects(BoundedList):
    def __init__(self, label: Any) -> None:
        child = ProjectSerializer()
        super().__init__(label=label, child=child, max_length=limits.WORDS_PER_LIST, default=list)


class WorkHabitsSerializer(Section):
    available_hours = Hours(_("Available hours"))
    deep_work_blocks = Sentences(_("Times for deep work"))
    meeting_preference = OptionalText(_("Meeting preference"))
    notification_channel = OptionalText(_("Preferred channel"))


class WorkProfileSerializer(Input):
    expertise = Texts(_("Expertise"))
    preferred_tools = Texts(_("Preferred tools"))
    current_projects = Projects(_("Current projects"))
    work_habits = WorkHabitsSerializer(label=_("Work habits"))
    team_members = Texts(_("Team members"))
    team_context = LongText(_("About the team"))


SCHEMAS: dict[str, type[Input]] = {"user": UserProfileSerializer, "work": WorkProfileSerializer}


def checked(kind: str, content: Any) -> Content:
    """Validate a profile, and return it in its stored form with every default filled in."""
    schema = SCHEMAS[kind](data=content)
    try:
        schema.is_valid(raise_exception=True)
    except serializers.ValidationError as error:
        raise invalid(error) from error
    return dict(schema.validated_data)


def leaves(kind: str) -> Iterator[tuple[str, str, serializers.Field]]:
    """Yield the section (or ""), the name and the field of each field that is no section."""
    for name, field in SCHEMAS[kind]().fields.items():
        if isinstance(field, Section):
            yield from ((name, inner, leaf) for inner, leaf in field.fields.items())
        else:
            yield "", name, field


def flattened(kind: str, stored: Content | None) -> Content:
    """Return a profile's values without their sections. A missing profile has its defaults."""
    content = stored or checked(kind, {})
    return {name: content.get(section, content)[name] for section, name, _field in leaves(kind)}


def nested(kind: str, flat: Mapping[str, Any]) -> Content:
    content: Content = {}
    for section, name, _field in leaves(kind):
        (content.setdefault(section, {}) if section else content)[name] = flat[name]
    return content
