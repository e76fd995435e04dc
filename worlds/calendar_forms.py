from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.forms import WordsField
from core.list_fields import Pairs, PairsField
from core.stale_forms import EditForm
from worlds.models import World

KINDS = {
    "gregorian": _("With our own dates, in any year"),
    "days": _("Without dates: day 1, day 2, and so on"),
    "invented": _("With this world's own months, weeks and eras"),
}


class NumberedNames(PairsField):
    """A field whose rows each hold a name and an optional whole number."""

    def __init__(self, name_label: Any, key: str, number_label: Any, **options: Any) -> None:
        super().__init__(Pairs(name_label, number_label, {}), **options)
        self.key = key

    def clean(self, value: list[tuple[str, str]]) -> Any:
        name, number = forms.CharField(), forms.IntegerField(required=False)
        return [{"name": name.clean(text), self.key: number.clean(its)} for text, its in value]


class CalendarForm(EditForm):
    saves_every_field = True

    kind = forms.ChoiceField(label=_("How is time told?"), widget=forms.RadioSelect, choices=KINDS)
    months = NumberedNames(_("Month"), "days", _("Days"), label=_("Months"))
    weekdays = WordsField(
        label=_("Days of the week"), help_text=_("With commas between. The year 1 opens the week.")
    )
    eras = NumberedNames(
        _("Era"),
        "first_year",
        _("First year"),
        label=_("Eras"),
        help_text=_("Each counts from 1. Leave the earliest without a year, and it counts down."),
    )
    leap_month = forms.CharField(
        label=_("Month with a leap day"), required=False, max_length=limits.NAME
    )
    leap_every = forms.IntegerField(label=_("Every so many years"), required=False)
    today = forms.CharField(
        label=_("The story's present date, in this calendar"),
        required=False,
        max_length=limits.NAME,
        help_text=_("Left empty, it keeps its year, and its month and day by their numbers."),
    )

    def __init__(self, world: World, data: Any) -> None:
        rules, leap = world.calendar_rules, world.calendar_rules.get("leap")
        initial = {"kind": rules.get("kind", "gregorian"), "weekdays": rules.get("weekdays")}
        initial["leap_month"] = leap and rules["months"][leap["month"] - 1]["name"]
        initial["leap_every"] = leap and leap["every"]
        for name, key in [("months", "days"), ("eras", "first_year")]:
            rows = rules.get(name, [])
            initial[name] = [(r["name"], "" if r[key] is None else r[key]) for r in rows]
        super().__init__(data, initial=initial)
        if world.main.now is None:
            del self.fields["today"]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("kind") != "invented":
            return {"kind": given.get("kind")}  # The other fields are hidden, and may be stale.
        month, every = given.pop("leap_month", ""), given.pop("leap_every", None)
        names = [each["name"].casefold() for each in given.get("months", [])]
        given["months"] = [{**each, "days": each["days"] or 0} for each in given.get("months", [])]
        if month.casefold() in names:
            given["leap"] = {"month": names.index(month.casefold()) + 1, "every": every or 0}
        elif month or every:
            self.add_error("leap_month", _("Name one of the months above."))
        return given
