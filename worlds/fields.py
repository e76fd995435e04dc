"""These form fields offer a world's nodes and dates, so that nobody has to type a slug."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.stale_forms import EditForm
from worlds import date_formats, dates
from worlds.access import Visit
from worlds.calendar import ImpossibleTime, UnreadableTime
from worlds.models import Node


class StoryTimeField(forms.CharField):
    visit: Visit
    origin: int | None = None  # A step counts from this time, or else from the clock.

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": limits.NAME, **options})

    def enter(self, visit: Visit) -> None:
        hint = _("A date such as %s, or a step such as +3 days.")
        self.visit = visit
        self.help_text = self.help_text or hint % self.example

    @property
    def example(self) -> str:
        return dates.example(self.visit.world.calendar)

    def prepare_value(self, value: Any) -> Any:
        return (
            dates.format_for_input(value, self.visit.world.calendar)
            if isinstance(value, int)
            else value
        )

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)

    def clean(self, value: Any) -> int | None:
        if not (text := super().clean(value)):
            return None
        try:
            origin = self.visit.simulation.present if self.origin is None else self.origin
            return date_formats.read_typed(text, self.visit.world.calendar, origin)
        except ImpossibleTime as error:
            raise forms.ValidationError(dates.explain(error)) from error
        except UnreadableTime as error:
            detail = _("Write it like %s, or like +3 days.") % self.example
            hint = dates.months_hint(self.visit.world.calendar)
            raise forms.ValidationError(detail + hint) from error


class NodeField(forms.ModelChoiceField):
    def __init__(self, *kinds: str, **options: Any) -> None:
        self.kinds = list(kinds)
        options = {"required": False, "empty_label": _("Not set"), **options}
        super().__init__(Node.objects.none(), to_field_name="slug", **options)


class AvatarPicker(forms.CheckboxSelectMultiple):
    template_name = "worlds/avatar_picker.html"


class ShownNodes(forms.MultipleHiddenInput):
    """Posts back the nodes that a page showed as ticked, with an empty value if there were none."""

    def format_value(self, value: Any) -> Any:
        return value or [""]

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return list(filter(None, super().value_from_datadict(data, files, name) or ()))


class NodesField(forms.ModelMultipleChoiceField):
    widget, hidden_widget = AvatarPicker, ShownNodes

    def __init__(self, kinds: Iterable[str] = (Node.Kind.CHARACTER,), **options: Any) -> None:
        self.kinds = list(kinds)
        super().__init__(Node.objects.none(), required=False, to_field_name="slug", **options)

    def clean(self, value: Any) -> Any:
        return list(super().clean(value))


class WorldForm(EditForm):
    """A form whose node and time fields are bound to the world being visited."""

    def __init__(self, visit: Visit, *args: Any, edits: bool = False, **options: Any) -> None:
        super().__init__(*args, **options)
        self.visit, self.edits = visit, edits
        for field in self.fields.values():
            if isinstance(field, StoryTimeField):
                field.enter(visit)
            elif isinstance(field, NodeField | NodesField):
                field.queryset = visit.nodes().filter(kind__in=field.kinds)

    def is_step(self, name: str) -> bool:
        """Say whether a time was typed as a step, such as +3 days, and not as a date."""
        return date_formats.is_step(self[name].data or "")

    def leave_out(self, name: str, node: Node) -> None:
        field = self.fields[name]
        if isinstance(field, forms.ModelChoiceField) and field.queryset is not None:
            field.queryset = field.queryset.exclude(pk=node.pk)
