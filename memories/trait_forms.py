from collections.abc import Iterable
from dataclasses import asdict
from itertools import chain
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from analysis.text.concepts import concept
from analysis.text.language import language
from core import limits
from core.list_fields import ChipsField
from memories.models.dispositions import QUALITIES
from memories.traits import Trait, Traits
from worlds.access import Visit
from worlds.fields import WorldForm


class StatesField(ChipsField):
    def __init__(self, **options: Any) -> None:
        super().__init__(label=_("Current states"), **options)


def offer_states(field: forms.Field, visit: Visit, *others: Iterable[str]) -> None:
    """Suggest the states that matter to this character, then the usual ones."""
    usual = language(visit.world.language).phrases["states"]
    field.widget.suggestions = [*chain(*others), *usual]


class TraitsForm(WorldForm):
    EFFECTS = {
        "": _("No effect"),
        Trait.BLACKOUT.value: _("Loses some events"),
        Trait.DETAIL_LOSS.value: _("Keeps only the gist"),
        Trait.ENHANCED.value: _("Good moments count for more"),
    }

    memory_quality = forms.ChoiceField(
        label=_("Memory quality"),
        choices=QUALITIES,
        help_text=_("A better memory keeps less important things, and keeps them longer."),
    )
    trauma_filter = forms.BooleanField(
        label=_("Trauma filter"),
        required=False,
        help_text=_("A trauma shows only by its effects, until one of its triggers comes up."),
    )
    selective_memory = ChipsField(
        label=_("Selective memory"),
        help_text=_("These topics are forgotten after three days, unless pinned or a trauma."),
    )
    states = StatesField(help_text=_("They act on the entries that you write from now on."))
    other_state = forms.CharField(label=_("Another state"), max_length=limits.TAG, required=False)
    other_effect = forms.ChoiceField(label=_("Its effect"), choices=EFFECTS, required=False)

    def __init__(self, visit: Visit, traits: Traits, *args: Any) -> None:
        super().__init__(visit, *args, edits=True, initial=asdict(traits))
        self.conditions = traits.memory_conditions
        phrases = language(visit.world.language).phrases
        self.fields["selective_memory"].widget.suggestions = phrases["topics"]
        offer_states(self.fields["states"], visit, traits.memory_conditions)
        listed = {concept(s): s for s in (*phrases["states"], *traits.memory_conditions)}
        self.rows = {f"when-{state}": state for state in listed.values()}
        for name, state in self.rows.items():
            effect = traits.memory_conditions.get(state, "")
            note = {} if effect in self.EFFECTS else {effect: _("%s (not computed)") % effect}
            self.fields[name] = forms.ChoiceField(
                label=_("When %s") % state,
                choices={**self.EFFECTS, **note},
                initial=effect,
                required=False,
            )
        self.order_fields([name for name in self.fields if not name.startswith("other_")])

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if bool(given.get("other_state")) != bool(given.get("other_effect")):
            self.add_error("other_effect", _("Give both the state and its effect."))
        return given

    @property
    def traits(self) -> dict[str, Any]:
        edited = self.changes
        effects = {state: edited.pop(name) for name, state in self.rows.items() if name in edited}
        effects[edited.pop("other_state", "")] = edited.pop("other_effect", "")
        merged = {**self.conditions, **effects}
        conditions = {state: effect for state, effect in merged.items() if effect}
        return edited | {"memory_conditions": conditions}
