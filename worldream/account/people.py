"""The administrator's page of accounts. Its links are passed on by hand, so no mail is sent."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core import accounts
from core.models import User
from core.pages import administrators_page, link_to, paged, show, user_of
from worlds.services import members

PER_PAGE = 100


@never_cache
@administrators_page
def people(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request)
    link = link_to(members.invite(by=user_of(request)).path, request)
    advice = _(
        "Send this link to the one you invite. It works once, for a week, and is not shown again."
    )
    return _page(request, link=link, advice=advice)


@require_POST
@administrators_page
def reset_link(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    advice = _("With this link, %s can set a new password. It works once, for a day.") % user
    return _page(request, link=link_to(accounts.password_reset_path(user), request), advice=advice)


@require_POST
@administrators_page
def invitation_withdraw(request: HttpRequest, invitation_id: int) -> HttpResponse:
    members.withdraw_invitation(world=None, invitation_id=invitation_id)
    return redirect("people")


def _page(request: HttpRequest, **shown: Any) -> HttpResponse:
    context = {
        "page": paged(request, User.objects.order_by("username"), PER_PAGE),
        "invitations": members.open_invitations().filter(world=None),
    }
    return show(request, "core/people.html", context | shown)
