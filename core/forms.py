import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.forms.renderers import TemplatesSetting

from core import limits
from core.errors import Conflict, Invalid
from core.models import User


class Renderer(TemplatesSetting):
    form_template_name = "core/form.html"
    field_template_name = "core/field.html"


@contextmanager
def refusals_shown_in(form: forms.BaseForm) -> Iterator[None]:
    """Show a service's refusal beside the field that it names, keeping what was typed."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        for path, texts in (refusal.fields or {"": [refusal.detail]}).items():
            name = path.rpartition(".")[2]
            shown = name in form.fields and not form[name].is_hidden
            form.add_error(name if shown else None, forms.ValidationError(texts))


class TextField(forms.CharField):
    """A field for several lines of text, which normalises the browser's line ends."""

    def __init__(self, *, rows: int = 3, mentions: bool = False, **options: Any) -> None:
        attrs = {"rows": rows, "data-mentions": mentions}
        super().__init__(**{"max_length": limits.NOTE, **options}, widget=forms.Textarea(attrs))

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.to_python(initial), data)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {}  # With `maxlength`, a browser would silently cut a long paste.


class WordsField(forms.CharField):
    """A list, typed with commas between its items."""

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return ", ".join(f'"{word}"' if re.search("[,，、]", word) else word for word in value)

    def clean(self, value: Any) -> list[str]:
        found = re.findall(r'\s*"([^"]+)"\s*(?=[,，、]|$)|([^,，、]+)', super().clean(value))
        return [word for quoted, bare in found if (word := (quoted or bare).strip())]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class PercentField(forms.IntegerField):
    """A share from 0 to 1, typed as a whole per cent."""

    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, max_value=100, **options)

    def prepare_value(self, value: Any) -> Any:
        return round(100 * value) if isinstance(value, float) else value

    def clean(self, value: Any) -> float | None:
        return None if (percent := super().clean(value)) is None else percent / 100

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
