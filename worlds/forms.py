from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.forms import TextField, WordsField
from core.stale_forms import EditForm
from worlds.calendar_forms import KINDS
from worlds.fields import NodeField, WorldForm
from worlds.models import Node, Simulation, World
from worlds.models.members import MEMBERS_ROLES


class WorldSettingsForm(EditForm):
    title = World._meta.get_field("title").formfield()
    description = TextField(label=_("Description"), required=False)
    language = World._meta.get_field("language").formfield()
    forgetting = World._meta.get_field("forgetting").formfield()
    forms_beliefs = World._meta.get_field("forms_beliefs").formfield()
    review_proposals = World._meta.get_field("review_proposals").formfield()
    model_reads = World._meta.get_field("model_reads").formfield()


class NewWorldForm(WorldSettingsForm):
    edits = False
    forms_beliefs = review_proposals = model_reads = None
    clock = Simulation._meta.get_field("clock").formfield(widget=forms.RadioSelect)
    calendar = forms.ChoiceField(
        label=_("How is time told?"),
        choices=KINDS,
        initial="gregorian",
        required=False,
        widget=forms.RadioSelect,
    )


class MemberForm(WorldForm):
    username = forms.CharField(
        label=_("Account name"),
        max_length=150,
        required=False,
        help_text=_("Leave it empty to get an invitation link."),
    )
    role = forms.ChoiceField(label=_("Role"), choices=MEMBERS_ROLES)
    character = NodeField(Node.Kind.CHARACTER, label=_("A player's character"))


class NodeForm(EditForm):
    title = forms.CharField(label=_("Name"), max_length=limits.NAME)
    aliases = WordsField(
        label=_("Also known as"),
        help_text=_("Names that everyone knows, with commas between. Leave secret identities out."),
    )
    subtype = forms.ChoiceField(label=_("Type"), required=False)
    description = TextField(label=_("Description"), required=False, mentions=True)
    is_narrator = Node._meta.get_field("is_narrator").formfield()

    def __init__(self, kind: str, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.edits = bool(self.initial)
        self.fields["title"].widget.attrs["autofocus"] = True
        if subtypes := Node.SUBTYPES.get(kind):
            choices = [("", Node.Kind(kind).label), *((s.value, s.label) for s in subtypes)]
            cast(forms.ChoiceField, self.fields["subtype"]).choices = choices
        else:
            del self.fields["subtype"]
        if kind != Node.Kind.CHARACTER:
            del self.fields["is_narrator"]
        if kind == Node.Kind.STORY:
            del self.fields["aliases"]
            self.fields["title"].label = _("Title")

    def add_confined_field(self, simulation: Simulation) -> None:
        label = _("It exists in the simulation “%s” alone") % simulation.slug
        self.fields["confined"] = forms.BooleanField(label=label, required=False)


class SimulationForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=limits.SLUG)
    clock = Simulation._meta.get_field("clock").formfield()
