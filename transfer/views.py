"""The drop zone, an import's preview and progress, and the downloads."""

from base64 import b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import quote
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from core.errors import Conflict, NotFound
from core.forms import refusals_shown_in
from core.llm import background
from core.pages import paged, posted, show, user_of
from memories.knowledge import Viewpoint
from stories.review.questions import open_doubts
from transfer import downloads
from transfer.exporters import EXPORTS
from transfer.forms import PreviewForm, UploadForm
from transfer.imports import lifecycle
from transfer.imports.counts import labelled
from transfer.imports.lifecycle import Importing
from transfer.imports.llm_presence import unread_scenes
from transfer.manuscript import Format
from transfer.models import Card, Import
from worlds import access
from worlds.access import Visit
from worlds.models import Node
from worlds.pages import character_page, in_world

SCENES_PER_PAGE, IMPORTS_SHOWN = 25, 30


def drop_zone(request: HttpRequest) -> HttpResponse:
    user, form = user_of(request), UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_shown_in(form):
            name, chunks = form.cleaned_data["file"].name, form.cleaned_data["file"].chunks()
            where = {k: v for k, v in request.GET.items() if k in ("world", "simulation")}
            importing = lifecycle.receive(user=user, name=name, chunks=chunks, choices=where)
            if importing.source.format == Format.ARCHIVE:
                importing.choose({"world": ""})
            return redirect(importing.source)
    earlier = user.imports.select_related("simulation__world__owner")[:IMPORTS_SHOWN]
    return show(request, "transfer/drop.html", {"form": form, "imports": earlier})


def one_import(request: HttpRequest, import_id: UUID) -> HttpResponse:
    importing = lifecycle.find(user_of(request), import_id)
    source = importing.source
    if "undo" in request.POST:
        was_waiting = source.state == Import.State.PREVIEW
        importing.take_back()
        return redirect("imports" if was_waiting else source)
    if source.state == Import.State.PREVIEW:
        return _preview(request, importing)
    context = {"source": source, "counts": labelled(source.added), "review": _review_url(source)}
    return show(request, "transfer/import.html", context, partials=("progress",))


def _review_url(source: Import) -> str:
    """Return the address of the questions that a finished import has left, if there are any."""
    step = source.steps.filter(kind="entries").first()
    if source.state != Import.State.DONE or not (step and source.simulation):
        return ""
    first = source.simulation.turns.filter(pk__in=step.ids[:1]).first()
    has_doubts = first and open_doubts(source.simulation, first.story).exists()
    return source.simulation.url("story-review", first.story.slug) if first and has_doubts else ""


def _preview(request: HttpRequest, importing: Importing) -> HttpResponse:
    source = importing.source
    plan = importing.plan if source.format == Format.PROSE else None
    stretches = plan.stretches if plan else []
    page = paged(request, stretches, SCENES_PER_PAGE)
    form = PreviewForm(source, plan, page, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            importing.choose(form.choices)
            if "ask" in request.POST:
                importing.ask_the_model()
                messages.info(
                    request, _("The model is reading. Update the preview to see its answers.")
                )
            if "start" in request.POST:
                importing.start()
                return redirect(source)
            return redirect(_same_place(request, page.number))
    context = {
        "source": source,
        "form": form,
        "page": page,
        "counts": labelled(source.preview["counts"]),
        "portrait": _portrait_in(importing),
        "model_calls": len(unread_scenes(plan)) if plan and background.server() else 0,
    }
    return show(request, "transfer/preview.html", context)


def _same_place(request: HttpRequest, page: int) -> str:
    scene = request.POST.get("cut") or request.POST.get("confirm")
    anchor = f"scene-{scene}" if scene else "scenes" * ("page" in request.POST)
    return f"{request.path}?page={quote(request.POST.get('page') or str(page))}#{quote(anchor)}"


def _portrait_in(importing: Importing) -> str:
    """Return a card's portrait as base64, because it has no URL until it is imported."""
    if importing.source.format == Format.CARD:
        with suppress(Conflict):  # The file is gone, but the import can still be cancelled.
            for figure in importing.manuscript.figures.values():
                return b64encode(figure.portrait or b"").decode()
    return ""


@require_safe
@character_page
def exports(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    context = {"character": character, "tab": "export", "exports": EXPORTS}
    return show(request, "transfer/exports.html", context)


@require_safe
@character_page
def export(request: HttpRequest, visit: Visit, character: Node, export: str) -> Any:
    return downloads.of_character(visit, Viewpoint.of(visit, character), export)


@require_safe
@in_world()
def archive(request: HttpRequest, visit: Visit) -> Any:
    return downloads.of_world(visit)


@require_safe
@in_world()
def cast(request: HttpRequest, visit: Visit) -> Any:
    return downloads.of_nodes(visit)


@require_safe
@in_world()
def secrets(request: HttpRequest, visit: Visit) -> Any:
    return downloads.of_secrets(visit, visit.moment)


@require_safe
@cache_control(private=True, max_age=3600)
def portrait(request: HttpRequest, node_id: UUID) -> HttpResponse:
    user = user_of(request)
    worlds = access.worlds_of(user, as_player=True)
    cards = Card.objects.filter(node=node_id, node__world__in=worlds)
    card = cards.exclude(portrait=None).select_related("node__world").defer("data").first()
    if card is None or not access.visit(user, card.node.world).knows(card.node):
        raise NotFound
    return HttpResponse(bytes(card.portrait or b""), content_type="image/png")
