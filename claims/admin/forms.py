from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelectMultiple
from django.utils.translation import gettext_lazy as _

from claims.models import Claim
from core import limits
from core.forms import TextField
from memories.models import Remembrance

PICKERS = {"supporting": "supporting_memory_ids", "contradicting": "contradicting_memory_ids"}


class EvidencePicker(AutocompleteSelectMultiple):
    """Offers only the observer's own memories, once there is an observer."""

    claim: Claim | None = None

    def get_url(self) -> str:
        whose = f"?holder={self.claim.observer_id}:{self.claim.simulation_id}" if self.claim else ""
        return super().get_url() + whose


def evidence_field(label: Any) -> forms.ModelMultipleChoiceField:
    widget = EvidencePicker(Claim._meta.get_field("evidence"), admin.site)
    return forms.ModelMultipleChoiceField(
        Remembrance.objects.none(), label=label, required=False, widget=widget
    )


class ClaimAdminForm(forms.ModelForm):
    statement = TextField(label=_("Statement"), rows=2, max_length=limits.STATEMENT)
    normalized_statement = forms.CharField(
        label=_("Normal form"),
        required=False,
        widget=forms.TextInput({"size": 70}),
        help_text=_(
            "Claims with the same normal form are one. Left as it is, it follows the statement."
        ),
    )
    confidence = forms.FloatField(
        label=_("Confidence"),
        required=False,
        help_text=_("From 0 to 1. Left empty, it goes by the stance."),
    )
    supporting = evidence_field(_("Evidence for"))
    contradicting = evidence_field(_("Evidence against"))
    seen_version = forms.IntegerField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        cited = list(self.instance.citations.all()) if self.instance.version else []
        for side in PICKERS.keys() & self.fields.keys():
            self.fields[side].widget.claim = self.instance if self.instance.version else None
        self.initial["seen_version"] = self.instance.version
        self.initial["supporting"] = [c.remembrance_id for c in cited if c.supports]
        self.initial["contradicting"] = [c.remembrance_id for c in cited if not c.supports]

    def _post_clean(self) -> None:
        """Skip model validation, because the service checks the invariants and saves."""
