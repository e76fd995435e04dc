"""One entry of a story: showing it, editing it and changing who saw it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import confirm, posted, show
from worldream.play import entries
from worldream.play.forms import EntryForm
from worldream.play.views.rows import rows_of
from worlds import turns
from worlds.access import Visit
from worlds.models import Node, Role, Turn
from worlds.pages import in_world


def find(visit: Visit, entry_id: UUID) -> Turn:
    rows = entries.with_memories(turns.with_people(visit.simulation.turns.filter(pk=entry_id)))
    if (turn := rows.first()) is None:
        raise NotFound
    return turn


def show_entry(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    """htmx swaps the one entry; a plain form goes back to its place in the story."""
    turn = find(visit, entry_id)
    if "HX-Request" not in request.headers:
        return redirect(turn)
    return show(
        request,
        "play/story.html#changed-entry",
        {"row": rows_of(visit, [turn])[0], "story": turn.story},
    )


@in_world()
def entry(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    return show_entry(request, visit, entry_id)


@in_world(Role.EDITOR)
def edit(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    turn = find(visit, entry_id)
    initial = {name: getattr(turn, name) for name in EntryForm.base_fields}
    initial["witnesses"] = list(turn.witnesses.all())
    form = EntryForm(
        visit, posted(request), initial=initial, edits=True, auto_id=f"turn{turn.sequence}_%s"
    )
    if form.is_valid():
        with refusals_shown_in(form):
            entries.revise_entry(turn=turn, author=visit.user, **form.changes)
            return show_entry(request, visit, entry_id)
    template = "play/entry_edit.html" + ("#editor" if "HX-Request" in request.headers else "")
    return show(request, template, {"form": form, "turn": turn})


@require_POST
@in_world(Role.EDITOR)
def witness(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    arrives = "add" in request.POST
    name = request.POST.get("add" if arrives else "remove", "")
    character = visit.directory.resolve(name, Node.Kind.CHARACTER)
    turn = find(visit, entry_id)
    entries.set_witness(turn=turn, character=character, present=arrives, author=visit.user)
    return show_entry(request, visit, entry_id)


@in_world(Role.EDITOR)
def delete(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    turn = find(visit, entry_id)
    if request.method == "POST":
        entries.delete_entries(
            simulation=visit.simulation, entries=Turn.objects.filter(pk=entry_id), author=visit.user
        )
        messages.success(request, _("The entry is gone, and its memories with it."))
        return redirect(turn)
    consequence = _("“%s” will never have happened. Nobody keeps a memory of it.")
    excerpt = Truncator(visit.directory.spell_out(turn.body)).chars(200)
    return confirm(request, _("Delete this entry?"), consequence % excerpt, turn.get_absolute_url())
