"""Form fields for lists and tables, so that nobody types JSON. They work without scripts too."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from django.utils.translation import gettext_lazy as _

from analysis.text.concepts import concept
from core.input_limits import OverLimit, load_json


class InitialJSONInput(forms.HiddenInput):
    """Carries what the page showed, so that a list which was left alone is not saved."""

    def format_value(self, value: Any) -> str:
        return json.dumps(value or [])

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        with suppress(ValueError, OverLimit):
            if isinstance(shown := load_json(data.get(name, "")), list | dict):
                return shown
        return None


class Chips(forms.Widget):
    """Shows a ticked chip for each item, an unticked one for each suggestion, and a text box."""

    template_name = "core/chips.html"
    use_fieldset = True

    def __init__(self, attrs: dict[str, Any] | None = None, *, at_commas: bool = True) -> None:
        super().__init__(attrs)
        self.at_commas = at_commas
        self.suggestions: Iterable[str] = ()

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        chosen = {concept(item) for item in value or ()}
        offered = {concept(item): item for item in reversed(list(self.suggestions))}
        chips = [(item, True) for item in value or ()]
        chips += [(item, False) for key, item in reversed(offered.items()) if key not in chosen]
        context = super().get_context(name, None, attrs)
        context["widget"] |= {"chips": chips, "at_commas": self.at_commas}
        return context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        typed = data.get(f"{name}-more", "")
        more = re.split("[,，、]", typed) if self.at_commas else [typed]
        items = (item.replace("\r\n", "\n").strip() for item in [*data.getlist(name), *more])
        return list(dict.fromkeys(filter(None, items)))


class ChipsField(forms.Field):
    hidden_widget = InitialJSONInput
    widget: Chips

    def __init__(self, *, at_commas: bool = True, **options: Any) -> None:
        super().__init__(required=False, widget=Chips(at_commas=at_commas), **options)

    def validate(self, value: list[str]) -> None:
        for item in value:
            ProhibitNullCharactersValidator()(item)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return list(initial or ()) != list(data or ())


class Pairs(forms.Widget):
    """Shows a row for each name and value, and an empty one. Without choices, it takes numbers."""

    template_name = "core/pairs.html"
    use_fieldset = True

    def __init__(self, name_label: Any, value_label: Any, choices: Mapping[Any, Any]) -> None:
        super().__init__()
        self.labels = {"name_label": name_label, "value_label": value_label}
        self.choices = {str(value): label for value, label in choices.items()}

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        pairs = [*_as_pairs(value), ("", "")]
        # A value that came through the API is offered too, or saving would change it.
        rows = [
            (key, item, {**self.choices, item: self.choices.get(item, item)}) for key, item in pairs
        ]
        context = super().get_context(name, None, attrs)
        context["widget"] |= {"rows": rows, "is_number": not self.choices, **self.labels}
        return context

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[tuple[str, str]]:
        pairs = zip(data.getlist(f"{name}-name"), data.getlist(f"{name}-value"), strict=False)
        return [(key.strip(), value) for key, value in pairs if key.strip()]


class PairsField(forms.Field):
    hidden_widget = InitialJSONInput

    def __init__(self, widget: Pairs, **options: Any) -> None:
        super().__init__(required=False, widget=widget, **options)

    def clean(self, value: list[tuple[str, str]]) -> dict[str, Any]:
        for text in (text for pair in value for text in pair):
            ProhibitNullCharactersValidator()(text)
        if len(dict(value)) < len(value) or not all(dict(value).values()):
            raise forms.ValidationError(_("Use each name once, and choose a value for it."))
        return {
            key: int(item) if re.fullmatch(r"-?[0-9]{1,2}", item) else item for key, item in value
        }

    def has_changed(self, initial: Any, data: Any) -> bool:
        return _as_pairs(initial) != _as_pairs(data)


def _as_pairs(value: Any) -> list[tuple[str, str]]:
    rows = value.items() if isinstance(value, Mapping) else value or ()
    return [(row[0], str(row[1])) for row in rows if isinstance(row, list | tuple) and row[1:]]
