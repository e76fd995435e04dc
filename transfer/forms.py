from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.forms import WordsField
from core.models import User
from transfer.imports.plan import Plan
from transfer.imports.prose_plan import Stretch
from transfer.imports.renames import final_name, original_names
from transfer.manuscript import Format
from transfer.models import Import
from worlds import access
from worlds.models import Role

TEXTS = [Format.PROSE, Format.PLAY]


class UploadForm(forms.Form):
    file = forms.FileField(label=_("Drop a file here, or choose one"), allow_empty_file=True)


class PreviewForm(forms.Form):
    """Has the settings that fit the file, a field for each name, and two for each scene shown."""

    world = forms.ChoiceField(label=_("Into"), required=False)
    title = forms.CharField(
        label=_("Name of the new world"), required=False, max_length=limits.NAME
    )
    format = forms.ChoiceField(label=_("Read it as"), choices=[(f.value, f.label) for f in TEXTS])
    hidden = forms.BooleanField(label=_("Hidden messages are part of the story"), required=False)
    dates = forms.BooleanField(
        label=_("Its dates are story time, and move the clock"), required=False
    )
    character = forms.CharField(label=_("Who is {{char}}?"), required=False, max_length=limits.NAME)
    passing = forms.BooleanField(
        label=_("Narration such as “Three weeks later” moves the clock"), required=False
    )
    add = WordsField(label=_("Further characters"), help_text=_("With commas between them."))
    narrator = forms.ChoiceField(label=_("Who is “I”?"), required=False)

    def __init__(
        self, source: Import, plan: Plan | None, shown: Sequence[Stretch], data: Any
    ) -> None:
        preview = source.preview
        usual = {"world": source.world, "title": preview["title"], "dates": preview["takes_dates"]}
        # A name that was added has a row in the cast, so the field for more is always empty.
        initial = {
            "hidden": True,
            "passing": True,
            **usual,
            **source.choices,
            "format": source.format,
            "add": [],
        }
        super().__init__(data, initial=initial)
        self.source, self.shown = source, shown
        suggested = {figure["name"]: figure for figure in source.preview["cast"]}
        originals = original_names(source.preview, source.choices)
        self.figures = [suggested.get(name, {"name": name}) for name in originals]
        fits = {
            "world": source.format not in (Format.CHATGPT, Format.CLAUDE, Format.ARCHIVE),
            "title": source.format == Format.ARCHIVE,
            "format": source.format in TEXTS,
            "hidden": source.format == Format.CHAT,
            "dates": source.format == Format.CHAT and source.preview["is_dated"],
            "character": source.format == Format.LOREBOOK,
            "passing": source.preview.get("time_steps"),
            "add": plan,
            "narrator": plan,
        }
        self.fields = {name: field for name, field in self.fields.items() if fits[name]}
        if "world" in self.fields:
            self.fields["world"].choices = [("", _("A new world")), *_worlds(source.user)]  # type: ignore[attr-defined]
        for number, figure in enumerate(self.figures):
            name = final_name(source.choices.get("names", {}), figure["name"])
            attrs = {"list": "names", "aria-label": figure["name"], "placeholder": _("Left out")}
            self.fields[f"name-{number}"] = forms.CharField(
                initial=name, required=False, max_length=limits.NAME, widget=forms.TextInput(attrs)
            )
        if plan:
            self._add_scenes(plan)

    def _add_scenes(self, plan: Plan) -> None:
        people = [(name, name) for name in plan.people]
        self.fields["narrator"].choices = [("", _("Nobody")), *people]  # type: ignore[attr-defined]
        self.initial["narrator"] = plan.narrator
        for stretch in self.shown:
            self.fields[f"present-{stretch.start}"] = forms.MultipleChoiceField(
                choices=people,
                initial=stretch.present,
                required=False,
                show_hidden_initial=True,
                widget=forms.CheckboxSelectMultiple,
            )
            self.fields[f"told-{stretch.start}"] = forms.ChoiceField(
                label=_("They only hear of it, from"),
                choices=[("", _("Nobody")), *people],
                initial=stretch.told_by,
                required=False,
            )

    def settings(self) -> list[forms.BoundField]:
        names = ("world", "title", "format", "hidden", "dates", "passing", "character")
        return [field for field in self if field.name in names]

    def cast(self) -> list[tuple[dict[str, Any], forms.BoundField]]:
        return [(figure, self[f"name-{n}"]) for n, figure in enumerate(self.figures)]

    def scenes(self) -> list[tuple[Stretch, forms.BoundField, forms.BoundField]]:
        return [(s, self[f"present-{s.start}"], self[f"told-{s.start}"]) for s in self.shown]

    @property
    def choices(self) -> dict[str, Any]:
        """Return what the user changed. A scene stays a guess unless changed, confirmed or cut."""
        given, changed = self.cleaned_data, set(self.changed_data)
        chosen = {name: given[name] for name in changed & self.base_fields.keys()}
        if "add" in chosen:
            chosen["add"] = [*self.source.choices.get("add", ()), *chosen["add"]]
        if "title" in chosen:  # The new world's slug follows from its name.
            chosen["world"] = ""
        names = {f["name"]: given[field.name] for f, field in self.cast() if field.name in changed}
        scenes, cut = {}, self.data.get("cut", "")
        for stretch, present, told in self.scenes():
            own = {"present": given[present.name], "told_by": given[told.name]}
            numbers = map(str, range(stretch.start + 1, stretch.start + len(stretch.entries)))
            is_confirmed = self.data.get("confirm") == str(stretch.start)
            if is_confirmed or changed & {present.name, told.name}:
                scenes[str(stretch.start)] = own
            if cut in numbers:
                scenes[cut] = own
        if "format" in chosen:  # The other choices were about the text as it was read before.
            return {name: chosen[name] for name in chosen.keys() & {"format", "world"}}
        return chosen | {"names": names, "scenes": scenes}


def _worlds(user: User) -> list[tuple[str, str]]:
    editing = set(user.memberships.filter(role=Role.EDITOR).values_list("world", flat=True))
    worlds = access.worlds_of(user)
    return [(str(w.pk), w.title) for w in worlds if w.owner_id == user.pk or w.pk in editing]
