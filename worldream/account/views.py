from django import forms
from django.contrib import auth, messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from core.forms import refusals_shown_in
from core.pages import posted, show, user_of
from worldream.account.deletion import close_account, require_consent
from worldream.account.download import personal_data


class ConsentForm(forms.Form):
    password = forms.CharField(
        label=gettext_lazy("Your password"), strip=False, widget=forms.PasswordInput
    )


def account(request: HttpRequest) -> HttpResponse:
    user, form = user_of(request), ConsentForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            require_consent(request, user, form.cleaned_data["password"])
            close_account(user=user)
            auth.logout(request)
            messages.success(request, _("Your account has been deleted."))
            return redirect("login")
    worlds = user.worlds.annotate(members=Count("memberships"))
    return show(request, "core/account.html", {"form": form, "worlds": worlds})


@require_safe
@never_cache
def download(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        personal_data(user_of(request)),
        json_dumps_params={"ensure_ascii": False, "indent": 1},
        headers={"Content-Disposition": 'attachment; filename="worldream-data.json"'},
    )
