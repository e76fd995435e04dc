"""Settles who may open a world's page before the view runs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme

from core.errors import NotFound
from core.pages import user_of
from worlds import access
from worlds.access import Visit
from worlds.models import Node, Role, Simulation
from worlds.slugs import normal_slug

View = Callable[..., HttpResponse]

WORLD = "w/<str:owner>/<str:world>/"


def enter_world(request: HttpRequest, owner: str, world: str) -> Visit:
    user = user_of(request)
    slug, _tilde, simulation = normal_slug(world).partition("~")
    if (found := access.worlds_of(user).filter(owner__username=owner, slug=slug).first()) is None:
        raise NotFound
    visit = access.visit(user, found, simulation or Simulation.MAIN)
    request.visit = visit  # type: ignore[attr-defined]
    return visit


def in_world(role: Role = Role.VIEWER, *, kind: str | None = None) -> Callable[[View], View]:
    """The view gets the visit and, if the address names one, the node. Posting takes an editor."""

    def decorate(view: View) -> View:
        @wraps(view)
        def enter(request: HttpRequest, owner: str, world: str, **path: Any) -> HttpResponse:
            visit = enter_world(request, owner, world)
            visit.require(role)
            if request.method not in ("GET", "HEAD"):
                visit.require(Role.EDITOR)
            nodes = [visit.node(path.pop("slug"), kind)] if "slug" in path else []
            return view(request, visit, *nodes, **path)

        return enter

    return decorate


character_page = in_world(kind=Node.Kind.CHARACTER)
character_editors_page = in_world(Role.EDITOR, kind=Node.Kind.CHARACTER)


def way_back(request: HttpRequest, fallback: str) -> str:
    """The page that a form was opened from, if it is one of ours."""
    target = request.POST.get("next") or request.GET.get("next") or ""
    is_ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
    return target if is_ours else fallback


def go_back(request: HttpRequest, fallback: str) -> HttpResponse:
    return redirect(way_back(request, fallback))


def visiting(request: HttpRequest) -> dict[str, Any]:
    """The context processor that gives every template of a world its `visit` and `world`."""
    visit = getattr(request, "visit", None)
    return {"visit": visit, "world": visit.world} if visit else {}
