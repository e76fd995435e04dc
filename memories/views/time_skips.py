"""The pages that let time pass, always after a preview."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.pages import posted, show
from memories.aging_preview import AgingPreview
from memories.forms import TimeForm
from memories.services import aging_runs
from memories.services.aging_runs import AgingReport
from worlds import dates
from worlds.access import Visit
from worlds.clock import require_story_clock
from worlds.models import Node, Role
from worlds.pages import character_editors_page, go_back, in_world, return_url


@character_editors_page
def process(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    simulation = visit.simulation
    now = aging_runs.settled_present(simulation)
    form, preview = _chosen_time(request, visit, character, default=now)
    if preview and is_confirmed(request, preview):
        report = aging_runs.process_memories(
            character=character, simulation=simulation, until=preview.until, force=True
        )
        messages.success(request, summary(report))
        return redirect(visit.url("memories", character.slug))
    context = {"character": character, "tab": "memories", "form": form, "outlook": preview}
    return show(request, "memories/process.html", context, partials=("memories",))


@in_world(Role.EDITOR)
def clock(request: HttpRequest, visit: Visit) -> HttpResponse:
    require_story_clock(visit.simulation)
    form, preview = _chosen_time(request, visit, None, default=None)
    if preview and is_confirmed(request, preview):
        report = aging_runs.move_clock(
            simulation=visit.simulation, to=preview.until, undo_aging="undo_aging" in request.POST
        )
        now = _("It is now %s.") % dates.format_time(preview.until, visit.world.calendar)
        messages.success(request, f"{now} {summary(report)}")
        return go_back(request, visit.url("world"))
    context = {
        "back": return_url(request, visit.url("world")),
        "steps": {
            "+1 hour": _("An hour"),
            "+1 day": _("A day"),
            "+1 week": _("A week"),
            "+1 month": _("A month"),
            "+1 year": _("A year"),
        },
        "form": form,
        "outlook": preview,
    }
    return show(request, "memories/clock.html", context, partials=("clock",))


def _chosen_time(
    request: HttpRequest, visit: Visit, character: Node | None, default: int | None
) -> tuple[TimeForm, AgingPreview | None]:
    until = default
    if request.method == "POST" or "to" in request.GET:
        if not (form := TimeForm(visit, posted(request) or request.GET)).is_valid():
            return form, None
        until = form.cleaned_data["to"]
    # A step is shown as its date, which stays the same while the page is open.
    form = TimeForm(visit, initial={"to": until})
    return form, None if until is None else AgingPreview(visit, until, character)


def is_confirmed(request: HttpRequest, preview: AgingPreview) -> bool:
    """Tell whether to go ahead. A retyped date or a changed outcome is previewed again first."""
    if request.method != "POST" or "preview" in request.POST:
        return False
    if preview.outcomes and request.POST.get("previewed", preview.version) != preview.version:
        messages.warning(request, _("Nothing has aged yet. Look at the new preview first."))
        return False
    return True


def summary(report: AgingReport) -> str:
    if count := report.rejuvenated:
        undone = ngettext(
            "The aging of %d memory is undone.", "The aging of %d memories is undone.", count
        )
        return undone % count
    count = len({change.memory_id for change in report.changes})
    if not count:
        return _("No memory was due.")
    return ngettext("%d memory has aged.", "%d memories have aged.", count) % count
