from typing import Any

from django import forms
from django.contrib import auth, messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from core import accounts
from core.forms import refusals_shown_in
from core.models import User
from core.pages import administrators_page, link_to, paged, posted, show, user_of
from worldream.account.deletion import close_account, require_consent
from worldream.account.download import personal_data
from worlds.services import members

PER_PAGE = 100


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


@never_cache
@administrators_page
def people(request: HttpRequest) -> HttpResponse:
    """List the accounts. The administrator passes its links on by hand, so no mail is sent."""
    if request.method != "POST":
        return _people_page(request)
    link = link_to(members.invite(by=user_of(request)).path, request)
    advice = _(
        "Send this link to the one you invite. It works once, for a week, and is not shown again."
    )
    return _people_page(request, link=link, advice=advice)


@require_POST
@administrators_page
def reset_link(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    advice = _("With this link, %s can set a new password. It works once, for a day.") % user
    link = link_to(accounts.password_reset_path(user), request)
    return _people_page(request, link=link, advice=advice)


@require_POST
@administrators_page
def invitation_withdraw(request: HttpRequest, invitation_id: int) -> HttpResponse:
    members.withdraw_invitation(world=None, invitation_id=invitation_id)
    return redirect("people")


def _people_page(request: HttpRequest, **shown: Any) -> HttpResponse:
    context = {
        "page": paged(request, User.objects.order_by("username"), PER_PAGE),
        "invitations": members.open_invitations().filter(world=None),
    }
    return show(request, "core/people.html", context | shown)
