"""Checks who may open a world's page before the view runs."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from core.errors import NotFound
from core.pages import user_of
from worlds import access
from worlds.access import Visit
from worlds.clock import moment_at_turn
from worlds.models import Node, Role, Simulation
from worlds.models.simulations import PAGES_WITH_A_PAST
from worlds.moments import Moment
from worlds.services.worlds import lock_world
from worlds.slugs import normal_slug

View = Callable[..., HttpResponse]

WORLD = "w/<str:owner>/<str:world>/"

READ_METHODS = ("GET", "HEAD")
_MOMENT = re.compile(r"(?P<turn>[0-9]{1,9})|t(?P<time>-?[0-9]{1,18})")


def enter_world(request: HttpRequest, owner: str, world: str, *, as_oneself: bool = False) -> Visit:
    """Return the visit for a URL's world, which is written `slug[~simulation][@moment]`."""
    user, (run, _at, when) = user_of(request), normal_slug(world).partition("@")
    slug, _tilde, simulation = run.partition("~")
    visit = access.visit(user, access.world_at(user, owner, slug), simulation or Simulation.MAIN)
    trial = None if as_oneself else request.session.get(view_as_key(visit))
    if trial and visit.is_editor and (character := visit.nodes().filter(slug=trial).first()):
        visit = replace(visit, role=Role.PLAYER, character=character, is_trial=True)
    request.visit = visit  # type: ignore[attr-defined]
    if when and not visit.is_player:  # The past would show what a player's character forgot.
        if not (parts := _MOMENT.fullmatch(when)):
            raise NotFound
        if parts["turn"]:
            moment = moment_at_turn(visit.simulation, int(parts["turn"]))
        else:
            moment = Moment(time=int(parts["time"]))
        visit.simulation.viewed_at = when
        request.visit = visit = replace(visit, moment=moment)  # type: ignore[attr-defined]
    return visit


def view_as_key(visit: Visit) -> str:
    return f"view-as:{visit.simulation.pk}"


def in_world(
    role: Role = Role.VIEWER,
    *,
    kind: str | None = None,
    as_oneself: bool = False,
    is_atomic: bool = True,
    before_lock: Callable[[HttpRequest, Visit], None] = lambda request, visit: None,
) -> Callable[[View], View]:
    """Make a view receive the visit, and the node if the URL names one. A POST needs an editor.

    A page is closed to players unless it names their role. A POST reads and writes under the
    world's lock. A view that calls a model, or works in steps, turns `is_atomic` off.
    """

    def admit(request: HttpRequest, owner: str, world: str) -> Visit:
        visit = enter_world(request, owner, world, as_oneself=as_oneself)
        visit.require(role)
        if request.method not in READ_METHODS:
            visit.require(Role.EDITOR)
        return visit

    def decorate(view: View) -> View:
        def run(request: HttpRequest, visit: Visit, path: dict[str, Any]) -> HttpResponse:
            nodes = [visit.node(path.pop("slug"), kind)] if "slug" in path else []
            if kind == Node.Kind.CHARACTER:
                visit.require_own_character(nodes[0])
            return view(request, visit, *nodes, **path)

        @wraps(view)
        def enter(request: HttpRequest, owner: str, world: str, **path: Any) -> HttpResponse:
            visit = admit(request, owner, world)
            if visit.is_past and request.path.split("/")[4] not in PAGES_WITH_A_PAST:
                return redirect(at_moment(request, ""))
            if request.method in READ_METHODS or not is_atomic:
                return run(request, visit, path)
            before_lock(request, visit)
            with transaction.atomic():
                lock_world(visit.world)
                return run(request, admit(request, owner, world), path)

        return enter

    return decorate


character_page = in_world(kind=Node.Kind.CHARACTER)
players_page = in_world(Role.PLAYER, kind=Node.Kind.CHARACTER)
character_editors_page = in_world(Role.EDITOR, kind=Node.Kind.CHARACTER)
model_page = in_world(Role.EDITOR, kind=Node.Kind.CHARACTER, is_atomic=False)


def at_moment(request: HttpRequest, when: str, address: str = "") -> str:
    """Return the URL of the same page at another moment, or in the present if `when` is empty."""
    parts = (address or request.get_full_path()).split("/")
    parts[3] = re.split("@|%40", parts[3])[0] + (f"@{when}" if when else "")
    return "/".join(parts)


def return_url(request: HttpRequest, fallback: str) -> str:
    """Return the page that a form was opened from if it is on this site, or else the fallback."""
    target = request.POST.get("next") or request.GET.get("next") or ""
    is_ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
    return target if is_ours else fallback


def go_back(request: HttpRequest, fallback: str) -> HttpResponse:
    return redirect(return_url(request, fallback))


def visiting(request: HttpRequest) -> dict[str, Any]:
    """Add `visit` and `world` to the context of every template inside a world."""
    visit = getattr(request, "visit", None)
    return {"visit": visit, "world": visit.world} if visit else {}
