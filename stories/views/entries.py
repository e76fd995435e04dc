"""Views that show, edit and delete one entry, and change who witnessed it."""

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
from memories.ratings import posted_text_rater
from stories import entries
from stories.branches.previews import Preview, preview
from stories.forms import EntryEditForm, TellForm
from stories.views.rows import rows_of
from worlds import turns
from worlds.access import Visit
from worlds.models import Node, Role, Turn
from worlds.pages import character_editors_page, in_world


def find_entry(visit: Visit, entry_id: UUID) -> Turn:
    rows = turns.with_people(visit.simulation.turns.filter(pk=entry_id))
    if (turn := rows.select_related("telling__source").first()) is None:
        raise NotFound
    return turn


def show_entry(
    request: HttpRequest, visit: Visit, entry_id: UUID, *, alone: bool = True
) -> HttpResponse:
    """Return the entry for htmx to swap, or refresh if others changed too. Otherwise redirect."""
    turn = find_entry(visit, entry_id)
    if "HX-Request" not in request.headers:
        return redirect(turn)
    if not alone:
        return HttpResponseClientRefresh()
    opened = None if "closed" in request.GET else turn.sequence
    context = {"row": rows_of(visit, [turn], opened=opened)[0], "story": turn.story}
    return show(request, "stories/story.html#changed-entry", context)


@in_world()
def entry(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    if "drop_wordings" in request.POST:
        entries.drop_earlier_wordings(turn=find_entry(visit, entry_id))
    return show_entry(request, visit, entry_id)


@in_world(Role.EDITOR, before_lock=posted_text_rater("body"))
def edit(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    """Edit an entry. An edit that affects more than the entry is saved only after a preview."""
    turn = find_entry(visit, entry_id)
    form, context = EntryEditForm(visit, turn, posted(request)), dict[str, Any]()
    if form.is_valid():
        with refusals_shown_in(form):
            action = partial(entries.revise_entry, turn=turn, author=visit.user, **form.changes)
            effects = preview(visit.simulation, action)
            version, is_wide = digest(form.digest, effects.version), effects.reaches_beyond(turn)
            is_unseen = is_wide and request.POST.get("previewed") != version
            if not (is_unseen or "preview" in request.POST):
                action()
                return show_entry(request, visit, entry_id, alone=not is_wide)
            context = {"preview": effects, "version": version}
    template = "stories/entry_edit.html" + ("#editor" if "HX-Request" in request.headers else "")
    return show(request, template, {"form": form, "turn": turn, **context})


@require_POST
@in_world(Role.EDITOR)
def witness(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    present = "add" in request.POST
    slug = request.POST.get("add" if present else "remove", "")
    character = visit.directory.resolve(slug, Node.Kind.CHARACTER)
    turn = find_entry(visit, entry_id)
    action = partial(
        entries.set_witness, turn=turn, character=character, present=present, author=visit.user
    )
    if not present:
        effects = preview(visit.simulation, action)
        form = Confirmation(request.POST if "previewed" in request.POST else None, effects.version)
        if effects.reaches_beyond(turn) and not form.is_valid():
            context = {
                "heading": _("Was %s never there?") % character,
                "intro": _("More rests on this than their memory of it."),
                "action": _("Take them out"),
                "hidden": {"remove": character.slug},
            }
            return _confirm(request, turn, effects, form, context)
    action()
    return show_entry(request, visit, entry_id)


@in_world(Role.EDITOR)
def delete(request: HttpRequest, visit: Visit, entry_id: UUID) -> HttpResponse:
    turn, simulation = find_entry(visit, entry_id), visit.simulation
    rows = Turn.objects.filter(pk=entry_id)
    action = partial(entries.delete_entries, simulation=simulation, entries=rows, author=visit.user)
    effects = preview(simulation, action)
    if (form := Confirmation(posted(request), effects.version)).is_valid():
        action()
        messages.success(request, _("The entry is gone, and its memories with it."))
        return redirect(turn)
    excerpt = Truncator(visit.directory.spell_out(turn.body)).chars(200)
    context = {
        "heading": _("Delete this entry?"),
        "intro": _("“%s” will never have happened. Nobody keeps a memory of it.") % excerpt,
        "action": _("Delete"),
    }
    return _confirm(request, turn, effects, form, context)


def _confirm(
    request: HttpRequest, turn: Turn, effects: Preview, form: Confirmation, texts: dict[str, Any]
) -> HttpResponse:
    context = {"preview": effects, "confirmation": form, "back": turn.get_absolute_url(), **texts}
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
    frame = {"character": character, "tab": "memories", "form": form}
    return show(request, "worlds/tab_form.html", context | frame)
