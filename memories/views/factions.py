"""A faction's members, and what they or the whole world know."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from core import limits
from core.errors import NotFound
from core.forms import TextField, refusals_shown_in
from core.pages import posted, show
from core.stale_forms import Confirmation
from memories.models import Lore
from memories.services import lore, shared_memories
from memories.services.erasure import erase_memory
from worlds.access import Visit
from worlds.fields import NodesField, WorldForm
from worlds.models import Node, Role
from worlds.pages import in_world
from worlds.services import factions


class MembersForm(WorldForm):
    members = NodesField(label=gettext_lazy("Members"))


class LoreForm(WorldForm):
    content = TextField(
        label=gettext_lazy("What do they all know?"), mentions=True, max_length=limits.TEXT
    )


def faction_context(visit: Visit, faction: Node) -> dict[str, Any]:
    members = factions.members_of(visit.simulation, faction)
    return {
        "members": members,
        "members_form": MembersForm(visit, edits=True, initial={"members": members}),
        "lore": lore.lore_of(visit.simulation, faction),
        "lore_form": LoreForm(visit),
    }


@require_POST
@in_world(Role.EDITOR, kind=Node.Kind.FACTION)
def members(request: HttpRequest, visit: Visit, faction: Node) -> HttpResponse:
    current = {"members": factions.members_of(visit.simulation, faction)}
    form = MembersForm(visit, request.POST, edits=True, initial=current)
    if form.is_valid():
        chosen = form.changes.get("members", current["members"])
        factions.change_members(
            simulation=visit.simulation, faction=faction, joining=chosen, leaving=None
        )
        messages.success(request, _("Saved."))
    else:
        messages.error(request, _("The members have changed since you saw them. Choose again."))
    return redirect(visit.url_of(faction))


@in_world(kind=Node.Kind.FACTION)
def knowledge(request: HttpRequest, visit: Visit, faction: Node | None = None) -> HttpResponse:
    form = LoreForm(visit, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            given = form.cleaned_data | {"faction": faction, "author": visit.user}
            row = lore.add_lore(simulation=visit.simulation, **given)
            return redirect(_lore_page_url(visit, row))
    context = {"node": faction, "lore": lore.lore_of(visit.simulation, faction), "lore_form": form}
    return show(request, "memories/lore.html", context)


@in_world(Role.EDITOR)
def edit(request: HttpRequest, visit: Visit, memory_id: UUID) -> HttpResponse:
    if (row := visit.simulation.lore.filter(atom=memory_id).first()) is None:
        raise NotFound
    text, home, is_erasing = row.atom.summary, _lore_page_url(visit, row), "erase" in request.POST
    given = None if is_erasing else posted(request)
    form = LoreForm(visit, given, edits=True, initial={"content": text})
    confirmation = Confirmation(request.POST if is_erasing else None, text)
    if "withdraw" in request.POST:
        lore.withdraw(lore=row)
        messages.success(request, _("Those who know it keep it. Newcomers will not learn it."))
    elif confirmation.is_valid():
        erase_memory(atom=row.atom, author=visit.user)
        messages.success(request, _("The memory has been erased."))
    elif form.is_valid():
        summary = form.changes.get("content", text)
        shared_memories.revise_atom(atom=row.atom, summary=summary, author=visit.user)
    else:
        context = {"form": form, "confirmation": confirmation, "back": home}
        return show(request, "memories/lore_edit.html", context)
    return redirect(home)


def _lore_page_url(visit: Visit, row: Lore) -> str:
    return visit.url_of(row.faction) if row.faction else visit.url("common-knowledge")
