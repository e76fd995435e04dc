from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core import limits
from core.stale_forms import EditForm
from stories.models import Awareness
from worlds.access import Visit
from worlds.fields import NodesField, WorldForm
from worlds.slider import turning_points


class SecretForm(EditForm):
    text = forms.CharField(
        label=_("The secret, in one sentence"),
        help_text=_("Use names, as in “Oda stole the ruby from the duke”."),
        max_length=limits.STATEMENT,
    )


class AwarenessForm(WorldForm):
    characters = NodesField(label=_("Who"))
    reader = forms.BooleanField(label=_("The reader"), required=False)
    standing = forms.ChoiceField(label=_("Standing"), choices=Awareness, required=False)
    turn = forms.IntegerField(label=_("From when"))

    def __init__(self, visit: Visit, *args: Any, **options: Any) -> None:
        super().__init__(visit, *args, **options)
        self.fields["turn"].widget = forms.Select(choices=turning_points(visit))

    def clean(self) -> None:
        if not (self.cleaned_data.get("characters") or self.cleaned_data.get("reader")):
            self.add_error("characters", _("Choose a character, or the reader."))
