"""One entry of a story: showing it, editing it and changing who saw it."""

from functools import partial
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, reswap, retarget

from analysis.text.words import digest
from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import posted, show
from core.stale_forms import Confirmation
from memories import knowledge
from memories.hearsay import retold
from memories.knowledge import Viewpoint
from stories import entries
from stories.branches.previews import Preview, preview
from stories.forms import EntryEditForm, TellForm
from stories.views.rows import rows_of
from worlds import turns
from worlds.access import Visit
from worlds.models import Node, Role, Turn
from worlds.pages import character_editors_page, in_world


def find(visit: Visit, entry_id: UUID) -> Turn:
    rows = entries.with_memories(turns.with_people(visit.simulation.turns.filter(pk=entry_id)))
    if (turn := rows.first()) is None:
        raise NotFound
    return turn


def show_entry(
    request: HttpRequest, visit: Visit, entry_id: UUID, *, alone: bool = True
) -> HttpResponse:
    """htmx swaps the one entry, unless others have changed too. A plain form goes back to it."""
    turn = find(visit, entry_id)
    if "HX-Request" not in request.headers:
        return redirect(turn)
    if not alone:
        return HttpResponseClientRefresh()
    context = {"row": rows_of(visit, [turn])[0], "story": turn.story}
    return show(request, "stories/story.html#changed-entry", context)


@in_world()
def entry(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    if "drop_wordings" in request.POST:
        entries.drop_earlier_wordings(turn=find(visit, entry_id))
    return show_entry(request, visit, entry_id)


@in_world(Role.EDITOR)
def edit(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    """An edit that reaches beyond its entry is saved only after its preview has been seen."""
    turn = find(visit, entry_id)
    form, context = EntryEditForm(visit, turn, posted(request)), dict[str, Any]()
    if form.is_valid():
        with refusals_shown_in(form):
            action = partial(entries.revise_entry, turn=turn, author=visit.user, **form.changes)
            outlook = preview(visit.simulation, action)
            version, is_wide = digest(form.digest, outlook.version), outlook.reaches_beyond(turn)
            is_unseen = is_wide and request.POST.get("previewed") != version
            if not (is_unseen or "preview" in request.POST):
                action()
                return show_entry(request, visit, entry_id, alone=not is_wide)
            context = {"preview": outlook, "version": version}
    template = "stories/entry_edit.html" + ("#editor" if "HX-Request" in request.headers else "")
    return show(request, template, {"form": form, "turn": turn, **context})


@require_POST
@in_world(Role.EDITOR)
def witness(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    change = "add" if "add" in request.POST else "remove"
    character = visit.directory.resolve(request.POST.get(change, ""), Node.Kind.CHARACTER)
    turn = find(visit, entry_id)
    action = partial(
        entries.set_witness,
        turn=turn,
        character=character,
        present=change == "add",
        author=visit.user,
    )
    if change == "remove":
        outlook = preview(visit.simulation, action)
        form = Confirmation(request.POST if "previewed" in request.POST else None, outlook.version)
        if outlook.reaches_beyond(turn) and not form.is_valid():
            context = {
                "heading": _("Was %s never there?") % character,
                "intro": _("More rests on this than their memory of it."),
                "action": _("Take them out"),
                "hidden": {change: character.slug},
            }
            return _confirm(request, turn, outlook, form, context)
    action()
    return show_entry(request, visit, entry_id)


@in_world(Role.EDITOR)
def delete(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    turn, simulation = find(visit, entry_id), visit.simulation
    rows = Turn.objects.filter(pk=entry_id)
    action = partial(entries.delete_entries, simulation=simulation, entries=rows, author=visit.user)
    outlook = preview(simulation, action)
    if (form := Confirmation(posted(request), outlook.version)).is_valid():
        action()
        messages.success(request, _("The entry is gone, and its memories with it."))
        return redirect(turn)
    excerpt = Truncator(visit.directory.spell_out(turn.body)).chars(200)
    context = {
        "heading": _("Delete this entry?"),
        "intro": _("“%s” will never have happened. Nobody keeps a memory of it.") % excerpt,
        "action": _("Delete"),
    }
    return _confirm(request, turn, outlook, form, context)


def _confirm(
    request: HttpRequest, turn: Turn, outlook: Preview, form: Confirmation, texts: dict[str, Any]
) -> HttpResponse:
    context = {"preview": outlook, "confirmation": form, "back": turn.get_absolute_url(), **texts}
    return reswap(retarget(show(request, "stories/confirm.html", context), "body"), "innerHTML")


@character_editors_page
def tell(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    memory = knowledge.find(Viewpoint(character, visit.simulation), memory_id)
    form = TellForm(visit, posted(request), initial={"content": retold(memory)})
    form.leave_out("listeners", character)
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data
            given["is_lie"] = False if given.pop("is_honest") else None
            turn = entries.tell(memory=memory, author=visit.user, **given)
            messages.success(request, _("Told. It is entry %d of the story.") % turn.sequence)
            return redirect(visit.url("secret", memory.atom_id))
    context = {
        "heading": _("Have %s tell someone") % character,
        "intro": _("They hold it as hearsay, and are less sure of it than the teller."),
        "action": _("Tell"),
        "back": memory.get_absolute_url(),
    }
    return show(
        request,
        "worlds/tab_form.html",
        context | {"character": character, "tab": "memories", "form": form},
    )
