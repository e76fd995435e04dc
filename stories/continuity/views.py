"""Views for a story's continuity warnings."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from core.pages import paged, show
from stories.continuity import queue, warnings
from stories.views.entries import find_entry
from worlds.access import Visit
from worlds.models import Node, Role
from worlds.pages import go_back, in_world

PAGE_SIZE = 100


@require_safe
@in_world(kind=Node.Kind.STORY)
def warning_list(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    rows = warnings.open_warnings(visit.simulation).filter(turn__story=story)
    page = paged(request, rows, PAGE_SIZE)
    context = {
        "story": story,
        "page": page,
        "warnings": warnings.described(list(page), visit.directory),
        "waiting": queue.waiting(visit.simulation),
    }
    return show(request, "stories/continuity.html", context, partials=("warnings",))


@require_POST
@in_world(Role.EDITOR)
def resolve(request: HttpRequest, visit: Visit, entry_id: UUID, memory_id: UUID) -> HttpResponse:
    turn, adds = find_entry(visit, entry_id), "add" in request.POST
    warnings.resolve(turn=turn, memory_id=memory_id, add_witness=adds, author=visit.user)
    if adds:
        messages.success(request, _("%s has known it all along now.") % turn.speaker)
    return go_back(request, turn.get_absolute_url())
