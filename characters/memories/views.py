"""Views for the Memories tab: its tiers, timeline, archive, history, search and traits."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from core import limits
from core.forms import refusals_shown_in
from core.pages import paged, posted, show
from memories import knowledge, tier_lists
from memories.constants import Tier
from memories.knowledge import NEWEST_FIRST, Viewpoint
from memories.models.remembrances import TIERS
from memories.reactions import traumas
from memories.recall.search import recall
from memories.services.traits import set_traits
from memories.timeline import timeline_of
from memories.trait_forms import TraitsForm
from skills.memory_details import PER_PAGE, cards_of, page_of_cards
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_page, players_page
from worlds.search import text_matcher

RESULTS = 20


def _show_tab(
    request: HttpRequest, viewpoint: Viewpoint, view: str, context: dict[str, Any]
) -> HttpResponse:
    shelved = tier_lists.tier_lists_of(viewpoint)
    frame = {
        "character": viewpoint.character,
        "tab": "memories",
        "view": view,
        "shelves": shelved,
        "traits": viewpoint.traits,
        "tiers": [(tier, label, shelved.counts[tier]) for tier, label in TIERS.items()],
    }
    return show(request, "characters/memories.html", frame | context, partials=("memories",))


@require_safe
@players_page
def tiers(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    shelved = tier_lists.tier_lists_of(viewpoint)
    if (chosen := request.GET.get("tier", "")) in TIERS:
        tier = Tier(chosen)
    else:
        tier = next((tier for tier in Tier if shelved.at_hand[tier]), Tier.SHORT)
    rows = tier_lists.at_hand(viewpoint, shelved, tier)
    here = f"{request.path}?tier={tier}&page={request.GET.get('page', '1')[:6]}"
    context = page_of_cards(request, viewpoint, rows) | {"here": here}
    return _show_tab(request, viewpoint, tier, context)


@require_safe
@players_page
def archive(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint, only = Viewpoint.of(visit, character), request.GET.get("only")
    rows = tier_lists.archive(viewpoint, tier_lists.tier_lists_of(viewpoint), only)
    if words := request.GET.get("words", "").strip()[: limits.NAME]:
        context = _page_of_matches(request, viewpoint, rows, text_matcher(words, visit.directory))
    else:
        context = page_of_cards(request, viewpoint, rows)
    context |= {"only": only, "words": words}
    return _show_tab(request, viewpoint, "archive", context)


def _page_of_matches(
    request: HttpRequest, viewpoint: Viewpoint, rows: QuerySet[Any], matches: Callable[[str], bool]
) -> dict[str, Any]:
    # A character with their own wording of a memory must not find it by words that they lost.
    texts = rows.values_list("pk", "wording", "atom__summary").iterator()
    page = paged(request, [pk for pk, own, shared in texts if matches(own or shared)], PER_PAGE)
    memories = knowledge.load(viewpoint, rows.filter(pk__in=page.object_list))
    return {"page": page, "cards": cards_of(viewpoint, memories, with_links=False)}


@require_safe
@players_page
def timeline(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    drawing = timeline_of(viewpoint)
    spot = next((d for d in drawing.dots if f"{d.lane}-{d.slot}" == request.GET.get("spot")), None)
    rows = knowledge.known(viewpoint, with_forgotten=True).order_by(*NEWEST_FIRST)
    rows = rows.filter(pk__in=spot.ids[: limits.PAGE_SIZE]) if spot else rows
    context = page_of_cards(request, viewpoint, rows) | {"timeline": drawing, "spot": spot}
    return _show_tab(request, viewpoint, "timeline", context)


@require_safe
@character_page
def history(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    rows = knowledge.history(viewpoint).select_related("remembrance__atom", "author")
    page = paged(request, rows.order_by("-story_time", "-pk"), PER_PAGE)
    earlier = knowledge.earlier_values(viewpoint.moment, [step.remembrance_id for step in page])
    for step in page:
        step.remembrance.__dict__.update(earlier[step.remembrance_id])
    return _show_tab(request, viewpoint, "history", {"page": page})


@require_safe
@players_page
def search(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint, query = Viewpoint.of(visit, character), request.GET.get("q", "").strip()
    found = recall(viewpoint, query[: limits.NOTE], limit=RESULTS, directory=visit.directory)
    cards = cards_of(viewpoint, [match.memory for match in found], with_links=False)
    results = list(zip(cards, found, strict=True))
    return _show_tab(request, viewpoint, "search", {"query": query, "results": results})


@require_safe
@players_page
def detail(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    [card] = cards_of(viewpoint, [knowledge.find(viewpoint, memory_id)])
    linked = knowledge.known(viewpoint).filter(atom__in=card.linked).order_by(*NEWEST_FIRST)
    steps = knowledge.transitions_until(visit.moment).filter(remembrance=card.memory)
    holders = knowledge.holders_of(viewpoint, [card.memory.atom_id])
    context = {
        "character": character,
        "tab": "memories",
        "card": card,
        "memory": card.memory,
        "linked": knowledge.load(viewpoint, linked),
        "transitions": [] if visit.is_player else steps.select_related("author"),
        "quest": None
        if visit.is_player
        else visit.simulation.quests.filter(outcome=card.memory.atom_id).first(),
        "holders": holders.select_related("character"),
    }
    if request.headers.get("HX-Target", "").startswith("details-"):
        return show(request, "characters/memory.html#details", context)
    return show(request, "characters/memory.html", context, partials=("memories",))


@character_page
def traits(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    """Show and edit the character's memory traits, with the memories that they have affected."""
    viewpoint = Viewpoint.of(visit, character)
    form = TraitsForm(visit, viewpoint.traits, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            set_traits(character=character, simulation=visit.simulation, **form.traits)
            messages.success(request, _("Saved. This applies from now on."))
            return redirect(visit.url("memory-traits", character.slug))
    everything = knowledge.known(viewpoint, with_forgotten=True)
    touched = everything.exclude(marks=[])
    if viewpoint.traits.trauma_filter:
        touched |= everything.filter(pk__in=traumas(viewpoint).values("pk"))
    cards = page_of_cards(request, viewpoint, touched.order_by(*NEWEST_FIRST))
    return _show_tab(request, viewpoint, "traits", cards | {"form": form})
