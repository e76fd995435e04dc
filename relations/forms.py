from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.forms import PercentField, TextField
from core.stale_forms import Confirmation, EditForm
from relations import labels
from relations.layers import BUDGETS
from relations.models import RESILIENCE_TYPES, Relationship
from relations.vector import Resilience, Scoring
from worlds.access import editors_of


class TranscriptForm(forms.Form):
    transcript = TextField(
        label=_("Transcript"),
        rows=8,
        max_length=limits.PASTE,
        help_text=_("Begin each of your messages with “Me:”, and each reply with “Assistant:”."),
    )
    session_id = forms.CharField(
        label=_("Name"),
        max_length=limits.NAME,
        required=False,
        help_text=_("Saving under a name that is taken replaces that conversation."),
    )


class LayersForm(EditForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for layer, budget in BUDGETS.items():
            label, hint = labels.LAYERS[layer], _("Up to %d tokens.") % budget
            self.fields[layer] = TextField(label=label, required=False, help_text=hint)


class ScoringForm(EditForm):
    saves_every_field = True

    corrections = forms.MultipleChoiceField(
        label=_("A change was asked for in"),
        choices=labels.DIMENSIONS,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    resilience_type = forms.ChoiceField(label=_("In a disagreement"), choices=RESILIENCE_TYPES)

    def __init__(self, scoring: Scoring, data: Any) -> None:
        shown = {name: float(value) for name, value in scoring.signals.items()}
        others = {"corrections": scoring.corrections, "resilience_type": scoring.resilience_type}
        super().__init__(data, initial=shown | others)
        for name, label in labels.DIMENSIONS.items():
            self.fields[name] = PercentField(label=label, required=False)
        self.order_fields(list(labels.DIMENSIONS))

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        is_untested = given.get("resilience_type") == Resilience.UNTESTED
        if is_untested and given.get("resilience") is not None:
            self.add_error("resilience_type", _("Resilience counts only once it has been tested."))
        return given

    @property
    def scoring(self) -> dict[str, Any]:
        given = self.cleaned_data
        # An unchanged figure keeps the decimal places that the form does not show.
        signals = {
            name: given[name] if name in self.changed_data else self.initial[name]
            for name in labels.DIMENSIONS
            if given[name] is not None
        }
        return {"signals": signals, **{n: given[n] for n in ("corrections", "resilience_type")}}


class DeletionForm(Confirmation):
    """Confirms a deletion. It asks about a character's chats, because they are part of a story."""

    def __init__(self, relationship: Relationship, data: Any, *shown: object) -> None:
        super().__init__(data, *shown)
        self.relationship = relationship
        world = relationship.simulation.world if relationship.simulation else None
        if world and editors_of(world).contains(relationship.user):
            label = _("Delete the chat from the story too, so that %s forgets it") % relationship
            field = forms.BooleanField(label=label, required=False, initial=True)
            self.fields["with_chats"] = field

    @property
    def with_chats(self) -> bool:
        return self.relationship.character is None or self.cleaned_data.get("with_chats", False)

    @property
    def about_chats(self) -> str:
        if self.relationship.character is None:
            return str(_("The assistant forgets what was said, also in imported conversations."))
        if "with_chats" in self.fields:
            return ""
        return str(_("What is part of the world's story stays, and the character remembers it."))
