"""A user's companions: the list, and each relationship's page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import confirm, posted, show, user_of
from core.resubmission import repeatable
from core.stale_forms import summarise_rows
from core.ui_language import interface_code
from relations import charts, page_context
from relations.companions import (
    Companionship,
    companionships,
    find_relationship,
    relationship_with,
    relationships_of,
)
from relations.forms import DeletionForm, LayersForm, ScoringForm, TranscriptForm
from relations.layers import manner
from relations.models import Conversation, Relationship
from relations.prompt import guidance_text, prompt_block
from relations.services import conversations, sleep
from worlds.access import worlds_of
from worlds.models import Node, Simulation, Turn, World
from worlds.pages import View, enter_world
from worlds.services.worlds import lock_world

VERSIONS_SHOWN = 20


def relationship_page(view: Callable[..., HttpResponse]) -> View:
    """Pass the user's own relationship to a view. Even a viewer of the world may post to it."""

    @wraps(view)
    def enter(request: HttpRequest, **path: Any) -> HttpResponse:
        parties: list[Any] = []
        if "relationship_id" in path:
            found = find_relationship(user_of(request), str(path["relationship_id"]))
            return view(request, found)
        if "world" in path:
            visit = enter_world(request, path.pop("owner"), path.pop("world"))
            parties = [visit, visit.node(path.pop("slug"), Node.Kind.CHARACTER)]
        return view(request, relationship_with(user_of(request), *parties), **path)

    return enter


def under_lock(view: View) -> View:
    """Have a POST check its form and save it with no other writer in between."""

    @wraps(view)
    def locked(request: HttpRequest, relationship: Relationship, **path: Any) -> HttpResponse:
        if request.method != "POST":
            return view(request, relationship, **path)
        with transaction.atomic():
            for world in _worlds_with_chats(relationship):
                lock_world(world)
            relationship.user.lock()
            return view(request, relationship, **path)

    return locked


def _worlds_with_chats(relationship: Relationship) -> list[World]:
    """Return the worlds that hold its chats. The assistant's are the user's with a real clock."""
    if relationship.simulation:
        return [relationship.simulation.world]
    own = relationship.user.worlds.filter(simulations__clock=Simulation.Clock.REAL)
    return list(own.distinct().order_by("pk"))


