from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.forms import TextField
from core.list_fields import ChipsField, Pairs, PairsField
from memories.trait_forms import StatesField, offer_states
from skills import levels
from skills.abilities import Abilities
from skills.models import LONGEST_TRAINING, Skill
from skills.services.practice import MOST_PROGRESS, USUAL_PROGRESS
from skills.triggers import Circumstances, Quantity
from worlds.access import Visit
from worlds.fields import NodeField, StoryTimeField, WorldForm
from worlds.models import Node

TEACHERS = (Node.Kind.CHARACTER, Node.Kind.FACTION, Node.Kind.OBJECT, Node.Kind.PLACE)
LEVELS = {level: f"{level} · {levels.rank(level)}" for level in range(1, levels.TOP + 1)}
SHIFTS = {shift: f"{shift:+}" for shift in range(levels.TOP, -levels.TOP - 1, -1) if shift}


class SkillForm(WorldForm):
    name = forms.CharField(label=_("Name"), max_length=limits.TAG)
    level = forms.TypedChoiceField(
        label=_("Level"),
        choices=[("", _("Still learning")), *LEVELS.items()],
        coerce=int,
        empty_value=None,
        required=False,
    )
    category = forms.ChoiceField(
        label=_("Category"), choices=[("", _("Not set")), *Skill.Category.choices], required=False
    )
    progress = forms.IntegerField(
        label=_("Progress, in per cent"), min_value=0, max_value=levels.FULL - 1, initial=0
    )
    teacher = NodeField(*TEACHERS, label=_("Teacher"))
    next_milestone = forms.CharField(
        label=_("Next milestone"), max_length=limits.STATEMENT, required=False
    )
    blocked_by = forms.CharField(
        label=_("Blocked by"),
        max_length=limits.STATEMENT,
        required=False,
        help_text=_("While this is filled in, it cannot be trained."),
    )
    started = StoryTimeField(label=_("Started"), required=False)
    learned_from = NodeField(*TEACHERS, label=_("Learned from"))
    learned_at = NodeField(*reversed(TEACHERS), label=_("Learned at"))
    training_years = forms.FloatField(
        label=_("Years of training"), min_value=0, max_value=LONGEST_TRAINING, required=False
    )
    last_used = StoryTimeField(label=_("Last used"), required=False, help_text="")
    subskills = PairsField(Pairs(_("Subskill"), _("Level"), LEVELS), label=_("Subskills"))
    modifiers = PairsField(
        Pairs(_("State, such as injured"), _("Shift"), SHIFTS), label=_("Modifiers")
    )
    cues = ChipsField(
        label=_("Words that show it in use"),
        help_text=_("Besides its name. An entry with one of these updates its last use."),
    )

    def clean_modifiers(self) -> dict[str, int]:
        if not SHIFTS.keys() | {0} >= set(self.cleaned_data["modifiers"].values()):
            raise forms.ValidationError(_("Choose a shift from the list."))
        return dict(self.cleaned_data["modifiers"])


class TrainingForm(WorldForm):
    progress = forms.IntegerField(
        label=_("Progress"), min_value=0, max_value=MOST_PROGRESS, initial=USUAL_PROGRESS
    )
    teacher = NodeField(*TEACHERS, label=_("With"))
    experience_gained = TextField(
        label=_("What was learned"), required=False, rows=2, mentions=True
    )


class UseForm(forms.Form):
    note = TextField(label=_("What happened"), required=False, rows=2, mentions=True)


class ConditionForm(WorldForm):
    name = forms.CharField(label=_("Name"), max_length=limits.TAG)
    trigger = forms.CharField(
        label=_("Trigger"),
        max_length=limits.STATEMENT,
        help_text=_("Such as “darkness”, “height > 10m” or “injured and not drunk”."),
    )
    effect = forms.CharField(
        label=_("Effect"),
        max_length=limits.STATEMENT,
        help_text=_("Such as “-4 Climbing, -2 Focus”. Other text is kept as a note."),
    )


class CircumstancesForm(WorldForm):
    """Offers a checkbox for each state and a text box for each fact that a trigger names."""

    states = StatesField()

    def __init__(self, visit: Visit, abilities: Abilities, *args: Any, **options: Any) -> None:
        super().__init__(visit, *args, **options)
        offer_states(self.fields["states"], visit, abilities.states)
        self.fields["states"].label = _("States")
        for clause in abilities.facts:
            unit = clause.value.unit if isinstance(clause.value, Quantity) else ""
            self.fields[f"fact-{clause.name}"] = forms.CharField(
                label=f"{clause.name.capitalize()} ({unit})".removesuffix(" ()"),
                max_length=limits.TAG,
                required=False,
            )

    @property
    def circumstances(self) -> Circumstances:
        given = self.cleaned_data if self.is_valid() else self.initial
        facts = {n.removeprefix("fact-"): v for n, v in given.items() if n != "states" and v}
        return Circumstances(given["states"], facts)
