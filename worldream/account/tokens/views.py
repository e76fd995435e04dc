from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core import limits, tokens
from core.models import User
from core.pages import posted, show, user_of
from worlds.access import worlds_of

LIFETIMES = {"": _("Never"), "1": _("In a day"), "30": _("In 30 days"), "365": _("In a year")}


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is it for?"), max_length=limits.NAME)
    days = forms.ChoiceField(label=_("Expires"), choices=LIFETIMES, required=False)
    read_only = forms.BooleanField(label=_("It can only read"), required=False)

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.fields["world"] = forms.ModelChoiceField(
            worlds_of(user, as_player=True),
            label=_("Opens"),
            empty_label=_("All that you can open"),
            required=False,
        )
        self.order_fields(["name", "world"])

    def issue(self, user: User) -> tokens.Issued:
        given = self.cleaned_data
        return tokens.issue_token(
            user=user,
            name=given["name"],
            read_only=given["read_only"],
            world_id=given["world"] and given["world"].pk,
            expires_at=timezone.now() + timedelta(int(given["days"])) if given["days"] else None,
        )


@never_cache
def token_list(request: HttpRequest) -> HttpResponse:
    user, issued = user_of(request), None
    form = TokenForm(user, posted(request))
    if form.is_valid():
        issued, form = form.issue(user), TokenForm(user)
    titles: dict[Any, str] = dict(worlds_of(user, as_player=True).values_list("pk", "title"))
    listed = [(token, titles.get(token.world_id)) for token in user.tokens.all()]
    context = {"form": form, "issued": issued, "tokens": listed}
    return show(request, "core/tokens.html", context, partials=("tokens",))


@require_POST
def token_revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke_token(user=user_of(request), token_id=token_id)
    messages.success(request, _("The token no longer works."))
    return redirect("tokens")
