"""Views for a world's overview, a character's situation and context, and any other node."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from characters.context import DEFAULT_TOKENS, build_context
from characters.context.viewer import viewer_context
from claims import beliefs
from claims.models import Proposal
from core import limits
from core.forms import refusals_shown_in
from core.pages import paged, posted, show
from memories.forms import SituationForm
from memories.knowledge import NEWEST_FIRST, Viewpoint, featuring
from memories.services import situations
from memories.services.traits import set_traits
from memories.trait_forms import StatesField, offer_states
from memories.views.factions import faction_context
from skills import abilities
from skills.memory_details import page_of_cards
from worlds.access import Visit
from worlds.models import Node, Role
from worlds.pages import in_world, players_page

CAST_PER_PAGE = 30


class ContextForm(SituationForm):
    states = StatesField()
    max_tokens = forms.IntegerField(
        label=gettext_lazy("Token budget"),
        min_value=1,
        max_value=limits.CONTEXT_TOKENS,
        initial=DEFAULT_TOKENS,
    )


@require_safe
@in_world(Role.PLAYER)
def overview(request: HttpRequest, visit: Visit) -> HttpResponse:
    simulation = visit.simulation
    conflicts = simulation.conflicts.filter(choice="")
    proposals = simulation.proposals.filter(state=Proposal.State.HELD)
    nodes = {kind: visit.directory.of_kind(kind) for kind in Node.Kind.values}
    cast, query = nodes[Node.Kind.CHARACTER], request.GET.get("q", "").strip()[: limits.NAME]
    if query:
        cast = [n for n in visit.directory.complete(query) if n.is_character]
    context = {
        "nodes": nodes,
        "query": query,
        "page": paged(request, cast, CAST_PER_PAGE),
        "waiting": conflicts.count() + proposals.count(),
    }
    return show(request, "characters/world.html", context)


@players_page
def situation(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    """Show the character's situation and context. A POST saves it, and a GET only tries it out."""
    viewpoint = Viewpoint.of(visit, character)
    given = _saved_situation(visit, character) | {"states": viewpoint.traits.states}
    budget = (request.POST or request.GET).get("max_tokens")
    with suppress(ValidationError):
        given["max_tokens"] = ContextForm.base_fields["max_tokens"].clean(budget)
    trial = request.GET if "situation" in request.GET else None
    form = ContextForm(visit, posted(request) or trial, edits=visit.can_edit, initial=given)
    if form.is_valid():
        if request.method == "POST":
            with refusals_shown_in(form):
                _save_situation(visit, character, given, form.changes)
                messages.success(request, _("Saved."))
                return redirect(f"{request.path}?max_tokens={form.cleaned_data['max_tokens']}")
        given = form.cleaned_data
    form.leave_out("company", character)
    modifying = abilities.abilities_of(viewpoint).states
    offer_states(form.fields["states"], visit, viewpoint.traits.memory_conditions, modifying)
    built = build_context(
        viewpoint,
        given["situation"],
        involved=[node for node in (given["place"], *given["company"]) if node],
        states=given["states"],
        max_tokens=given["max_tokens"],
        directory=visit.directory,
    )
    context = {"character": character, "tab": "situation", "form": form, **viewer_context(built)}
    return show(request, "characters/situation.html", context, partials=("situation",))


@transaction.atomic
def _save_situation(
    visit: Visit, character: Node, stored: dict[str, Any], edits: dict[str, Any]
) -> None:
    kept = {name: (stored | edits)[name] for name in ("situation", "place", "company")}
    situations.set_situation(character=character, simulation=visit.simulation, **kept)
    if "states" in edits:
        set_traits(character=character, simulation=visit.simulation, states=edits["states"])


def _saved_situation(visit: Visit, character: Node) -> dict[str, Any]:
    # Players do not get the author's note, because it may name someone who is hiding there.
    simulation = visit.simulation
    mind = None if visit.is_player else situations.mind_of(character, simulation, visit.moment)
    return {
        "situation": mind.situation if mind else "",
        "place": mind.place if mind else None,
        "company": list(mind.company.all()) if mind else [],
        "max_tokens": DEFAULT_TOKENS,
    }


@require_safe
@in_world(Role.PLAYER)
def node_page(request: HttpRequest, visit: Visit, node: Node) -> HttpResponse:
    if visit.url_of(node) != visit.url("node", node.slug):
        return redirect(visit.url_of(node))
    if visit.character:
        return _as_known(request, Viewpoint.of(visit, visit.character), node)
    about = visit.simulation.atoms.filter(Q(place=node) | Q(pk__in=node.involving_atoms.all()))
    about = about.filter(event__turn__set_aside_at=None)
    atoms = about.select_related("event").prefetch_related("remembrances__character")
    newest_first = atoms.defer("embedding").order_by("-event__story_time", "-event__created_at")
    page = paged(request, newest_first, 30)
    held = beliefs.load(beliefs.about(node, visit.simulation)[: limits.PAGE_SIZE])
    context = {"node": node, "page": page, "beliefs": held}
    if node.kind == Node.Kind.FACTION:
        context |= faction_context(visit, node)
    return show(request, "characters/node.html", context)


def _as_known(request: HttpRequest, viewpoint: Viewpoint, node: Node) -> HttpResponse:
    rows = featuring(viewpoint, node)
    context = {
        "node": node,
        "character": viewpoint.character,
        "beliefs": beliefs.load(beliefs.held(viewpoint, subject=node)[: limits.PAGE_SIZE]),
        **page_of_cards(request, viewpoint, rows.order_by(*NEWEST_FIRST)),
    }
    return show(request, "characters/acquaintance.html", context)
