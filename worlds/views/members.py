from functools import partial

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import link_to, posted, show, user_of
from core.views import sign_up
from worlds import access
from worlds.access import Visit
from worlds.forms import MemberForm
from worlds.models import Role
from worlds.pages import in_world
from worlds.services import members


@never_cache
@in_world(Role.OWNER)
def member_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    form, invited = MemberForm(visit, posted(request)), None
    if form.is_valid():
        with refusals_shown_in(form):
            part = form.cleaned_data | {"world": visit.world, "simulation": visit.simulation}
            if username := part.pop("username"):
                members.set_member(username=username, **part)
                return redirect(visit.url("members"))
            invited, form = members.invite(by=visit.user, **part), MemberForm(visit)
    context = {
        "form": form,
        "invited": invited,
        "link": invited and link_to(invited.path, request),
        "members": visit.world.memberships.select_related("user", "character", "simulation"),
        "invitations": members.open_invitations().filter(world=visit.world),
    }
    return show(request, "worlds/members.html", context, partials=("members",))


@require_POST
@in_world(Role.OWNER)
def member_remove(request: HttpRequest, visit: Visit, member_id: int) -> HttpResponse:
    if (member := visit.world.memberships.filter(pk=member_id).first()) is None:
        raise NotFound
    members.remove_member(membership=member)
    return redirect(visit.url("members"))


@require_POST
@in_world(Role.OWNER)
def invitation_withdraw(request: HttpRequest, visit: Visit, invitation_id: int) -> HttpResponse:
    members.withdraw_invitation(world=visit.world, invitation_id=invitation_id)
    return redirect(visit.url("members"))


@login_not_required
@never_cache
def join(request: HttpRequest, key: str) -> HttpResponse:
    invitation = members.find_invitation(key)
    user, world, context = user_of(request), invitation.world, {"invitation": invitation}
    if not request.user.is_authenticated and invitation.makes_account:
        create = partial(members.sign_up_by_invitation, invitation=invitation)
        return sign_up(request, create, "worlds/join.html", context)
    if request.user.is_authenticated and world and request.method == "POST":
        members.accept_invitation(invitation=invitation, user=user)
        messages.success(request, _("Welcome to %s.") % world)
        return redirect(access.visit(user, world).simulation)
    is_demotion = request.user.is_authenticated and members.would_demote(invitation, user)
    return show(request, "worlds/join.html", {**context, "is_demotion": is_demotion})
