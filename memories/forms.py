from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.forms import PercentField, TextField, WordsField
from memories.constants import Tier
from memories.models import Remembrance
from memories.models.remembrances import CATEGORIES, TIERS
from worlds.access import Visit
from worlds.fields import NodeField, NodesField, StoryTimeField, WorldForm
from worlds.models import EventType, Node

SUBJECT_KINDS = [Node.Kind.CHARACTER, Node.Kind.FACTION, Node.Kind.OBJECT]


class BaseMemoryForm(WorldForm):
    content = TextField(label=_("What is remembered"), mentions=True, max_length=limits.TEXT)
    importance = forms.IntegerField(
        label=_("Importance"),
        min_value=1,
        max_value=10,
        initial=5,
        help_text=_("In an average memory, 3 outlasts three days and 7 lasts for life."),
    )
    emotional_weight = forms.IntegerField(label=_("Emotional weight"), min_value=1, max_value=10)
    place = NodeField(Node.Kind.PLACE, label=_("Place"))
    involved = NodesField(SUBJECT_KINDS, label=_("About"))
    tags = WordsField(label=_("Tags"), help_text=_("With commas between. “trauma” makes it last."))


class NewMemoryForm(BaseMemoryForm):
    emotional_weight = forms.IntegerField(
        label=_("Emotional weight"),
        min_value=1,
        max_value=10,
        required=False,
        help_text=_("Left empty, it equals the importance."),
    )
    tier = forms.ChoiceField(label=_("Tier"), choices=TIERS, initial=Tier.SHORT.value)
    event_type = forms.ChoiceField(
        label=_("How it was learned"), choices=EventType, initial=EventType.EXPERIENCED
    )
    told_by = NodeField(Node.Kind.CHARACTER, label=_("Told by"))
    story_time = StoryTimeField(label=_("When"), required=False)


class EditMemoryForm(BaseMemoryForm):
    add_details = TextField(label=_("Add details"), required=False, rows=2, mentions=True)
    stance = forms.ChoiceField(label=_("Stance"), choices=Remembrance.Stance)
    confidence = PercentField(label=_("How sure, in per cent"))
    salience = PercentField(label=_("How vivid, in per cent"))
    behavioral_relevance = PercentField(label=_("How much it guides them, in per cent"))
    context = TextField(label=_("Why it mattered"), required=False, rows=2)
    category = forms.ChoiceField(label=_("Category"), choices=CATEGORIES)
    triggers = WordsField(label=_("Triggers"), help_text=_("Words or @names that bring it back."))
    effects = TextField(label=_("Effects"), required=False, rows=2)
    override = forms.BooleanField(label=_("Change this long-term memory anyway. This is logged."))

    def __init__(self, visit: Visit, memory: Remembrance, *args: Any) -> None:
        initial = {name: getattr(memory, name, None) for name in self.base_fields}
        initial |= {"content": memory.text, "place": memory.atom.place}
        initial["involved"] = memory.atom.involved.all()
        super().__init__(visit, *args, edits=True, initial=initial)
        unused = [] if memory.is_immutable else ["category", "triggers", "effects", "override"]
        unused += ["context"] if memory.tier == Tier.SHORT else []
        unused += ["place", "involved"] if memory.turn_id else []
        for name in unused:
            del self.fields[name]


class ForgetForm(forms.Form):
    reason = forms.ChoiceField(
        label=_("Why"),
        choices=Remembrance.CHOSEN_REASONS,
        initial=Remembrance.Reason.MANUAL,
        widget=forms.RadioSelect,
    )
    override = forms.BooleanField(label=_("Forget this long-term memory anyway. This is logged."))

    def __init__(self, memory: Remembrance, *args: Any) -> None:
        super().__init__(*args)
        if not memory.is_immutable:
            del self.fields["override"]


class EraseForm(forms.Form):
    with_entry = forms.BooleanField(
        label=_("Delete the story entry as well"),
        required=False,
        help_text=_(
            "If the entry stays, its text stays in the story but never makes a memory again."
        ),
    )
    with_beliefs = forms.BooleanField(
        label=_("Erase the beliefs that have rested on it as well"),
        required=False,
        help_text=_("If they stay, so does anything that they quote from it."),
    )


class HoldersForm(WorldForm):
    holders = NodesField(label=_("Who remembers it?"))


class TimeForm(WorldForm):
    to = StoryTimeField(label=_("Go to"))


class SituationForm(WorldForm):
    situation = TextField(label=_("What is going on?"), required=False, mentions=True)
    place = NodeField(Node.Kind.PLACE, label=_("Where"))
    company = NodesField(label=_("With whom"))
