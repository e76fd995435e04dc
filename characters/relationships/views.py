"""Views for the Relationships tab."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from characters.relationships.arc import arc_of
from characters.relationships.graph import graph_of
from characters.relationships.ties import ties_of
from claims import beliefs
from core import limits
from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import paged, posted, show
from core.ui_language import interface_code
from memories import knowledge
from memories.knowledge import Viewpoint
from relations import charts, page_context
from relations.between_characters import bond_with, bonds_of
from relations.forms import ScoringForm
from relations.layers import character_layers, manner
from relations.services.scenes import rescore_scene
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_editors_page, players_page

MEMORIES_SHOWN, BONDS_PER_PAGE = 12, 20


@require_safe
@players_page
def bond_list(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    viewpoint = Viewpoint.of(visit, character)
    bonds, ties = bonds_of(viewpoint, visit.directory), ties_of(viewpoint, visit.directory)
    met = {character, *(bond.other for bond in bonds), *ties}
    cast = visit.directory.of_kind(Node.Kind.CHARACTER)
    page = paged(request, bonds, BONDS_PER_PAGE)
    code = interface_code()
    context = {
        "character": character,
        "tab": "relationships",
        "page": page,
        "tiles": [
            (b, charts.radar_of(b.course.vector), manner(b.course, code), ties.get(b.other))
            for b in page
        ],
        "strangers": [] if page.has_next() else [node for node in cast if node not in met],
        "graph": graph_of(visit, character, bonds, ties),
    }
    return show(request, "characters/relationships.html", context)


@require_safe
@players_page
def detail(request: HttpRequest, visit: Visit, character: Node, other: str) -> HttpResponse:
    viewpoint, towards = Viewpoint.of(visit, character), visit.node(other, Node.Kind.CHARACTER)
    bond = bond_with(viewpoint, towards, visit.directory)
    scenes = visit.simulation.scenes.in_bulk([meeting.scene_id for meeting in bond.meetings])
    entries = (
        {
            "title": _("A meeting") if visit.is_player else scenes[pk],
            "time": time,
            "turn": sequence,
            "source": source,
            "address": f"{request.path}{pk}/",
        }
        for pk, time, sequence, _scoring, source in bond.meetings
    )
    shared = knowledge.shared_with(viewpoint, towards)
    theirs = [] if visit.is_player else bonds_of(Viewpoint.of(visit, towards), visit.directory)
    context = {
        "character": character,
        "tab": "relationships",
        "other": towards,
        "tie": ties_of(viewpoint, visit.directory).get(towards),
        "arc": arc_of(visit, [bond, *(back for back in theirs if back.other == character)]),
        "can_score": visit.can_edit,
        "layers": page_context.layer_rows(character_layers(bond.course, visit.world.language)),
        "shared": knowledge.load(viewpoint, shared[:MEMORIES_SHOWN]),
        "shared_count": shared.count(),
        "beliefs": beliefs.load(beliefs.held(viewpoint, subject=towards)[: limits.PAGE_SIZE]),
        **page_context.course_context(request, bond.course, entries),
    }
    return show(request, "characters/relationship.html", context)


@character_editors_page
def rescore(
    request: HttpRequest, visit: Visit, character: Node, other: str, scene_id: int
) -> HttpResponse:
    towards = visit.node(other, Node.Kind.CHARACTER)
    back = visit.url("relationship", character.slug, other)
    bond = bond_with(Viewpoint.of(visit, character), towards, visit.directory)
    if (meeting := next((m for m in bond.meetings if m.scene_id == scene_id), None)) is None:
        raise NotFound
    form = ScoringForm(meeting.scoring, posted(request))
    if "estimate" in request.POST or form.is_valid():
        with refusals_shown_in(form):
            whose: dict[str, Any] = {"character": character, "simulation": visit.simulation}
            scoring = {} if "estimate" in request.POST else form.scoring
            rescore_scene(other=towards, scene_id=scene_id, **whose, **scoring)
            return redirect(back)
    names = {"name": character, "other": towards, "scene": visit.simulation.scenes.get(pk=scene_id)}
    heading = _("%(name)s towards %(other)s, in “%(scene)s”") % names
    context = {"form": form, "heading": heading, "can_estimate": True, "back": back}
    return show(request, "relations/rescore.html", context)
