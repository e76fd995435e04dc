"""Views for accepting or taking back the time that a chat let pass."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.pages import show
from memories.aging_preview import AgingPreview
from memories.services import aging_runs
from memories.views.time_skips import is_confirmed, summary
from stories import waiting_time
from worlds import time_steps
from worlds.access import Visit
from worlds.models import Role
from worlds.pages import go_back, in_world, return_url


@in_world(Role.EDITOR)
def accept(request: HttpRequest, visit: Visit) -> HttpResponse:
    simulation, home = visit.simulation, visit.url("world")
    is_waiting = time_steps.aging_limit(simulation) is not None
    preview = AgingPreview(visit, simulation.present) if is_waiting else None
    if preview and is_confirmed(request, preview):
        messages.success(request, summary(aging_runs.accept_steps(simulation=simulation)))
        return go_back(request, home)
    context = {"outlook": preview, "back": return_url(request, home)}
    return show(request, "stories/accept_time.html", context)


@require_POST
@in_world(Role.EDITOR)
def take_back(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    entries = visit.simulation.turns.filter(pk=entry_id)
    if time_steps.waiting(entries).exists():
        waiting_time.take_back(simulation=visit.simulation, entries=entries)
        messages.success(request, _("The time was taken back. The line stays."))
    else:
        messages.warning(request, _("This line’s time is no longer waiting."))
    return go_back(request, visit.url("world"))
