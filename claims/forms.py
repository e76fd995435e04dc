from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.utils.translation import gettext_lazy as _

from analysis.text.words import digest
from claims.beliefs import Belief
from claims.models import Claim, Conflict
from claims.models.claims import STANCES
from claims.stances import Stance
from core import limits
from core.forms import PercentField, TextField
from memories.knowledge import Viewpoint, known, load
from memories.models import Remembrance
from memories.recall.search import recall
from worlds.access import Visit
from worlds.fields import NodeField, WorldForm
from worlds.models import Node

SUGGESTIONS = 6
SUBJECTS = [Node.Kind.CHARACTER, Node.Kind.PLACE, Node.Kind.OBJECT, Node.Kind.FACTION]
PREFIX = "cite-"


class ClaimForm(WorldForm):
    """Edits a claim. Evidence is posted as `cite-<memory id>`, set to `for` or `against`."""

    subject = NodeField(*SUBJECTS, label=_("About"), required=True)
    category = forms.ChoiceField(
        label=_("Category"), choices=Claim.Category, initial=Claim.Category.OTHER
    )
    statement = TextField(label=_("Statement"), rows=2, mentions=True, max_length=limits.STATEMENT)
    stance = forms.ChoiceField(label=_("Stance"), choices=STANCES, initial=Stance.BELIEVES.value)
    confidence = PercentField(
        label=_("How firmly, in per cent"),
        required=False,
        help_text=_("Left empty, it goes by the stance."),
    )
    version = forms.IntegerField(widget=forms.HiddenInput, required=False)
    shown = forms.CharField(widget=forms.HiddenInput, required=False)  # It digests the evidence.

    def __init__(
        self, visit: Visit, observer: Node, data: Any, belief: Belief | None = None
    ) -> None:
        super().__init__(visit, data, edits=belief is not None)
        self.viewpoint = Viewpoint(observer, visit.simulation)
        self.leave_out("subject", observer)
        self.cited = _cited_in(data) if data else {}
        if belief:
            cited = {c.remembrance.atom_id: c.supports for c in belief.citations}
            self.initial = {name: getattr(belief.claim, name, None) for name in self.fields}
            self.initial["shown"] = digest(sorted(cited.items()))
            self.fields["subject"].disabled = self.fields["version"].required = True
            self.fields["confidence"].required, self.fields["confidence"].help_text = True, ""
            self.cited = self.cited if data else cited

    @property
    def evidence(self) -> dict[str, Any]:
        return {
            "supporting_memory_ids": [pk for pk, supports in self.cited.items() if supports],
            "contradicting_memory_ids": [pk for pk, supports in self.cited.items() if not supports],
        }

    @property
    def changes(self) -> dict[str, Any]:
        edits = {name: value for name, value in super().changes.items() if name != "shown"}
        if self.cleaned_data["shown"] != digest(sorted(self.cited.items())):
            edits |= self.evidence
        return edits | {"version": self.cleaned_data["version"]}

    def candidates(self) -> Sequence[tuple[Remembrance, bool | None]]:
        """Return the cited memories, then those that the character recalls for the statement."""
        rows = known(self.viewpoint).filter(atom__in=self.cited).order_by("pk")
        cited = load(self.viewpoint, rows)
        directory = self.visit.directory
        subject = directory.names.lookup(str(self["subject"].value() or ""))
        statement = str(self["statement"].value() or "")[: limits.STATEMENT]
        present = [subject] if subject else []
        found = recall(
            self.viewpoint, statement, limit=SUGGESTIONS, present=present, directory=directory
        )
        offered = [match.memory for match in found if match.memory.atom_id not in self.cited]
        return [(memory, self.cited.get(memory.atom_id)) for memory in [*cited, *offered]]


def _cited_in(data: Any) -> dict[UUID, bool]:
    cited = {}
    for name, side in data.items():
        if name.startswith(PREFIX) and side in ("for", "against"):
            with suppress(ValueError):
                cited[UUID(name.removeprefix(PREFIX))] = side == "for"
    return cited


class ResolutionForm(forms.Form):
    choice = forms.ChoiceField(
        label=_("Resolution"), choices=Conflict.Choice, widget=forms.RadioSelect
    )
    statement = TextField(
        label=_("If merged, what replaces both"),
        rows=2,
        required=False,
        max_length=limits.STATEMENT,
    )
    stance = forms.ChoiceField(label=_("If merged, its stance"), choices=STANCES, required=False)
