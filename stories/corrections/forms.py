from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.stale_forms import Confirmation
from stories.corrections.kinds import KINDS
from stories.corrections.scenes import witness_shares
from worlds.access import Visit
from worlds.fields import NodeField, NodesField, WorldForm
from worlds.models import Node, Scene


class MergeForm(WorldForm):
    into = NodeField(
        Node.Kind.CHARACTER, label=_("Is the same person as"), required=True, empty_label=""
    )


class ScenesField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj.story}: {obj}"


class SplitForm(forms.Form):
    names = forms.MultipleChoiceField(
        label=_("Names of the new character"), required=False, widget=forms.CheckboxSelectMultiple
    )
    title = forms.CharField(
        label=_("Another name"),
        max_length=limits.NAME,
        required=False,
        help_text=_("Left empty, the new character goes by the first ticked name."),
    )
    scenes = ScenesField(
        Scene.objects.none(),
        label=_("Scenes that are wholly the new character’s"),
        required=False,
    )

    def __init__(self, visit: Visit, character: Node, data: Any) -> None:
        super().__init__(data)
        names = dict.fromkeys([character.title, *character.aliases])
        cast(forms.ChoiceField, self.fields["names"]).choices = [(name, name) for name in names]
        scenes = visit.simulation.scenes.filter(pk__in=character.witnessed_turns.values("scene"))
        cast(ScenesField, self.fields["scenes"]).queryset = scenes.select_related("story")
        if not scenes.exists():
            del self.fields["scenes"]


class KindForm(Confirmation):
    kind = forms.ChoiceField(
        label=_("Turn into"),
        choices=[(kind.value, kind.label) for kind in KINDS],
        initial=Node.Kind.PLACE.value,
        widget=forms.RadioSelect,
    )


class SceneCastForm(WorldForm):
    remove = NodesField(label=_("Who was not there"))
    add = NodesField(label=_("Who was there too"))

    def __init__(self, visit: Visit, scene: Scene, data: Any) -> None:
        """Offer someone who heard only part of the scene in both lists."""
        super().__init__(visit, data)
        if data is None:  # A choice from a stale page is still valid.
            shares = witness_shares(scene)
            throughout = [pk for pk, share in shares.items() if share == 1]
            remove, add = (cast(NodesField, self.fields[name]) for name in ("remove", "add"))
            remove.queryset = visit.nodes().filter(pk__in=shares)
            add.queryset = visit.nodes().filter(kind=Node.Kind.CHARACTER).exclude(pk__in=throughout)
            self.fields = {name: f for name, f in [("remove", remove), ("add", add)] if f.choices}
