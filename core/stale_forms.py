"""Keeps a stale page from overwriting or deleting what it never showed.

Each form here carries what its page showed. The view holds a lock while it checks and saves.
"""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Count, Max, Model, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from analysis.text.words import digest

QUOTED_CHARACTERS = 500


class Confirmation(forms.Form):
    """Confirms an action, unless what the page showed has changed since."""

    version = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: Any, *shown: object) -> None:
        self.current = digest(*shown)
        super().__init__(data, initial={"version": self.current}, auto_id=False)

    def clean(self) -> None:
        if self.data.get("version", self.current) != self.current:
            # The page that is sent back is up to date.
            self.data = {**dict(self.data.items()), "version": self.current}
            raise ValidationError(
                _("Nothing was done, because this has changed since you saw it. Look at it again.")
            )


def summarise_rows(rows: QuerySet[Any]) -> dict[str, Any]:
    """Sum up rows that a deletion would take, in values that change when one is added."""
    return rows.aggregate(count=Count("pk"), newest=Max("created_at"))


def summarise_contents(*owners: Model) -> list[Any]:
    """Sum up each owner, and each kind of dated row that belongs to it."""
    kinds = (
        (owner, relation.field)
        for owner in owners
        for relation in owner._meta.related_objects
        if relation.one_to_many and hasattr(relation.related_model, "created_at")
    )
    found = [summarise_rows(f.model._default_manager.filter(**{f.name: o})) for o, f in kinds]
    return [*((owner.pk, str(owner)) for owner in owners), *found]


class EditMixin(forms.BaseForm):
    """Saves only the fields that were edited, and stops at one that was edited elsewhere too.

    The user then sees the other value beside their own, and saving again replaces it.
    """

    edits = True  # It is False for a form that creates something.
    saves_every_field = False  # If True, a change to any field elsewhere is a conflict.
    has_edit_conflict = False

    def __getitem__(self, name: str) -> forms.BoundField:
        bound = super().__getitem__(name)
        if self._knows_what_was_shown and not bound.is_hidden:
            bound.field.show_hidden_initial = True
            # After Back, a browser would put what was typed earlier over the current values.
            bound.field.widget.attrs["autocomplete"] = "off"
        return bound

    @property
    def _knows_what_was_shown(self) -> bool:
        """Return whether the shown values are known. If not, the stored ones are compared."""
        has_shown = any(name.startswith(self.add_initial_prefix("")) for name in self.data)
        return self.edits and (has_shown or not self.is_bound)

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    def full_clean(self) -> None:
        super().full_clean()
        if not (self.is_bound and self._knows_what_was_shown):
            return
        saving = self.fields if self.saves_every_field else self.changed_data
        for field in [self[name] for name in saving if _was_edited_elsewhere(self[name])]:
            notice = _("Changed elsewhere to “%s”. Save again to replace that with yours.")
            self.add_error(field.name, notice % (_display_value(field) or _("nothing")))
            self.data, self.has_edit_conflict = _with_stored_initial(self.data, field), True


class EditForm(EditMixin, forms.Form):
    pass


def _was_edited_elsewhere(bound: forms.BoundField) -> bool:
    """Return whether the stored value differs from both the one shown and the one sent."""
    field, form = bound.field, bound.form
    if not field.show_hidden_initial:
        return False
    widget = field.hidden_widget()
    shown = widget.value_from_datadict(form.data, form.files, bound.html_initial_name)
    stored = bound.initial
    if isinstance(field, forms.CharField) and isinstance(stored, str):
        # A browser changes line ends, and the field drops the spaces at either end.
        stored, shown = (" ".join((text or "").split()) for text in (stored, shown))
    return field.has_changed(stored, shown) and field.has_changed(bound.initial, bound.data)


def _with_stored_initial(data: Any, bound: forms.BoundField) -> Any:
    """Return the posted data as if its page had shown the field's stored value."""
    value = bound.field.hidden_widget().format_value(bound.field.prepare_value(bound.initial))
    data = data.copy()
    data.setlist(bound.html_initial_name, value if isinstance(value, list) else [value or ""])
    return data


def _display_value(bound: forms.BoundField) -> str:
    field, value = bound.field, bound.initial
    if isinstance(field, forms.BooleanField):
        return _("on") if value else _("off")
    if isinstance(field, forms.ChoiceField) and isinstance(value, str):
        value = dict(field.choices).get(value, value)  # type: ignore[arg-type]
    elif not isinstance(field, forms.ModelChoiceField):
        value = field.prepare_value(value)
    return Truncator(_joined(value)).chars(QUOTED_CHARACTERS)


def _joined(value: Any) -> str:
    if isinstance(value, dict):
        value = value.items()
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return "" if value is None else str(value)
    return ", ".join(map(_joined, value))
