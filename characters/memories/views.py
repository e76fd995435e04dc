"""The Memories tab: the tiers, the timeline, the archive, the history and the search."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from core import limits
from core.pages import paged, show
from memories import knowledge, tier_lists
from memories.constants import Tier
from memories.knowledge import NEWEST_FIRST, Viewpoint
from memories.models.remembrances import TIERS
from memories.recall.search import recall
from memories.timeline import timeline_of
from skills.memory_details import PER_PAGE, cards_of, page_of_cards
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_page, players_page
from worlds.search import text_matcher

RESULTS = 20


def show_tab(
    request: HttpRequest, viewpoint: Viewpoint, view: str, context: dict[str, Any]
) -> HttpResponse:
    shelved = tier_lists.shelves_of(viewpoint)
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
    shelved = tier_lists.shelves_of(viewpoint)
    if (chosen := request.GET.get("tier", "")) in TIERS:
        tier = Tier(chosen)
    else:
        tier = next((tier for tier in Tier if shelved.at_hand[tier]), Tier.SHORT)
    rows = tier_lists.at_hand(viewpoint, shelved, tier)
    here = f"{request.path}?tier={tier}&page={request.GET.get('page', '1')[:6]}"
    return show_tab(
        request, viewpoint, tier, page_of_cards(request, viewpoint, rows) | {"here": here}
    )


@require_safe
@players_page
def archive(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint, only = Viewpoint.of(visit, character), request.GET.get("only")
    rows = tier_lists.archive(viewpoint, tier_lists.shelves_of(viewpoint), only)
    if words := request.GET.get("words", "").strip()[: limits.NAME]:
        context = _page_of_matches(request, viewpoint, rows, text_matcher(words, visit.directory))
    else:
        context = page_of_cards(request, viewpoint, rows)
    context |= {"only": only, "words": words}
    return show_tab(request, viewpoint, "archive", context)


def _page_of_matches(
    request: HttpRequest, viewpoint: Viewpoint, rows: QuerySet[Any], matches: Callable[[str], bool]
) -> dict[str, Any]:
    # Whoever has it in words of their own must not find it by the ones that they lost.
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
    return show_tab(request, viewpoint, "timeline", context)


@require_safe
@character_page
def history(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    rows = knowledge.history(viewpoint).select_related("remembrance__atom", "author")
    newest_first = rows.order_by("-story_time", "-pk")
    page = paged(request, newest_first, PER_PAGE)
    earlier = knowledge.earlier_values(viewpoint.moment, [step.remembrance_id for step in page])
    for step in page:
        step.remembrance.__dict__.update(earlier[step.remembrance_id])
    return show_tab(request, viewpoint, "history", {"page": page})


@require_safe
@players_page
def search(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint, query = Viewpoint.of(visit, character), request.GET.get("q", "").strip()
    found = recall(viewpoint, query[: limits.NOTE], limit=RESULTS, directory=visit.directory)
    cards = cards_of(viewpoint, [match.memory for match in found], with_links=False)
    results = list(zip(cards, found, strict=True))
    return show_tab(request, viewpoint, "search", {"query": query, "results": results})


@require_safe
@players_page
def detail(request: HttpRequest, visit: Visit, character: Node, memory_id: UUID) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    [card] = cards_of(viewpoint, [knowledge.find(viewpoint, memory_id)])
    linked = knowledge.known(viewpoint).filter(atom__in=card.linked).order_by(*NEWEST_FIRST)
    steps = knowledge.transitions_until(visit.moment).filter(remembrance=card.memory)
    context = {
        "character": character,
        "tab": "memories",
        "card": card,
        "memory": card.memory,
        "linked": knowledge.load(viewpoint, linked),
        "transitions": [] if visit.is_player else steps.select_related("author"),
        "holders": knowledge.holders_of(viewpoint, [card.memory.atom_id]).select_related(
            "character"
        ),
    }
    if request.headers.get("HX-Target", "").startswith("details-"):
        return show(request, "characters/memory.html#details", context)
    return show(request, "characters/memory.html", context, partials=("memories",))
