"""Letting time pass, always after a look at what it will do."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.pages import posted, show
from memories.aging import Fate
from memories.forms import TimeForm
from memories.models import Transition
from memories.services import processing
from memories.services.processing import Report
from worlds import dates
from worlds.access import Visit
from worlds.clock import require_story_clock
from worlds.models import Node, Role
from worlds.pages import character_editors_page, go_back, in_world, way_back


@character_editors_page
def process(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    simulation = visit.simulation
    form, until = _chosen_time(request, visit, default=simulation.present)
    if request.method == "POST" and until is not None:
        report = processing.process_memories(
            character=character, simulation=simulation, until=until, force=True
        )
        messages.success(request, _summary(report))
        return redirect(visit.url("memories", character.slug))
    context = {"character": character, "tab": "memories", **_preview(visit, form, until, character)}
    return show(request, "memories/process.html", context, partials=("memories",))


@in_world(Role.EDITOR)
def clock(request: HttpRequest, visit: Visit) -> HttpResponse:
    require_story_clock(visit.simulation)
    form, until = _chosen_time(request, visit, default=None)
    if request.method == "POST" and until is not None:
        report = processing.move_clock(
            simulation=visit.simulation, to=until, undo_aging="undo_aging" in request.POST
        )
        now = _("It is now %s.") % dates.written(until, visit.world.calendar)
        messages.success(request, f"{now} {_summary(report)}")
        return go_back(request, visit.url("world"))
    context = {
        "back": way_back(request, visit.url("world")),
        "steps": {
            "+1 hour": _("An hour"),
            "+1 day": _("A day"),
            "+1 week": _("A week"),
            "+1 month": _("A month"),
            "+1 year": _("A year"),
        },
        **_preview(visit, form, until, None),
    }
    return show(request, "memories/clock.html", context, partials=("clock",))


def _chosen_time(
    request: HttpRequest, visit: Visit, default: int | None
) -> tuple[TimeForm, int | None]:
    if request.method != "POST" and "to" not in request.GET:
        return TimeForm(visit, initial={"to": default}), default
    form = TimeForm(visit, posted(request) or request.GET)
    return form, form.cleaned_data["to"] if form.is_valid() else None


def _preview(visit: Visit, form: TimeForm, until: int | None, only: Node | None) -> dict[str, Any]:
    if until is None:
        return {"form": form}
    report = processing.preview(simulation=visit.simulation, until=until, character=only)
    outcomes = {(change.character_id, change.memory_id): change for change in report.changes}
    groups: dict[str, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for change in sorted(outcomes.values(), key=lambda change: -change.importance):
        groups[change.kind][change.content].append(visit.directory.nodes[change.character_id])
    return {
        "form": form,
        "until": until,
        # Sent back as a date, so that a second click on "+1 year" does not skip a second year.
        "exactly": dates.typeable(until, visit.world.calendar),
        "outcomes": [
            (fate, Transition.Kind(fate).label, len(groups[fate]), list(groups[fate].items()))
            for fate in (Fate.ENGRAVE, Fate.COMPRESS, Fate.FADE, Fate.FORGET)
            if groups[fate]
        ],
    }


def _summary(report: Report) -> str:
    count = len({change.memory_id for change in report.changes})
    if not count:
        return _("No memory was due.")
    return ngettext("%d memory has aged.", "%d memories have aged.", count) % count
