"""The pages on which an author edits memories."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from django.views.decorators.http import require_POST

from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import posted, show
from core.stale_forms import Confirmation
from core.ui_language import in_sentence
from memories import knowledge
from memories.forms import EditMemoryForm, EraseForm, ForgetForm, HoldersForm, NewMemoryForm
from memories.knowledge import Viewpoint
from memories.models import Remembrance
from memories.ratings import posted_text_rater
from memories.services import curation, erasure, shared_memories
from worlds.access import Visit
from worlds.models import Node, Role
from worlds.pages import character_editors_page, go_back, in_world, return_url

ACTIONS: dict[str, dict[str, Any]] = {
    "pin": {"pin": True},
    "unpin": {"pin": False},
    "to-medium": {"move_to": "medium"},
    "to-long": {"move_to": "long"},
}


def tier_url(memory: Remembrance) -> str:
    return f"{memory.simulation.url('memories', memory.character.slug)}?tier={memory.tier}"


def show_form(request: HttpRequest, visit: Visit, character: Node, **context: Any) -> HttpResponse:
    back = return_url(request, visit.url("memories", character.slug))
    context |= {"character": character, "tab": "memories", "back": back}
    return show(request, "memories/form.html", context, partials=("memories",))


@in_world(Role.EDITOR, kind=Node.Kind.CHARACTER, before_lock=posted_text_rater("content"))
def add(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = NewMemoryForm(visit, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data | {"involved": form.cleaned_data["involved"] or None}
            memory = curation.add_memory(
                character=character, simulation=visit.simulation, author=visit.user, **given
            )
            messages.success(request, _("%s now remembers this.") % character)
            return redirect(tier_url(memory))
    texts = {"heading": _("New memory"), "action": _("Add memory")}
    return show_form(request, visit, character, form=form, **texts)


@character_editors_page
def edit(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    memory = knowledge.find(Viewpoint(character, visit.simulation), memory_id)
    form = EditMemoryForm(visit, memory, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            curation.revise_memory(memory=memory, author=visit.user, **form.changes)
            messages.success(request, _("Saved."))
            return go_back(request, tier_url(memory))
    intro = _("This changes what %s remembers. The story, and the others, stay as they are.")
    intro = intro % character if memory.turn_id else ""
    texts = {"heading": _("Edit memory"), "intro": intro, "action": _("Save")}
    return show_form(request, visit, character, form=form, **texts)


@character_editors_page
def forget(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    memory = knowledge.find(Viewpoint(character, visit.simulation), memory_id)
    form = ForgetForm(memory, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            curation.forget_memory(memory=memory, author=visit.user, **form.cleaned_data)
            messages.success(request, _("Forgotten. You can restore it from the archive."))
            return go_back(request, tier_url(memory))
    texts = {"heading": _("Have %s forget this?") % character, "action": _("Forget")}
    return show_form(request, visit, character, form=form, memory=memory, **texts)


@character_editors_page
def erase(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    memory = knowledge.find(Viewpoint(character, visit.simulation), memory_id)
    form = EraseForm(posted(request))
    if not memory.turn_id:
        del form.fields["with_entry"]
    holders = ", ".join(sorted(memory.atom.remembrances.values_list("character__title", flat=True)))
    confirmation = Confirmation(posted(request), memory.atom.summary, memory.full_text, holders)
    if form.is_valid() and confirmation.is_valid():
        erasure.erase_memory(atom=memory.atom, author=visit.user, **form.cleaned_data)
        messages.success(request, _("The memory has been erased."))
        return redirect(tier_url(memory))
    intro = _("It is taken from everyone who holds it (%s). This cannot be undone.") % holders
    texts = {"heading": _("Erase this memory for good?"), "intro": intro, "action": _("Erase")}
    context = {"form": form, "confirmation": confirmation, "memory": memory, "destructive": True}
    return show_form(request, visit, character, **context, **texts)


@character_editors_page
def share(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    memory = knowledge.find(Viewpoint(character, visit.simulation), memory_id)
    holders = Node.objects.filter(remembrances__atom=memory.atom, remembrances__via_narrator=False)
    form = HoldersForm(visit, posted(request), edits=True, initial={"holders": holders})
    if form.is_valid():
        with refusals_shown_in(form):
            chosen = [{"character": holder} for holder in form.cleaned_data["holders"]]
            if form.has_changed():
                shared_memories.reassign_memory(atom=memory.atom, holders=chosen, author=visit.user)
            messages.success(request, _("Saved."))
            return redirect(tier_url(memory))
    intro = _("Whoever you take off never knew it, and loses it as evidence for their beliefs.")
    texts = {"heading": _("Who remembers this?"), "intro": intro, "action": _("Save")}
    return show_form(request, visit, character, form=form, memory=memory, **texts)


@require_POST
@character_editors_page
def act(
    request: HttpRequest, visit: Visit, character: Node, memory_id: UUID, action: str
) -> HttpResponse:
    memory = knowledge.find(Viewpoint(character, visit.simulation), memory_id)
    if action == "restore":
        curation.restore_memory(memory=memory, author=visit.user)
        messages.success(request, _("Restored, and pinned so that it stays."))
    elif action in ACTIONS:
        revised = curation.revise_memory(memory=memory, author=visit.user, **ACTIONS[action])
        if revised.tier != memory.tier:
            tier = in_sentence(revised.get_tier_display())
            messages.success(request, pgettext("a tier", "It is now %s.") % tier)
    else:
        raise NotFound
    return go_back(request, tier_url(memory))
