from django import forms
from django.utils.translation import gettext_lazy as _

from characters.context import DEFAULT_TOKENS
from core import limits
from memories.forms import SituationForm
from memories.trait_forms import StatesField


class ContextForm(SituationForm):
    states = StatesField()
    max_tokens = forms.IntegerField(
        label=_("Token budget"),
        min_value=1,
        max_value=limits.CONTEXT_TOKENS,
        initial=DEFAULT_TOKENS,
    )
