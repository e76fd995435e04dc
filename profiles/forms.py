"""Builds the profile forms from the schema, which alone decides what is valid."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from core.errors import Invalid
from core.forms import TextField
from core.list_fields import ChipsField
from core.models import User
from profiles import schema, services, task_context
from profiles.models import tag_of
from profiles.schema import Content
from profiles.widgets import ProjectRows, Week

TABS = {
    "user": {
        _("Basics"): ["occupation", "timezone", "language"],
        _("Life"): ["people", "places", "projects", "interests", "recurring_contexts"],
        _("Preferences"): list(schema.PreferencesSerializer().fields),
        _("Rules"): ["avoid_topics", "custom_rules"],
    },
    "work": {
        _("Skills"): ["expertise", "preferred_tools"],
        _("Projects"): ["current_projects"],
        _("Habits"): list(schema.WorkHabitsSerializer().fields),
        _("Team"): ["team_members", "team_context"],
    },
}
EXAMPLES = {
    "language": _("Such as English, de or 中文."),
    "time_preference": _("Such as “sharpest before noon”."),
    "communication_style": _("Such as “short and to the point”."),
    "recurring_contexts": _("Such as “choir on Tuesdays”."),
    "custom_rules": _("The assistant is told that these outrank all other guidance."),
    "available_hours": _("Such as 9-18, 9am-6pm, 9-12 and 13-17, or 22-6 for a night shift."),
    "deep_work_blocks": _("Such as “9-11 on weekdays”."),
}
SHORT_TAG = 12


class ProfileForm(forms.Form):
    """Saves only what was edited here, and stops at a field that was edited elsewhere too."""

    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, user: User, kind: str, data: Any) -> None:
        self.user, self.kind = user, kind
        self.exists, shown = self._stored()
        own = None if data is None else data.copy()  # Saving may write to it.
        super().__init__(own, initial=shown | {"seen": _tags(shown, self.exists)})
        for _section, name, field in schema.leaves(kind):
            self.fields[name] = _form_field(
                field, label=field.label, help_text=EXAMPLES.get(name, "")
            )

    def tabs(self) -> Iterator[dict[str, Any]]:
        for label, names in TABS[self.kind].items():
            has_errors = any(name in self.errors for name in names)
            yield {"label": label, "fields": [self[n] for n in names], "has_errors": has_errors}

    def clean(self) -> Content:
        if not self.errors:
            try:
                content = schema.checked(self.kind, schema.nested(self.kind, self.cleaned_data))
                self.cleaned_data |= schema.flattened(self.kind, content)
            except Invalid as refusal:
                for path, texts in refusal.fields.items():
                    self._add_error_at(path.split("."), " ".join(texts))
        return self.cleaned_data

    @transaction.atomic
    def save(self) -> bool:
        self.user.lock()
        exists, theirs = self._stored()
        pairs = (tag.rpartition(":")[::2] for tag in self.cleaned_data["seen"].split())
        seen = defaultdict(str, pairs)
        if seen["exists"] == "True" and not exists:
            self.add_error(None, gettext("It was deleted elsewhere. Save again to make it anew."))
            self.data["seen"] = _tags(theirs, exists)  # type: ignore[index]
            return False
        mine = {n: self.cleaned_data[n] for n in theirs if _tag(self.cleaned_data[n]) != seen[n]}
        conflicts = [n for n in mine if _tag(theirs[n]) != seen[n] and theirs[n] != mine[n]]
        for name, lines in task_context.readable({name: theirs[name] for name in conflicts}):
            notice = gettext("Changed elsewhere to “%s”. Save again to replace that with yours.")
            self.add_error(name, notice % ("; ".join(lines) or gettext("nothing")))
            tags = f"{self.data.get('seen', '')} {name}:{_tag(theirs[name])}"
            self.data["seen"] = tags  # type: ignore[index]
        if not conflicts:
            content = schema.nested(self.kind, theirs | mine)
            services.save_profile(user=self.user, kind=self.kind, content=content)
        return not conflicts

    def _stored(self) -> tuple[bool, Content]:
        content = services.profiles_of(self.user)[self.kind]
        return bool(content), schema.flattened(self.kind, content)

    def _add_error_at(self, path: list[str], text: str) -> None:
        name = next(part for part in path if part in self.fields)
        inner = path[path.index(name) + 1 :]
        where = [str(int(part) + 1) if part.isdecimal() else part.title() for part in inner]
        self.add_error(name, f"{' · '.join(where)}: {text}" if where else text)


def _tag(value: Any) -> str:
    return tag_of(value)[:SHORT_TAG]


def _tags(shown: Content, exists: bool) -> str:
    return " ".join([f"exists:{exists}", *(f"{name}:{_tag(v)}" for name, v in shown.items())])


def _form_field(field: serializers.Field, **options: Any) -> forms.Field:
    match field:
        case schema.TimeZone():
            return forms.CharField(widget=_zone_picker(), required=False, **options)
        case schema.LongText():
            return TextField(required=False, **options)
        case schema.Texts():
            return ChipsField(at_commas=not isinstance(field, schema.Sentences), **options)
        case schema.Hours():
            return forms.Field(widget=Week, required=False, **options)
        case schema.Projects():
            return forms.Field(widget=ProjectRows, required=False, **options)
    return forms.CharField(required=False, **options)


def _zone_picker() -> forms.Select:
    regions = defaultdict(list)
    for zone in schema.time_zones().values():
        region, _slash, city = zone.partition("/")
        regions[region if city else gettext("Other")].append((zone, zone.replace("_", " ")))
    choices: list[Any] = [("", gettext("Not set")), *regions.items()]
    return forms.Select({"data-time-zones": gettext("Use this device’s: %s")}, choices)