@require_safe
def companions(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    others = relationships_of(user).exclude(character=None).annotate(met=Count("conversations"))
    reachable = Q(simulation__world__in=worlds_of(user, as_player=True))
    others, left = others.filter(reachable), others.exclude(reachable)
    tiles = []
    for now in companionships([relationship_with(user), *others.order_by("-met")]):
        radar = charts.radar_of(now.course.vector)
        tiles.append({"now": now, "radar": radar, "manner": manner(now.course, interface_code())})
    return show(request, "relations/companions.html", {"tiles": tiles, "left": left})


@require_safe
@relationship_page
def detail(request: HttpRequest, relationship: Relationship) -> HttpResponse:
    now, here = Companionship(relationship), relationship.get_absolute_url()
    entries = (
        {
            "title": str(row),
            "saved": row.created_at,
            "source": row.source,
            "is_unread": row.is_unread,
            "address": f"{here}conversations/{row.pk}/",
        }
        for row in now.conversations
    )
    earlier = now.versions[1 : VERSIONS_SHOWN + 1]
    context = {
        "now": now,
        "here": here,
        "can_score": True,
        "guidance": guidance_text(now.course, now.language),
        "layers": page_context.layer_rows(now.layers.texts),
        "versions": [(version, page_context.layer_rows(version.texts)) for version in earlier],
        "prompt": prompt_block(now),
        **page_context.course_context(request, now.course, entries),
    }
    return show(request, "relations/companion.html", context)


@relationship_page
def memory_save(request: HttpRequest, relationship: Relationship) -> HttpResponse:
    form = TranscriptForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            saved = conversations.save_transcript(relationship=relationship, **form.cleaned_data)
            notice = _("Saved.") if saved.is_new else _("Saved again. It counts once.")
            messages.success(request, notice)
            return redirect(relationship.get_absolute_url())
    return _show_form(request, relationship, form, heading=_("Save a conversation"))


@repeatable
@require_POST
@relationship_page
def condense(request: HttpRequest, relationship: Relationship) -> HttpResponse:
    sleep.sleep(relationship=relationship)
    messages.success(request, _("The layers are up to date."))
    return redirect(f"{relationship.get_absolute_url()}#layers")


@relationship_page
@under_lock
def edit_layers(request: HttpRequest, relationship: Relationship) -> HttpResponse:
    form = LayersForm(posted(request), initial=Companionship(relationship).layers.texts)
    if form.is_valid():
        with refusals_shown_in(form):
            sleep.edit_layers(relationship=relationship, **form.changes)
            return redirect(f"{relationship.get_absolute_url()}#layers")
    intro = _("Sleep rewrites what it condensed, and keeps the lines that you write.")
    return _show_form(request, relationship, form, heading=_("Edit the layers"), intro=intro)


@repeatable
@require_POST
@relationship_page
def restore(request: HttpRequest, relationship: Relationship, version: int) -> HttpResponse:
    sleep.restore_layers(relationship=relationship, version=version)
    messages.success(request, _("Restored."))
    return redirect(f"{relationship.get_absolute_url()}#layers")


@relationship_page
@under_lock
def rescore(request: HttpRequest, relationship: Relationship, conversation_id: int) -> HttpResponse:
    conversation = _conversation(relationship, conversation_id)
    if "estimate" in request.POST:
        conversations.rescore(conversation=conversation, read_later=True)
        return redirect(relationship.get_absolute_url())
    form = ScoringForm(conversation.scoring, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            conversations.rescore(conversation=conversation, **form.scoring)
            return redirect(relationship.get_absolute_url())
    context = {
        "form": form,
        "heading": str(conversation),
        "transcript": conversation.messages,
        "can_estimate": bool(conversation.messages),
        "back": relationship.get_absolute_url(),
        "delete_url": f"{request.path}delete/",
    }
    return show(request, "relations/rescore.html", context)


@relationship_page
@under_lock
def delete_conversation(
    request: HttpRequest, relationship: Relationship, conversation_id: int
) -> HttpResponse:
    conversation = _conversation(relationship, conversation_id)
    form = DeletionForm(relationship, posted(request), conversation.digest)
    if form.is_valid():
        conversations.delete_conversation(conversation=conversation, with_chat=form.with_chats)
        return redirect(relationship.get_absolute_url())
    consequence = _("The relationship is worked out again, as if it had never taken place.")
    question, back = _("Delete this conversation?"), relationship.get_absolute_url()
    return confirm(request, form, question, f"{consequence} {form.about_chats}", back)


@relationship_page
@under_lock
def delete(request: HttpRequest, relationship: Relationship) -> HttpResponse:
    saved = Conversation.objects.filter(relationship=relationship.pk)
    lines = Turn.objects.filter(simulation__world__in=_worlds_with_chats(relationship))
    if relationship.character:
        lines = lines.filter(witnesses=relationship.character)
    shown = (*saved.values_list("digest", flat=True), summarise_rows(lines))
    form = DeletionForm(relationship, posted(request), shown)
    if form.is_valid():
        conversations.delete_relationship(relationship=relationship, with_chats=form.with_chats)
        return redirect("companions")
    consequence = _("All of its conversations and layers are deleted. This cannot be undone.")
    consequence = f"{consequence} {form.about_chats}"
    return confirm(request, form, _("Start afresh?"), consequence, reverse("companions"))


def _conversation(relationship: Relationship, conversation_id: int) -> Conversation:
    if found := Conversation.objects.filter(relationship=relationship, pk=conversation_id).first():
        return found
    raise NotFound


def _show_form(
    request: HttpRequest, relationship: Relationship, form: Any, **texts: str
) -> HttpResponse:
    context = {"form": form, "action": _("Save"), "back": relationship.get_absolute_url()}
    return show(request, "core/form_page.html", context | texts)
