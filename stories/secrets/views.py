"""Views for the knowledge map, and for resolving a continuity warning."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from core import limits
from core.errors import NotFound
from core.pages import show
from memories.models import MemoryAtom
from stories.secrets import continuity, layout
from stories.secrets.candidates import secrets_in
from stories.secrets.spread import spread_of
from stories.views.entries import find_entry
from worlds.access import Visit
from worlds.models import Role
from worlds.pages import in_world


@require_safe
@in_world()
def secret_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    query = request.GET.get("q", "").strip()[: limits.STATEMENT]
    context = {"query": query, "secrets": secrets_in(visit.directory, visit.moment, query)}
    return show(request, "stories/secrets.html", context)


@require_safe
@in_world()
def secret_map(request: HttpRequest, visit: Visit, memory_id: UUID) -> HttpResponse:
    if (atom := visit.simulation.atoms.filter(MemoryAtom.copies_of([memory_id])).first()) is None:
        raise NotFound
    query = request.GET.get("q", "")[: limits.STATEMENT]
    spread = spread_of(atom, visit.directory, visit.moment, query)
    context = {"spread": spread, "graph": layout.graph_of(spread), **layout.grid_of(spread)}
    return show(request, "stories/secret.html", context | {"query": query})


@require_POST
@in_world(Role.EDITOR)
def resolve(request: HttpRequest, visit: Visit, entry_id: UUID, memory_id: UUID) -> HttpResponse:
    turn, adds = find_entry(visit, entry_id), "add" in request.POST
    continuity.resolve(turn=turn, memory_id=memory_id, add_witness=adds, author=visit.user)
    if adds:
        messages.success(request, _("%s has known it all along now.") % turn.speaker)
    return redirect(turn)
