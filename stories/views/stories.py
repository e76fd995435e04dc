"""Views for reading a story, writing in it and setting its scene."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from core.errors import Invalid, Refusal
from core.forms import refusals_shown_in
from core.pages import errors_as_messages, posted, show
from core.resubmission import repeatable
from core.stale_forms import Confirmation
from memories.aging_preview import AgingPreview
from memories.knowledge import Viewpoint, known, load
from memories.services import aging_runs
from stories import entries
from stories.forms import NewEntryForm, NewSceneForm, RangeForm, SceneForm
from stories.review.questions import open_doubts
from stories.views.rows import rows_of
from worlds import turns
from worlds.access import Visit
from worlds.models import Node, Role, Scene, Turn
from worlds.pages import in_world
from worlds.services import scenes
from worlds.services.factions import expand_factions
from worlds.turns import version_of_entries

PER_PAGE = 50

editors_page = in_world(Role.EDITOR, kind=Node.Kind.STORY)


def _read_ahead(request: HttpRequest, visit: Visit) -> None:
    """Run the local model on a new entry before the lock is taken. Its verdicts are remembered."""
    with suppress(Refusal):
        NewEntryForm(visit, request.POST, initial={"witnesses": []}).read_ahead()


@in_world(Role.PLAYER, kind=Node.Kind.STORY, before_lock=_read_ahead)
def story_page(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if visit.character:
        return _as_remembered(request, Viewpoint.of(visit, visit.character), story)
    scene = scenes.current_scene(visit.simulation, story)
    staging = _staging(scene)
    form = NewEntryForm(visit, posted(request), initial={"witnesses": staging["cast"]})
    if form.is_valid():
        with refusals_shown_in(form):
            return _write(visit, story, form, staging["cast"])
    form.fields["body"].widget.attrs["autofocus"] = "wrote" in request.GET
    written = turns.turns_of(visit.simulation, story)
    number = _page_number(request, written)
    lean = written.prefetch_related(None).select_related("telling__source")
    page = Paginator(lean, PER_PAGE).get_page(number)
    opened = visit.simulation.last_sequence if "wrote" in request.GET else _requested_turn(request)
    context = {
        "story": story,
        "scene": scene,
        "page": page,
        "rows": rows_of(visit, page, opened=opened),
        "form": form,
        "scene_form": SceneForm(visit, initial=staging, auto_id="scene_%s"),
        "scene_version": Confirmation(None, _scene_version(scene)),
        "has_doubts": visit.can_edit and open_doubts(visit.simulation, story).exists(),
        "pasted": _untouched_paste(visit, story, request.GET),
    }
    return show(request, "stories/story.html", context, partials=("story",))


def _as_remembered(request: HttpRequest, viewpoint: Viewpoint, story: Node) -> HttpResponse:
    rows = known(viewpoint).filter(turn__story=story).order_by("sequence")
    page: Page[Any] = Paginator(rows, PER_PAGE).get_page(_page_number(request, rows))
    memories = load(viewpoint, page.object_list)  # type: ignore[arg-type]
    context = {"story": story, "page": page, "memories": memories}
    return show(request, "stories/remembered.html", context)


def _staging(scene: Scene | None) -> dict[str, Any]:
    return {"place": scene and scene.place, "cast": list(scene.cast.all()) if scene else []}


def _requested_turn(request: HttpRequest) -> int | None:
    turn = request.GET.get("turn", "")
    return int(turn) if turn.isdecimal() and len(turn) < 10 else None


def _page_number(request: HttpRequest, written: QuerySet[Any]) -> int | str:
    """Return the page with the requested turn, or else the requested page, or else the last."""
    if (turn := _requested_turn(request)) is not None:
        return written.filter(sequence__lt=turn).count() // PER_PAGE + 1
    return request.GET.get("page", 2**31)


def _write(visit: Visit, story: Node, form: NewEntryForm, cast: list[Node]) -> HttpResponse:
    """Write the entry. Its witnesses become the scene's cast, unless it is a whisper or a note."""
    simulation, given, (drafts, afterwards) = visit.simulation, form.cleaned_data, form.composed
    written = entries.write_entries(
        simulation=simulation, story=story, drafts=drafts, author=visit.user
    )
    if afterwards is not None and (cast or len(drafts) > 1):
        cast = afterwards
    elif not (given["is_whisper"] or given["type"] == Turn.Type.NOTE):
        cast = given["witnesses"] if cast else written.new[0].witnesses
    if set(expand_factions(simulation, cast)) != set(written.turns[-1].scene.cast.all()):
        scenes.set_scene(simulation=simulation, story=story, cast=cast)
    query: dict[str, Any] = {"wrote": 1}
    if len(written.turns) > 1:
        span = {"first": written.turns[0].sequence, "last": written.turns[-1].sequence}
        query |= span | {"version": version_of_entries(_pasted(visit, story, span))}
    return redirect(f"{visit.url_of(story)}?{urlencode(query)}#composer")


def _pasted(visit: Visit, story: Node, span: dict[str, Any]) -> QuerySet[Turn]:
    return visit.simulation.turns.filter(story=story, sequence__range=(span["first"], span["last"]))


def _untouched_paste(visit: Visit, story: Node, data: QueryDict) -> dict[str, Any] | None:
    """Return the range of a paste's entries, unless they have since been changed or replaced."""
    if not (form := RangeForm(data)).is_valid():
        return None
    span = form.cleaned_data
    return span if span["version"] == version_of_entries(_pasted(visit, story, span)) else None


@require_POST
@editors_page
def undo_paste(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if span := _untouched_paste(visit, story, request.POST):
        pasted = _pasted(visit, story, span)
        entries.delete_entries(simulation=visit.simulation, entries=pasted, author=visit.user)
        messages.success(request, _("The pasted entries are gone, and their memories with them."))
    else:
        messages.error(request, _("Nothing was undone, as these entries have changed since."))
    return redirect(visit.url_of(story))


@require_POST
@editors_page
def scene_edit(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if not (form := SceneForm(visit, request.POST)).is_valid():
        raise Invalid(_("Someone or somewhere that you chose no longer exists. Reload the page."))
    is_partial = "HX-Request" in request.headers
    seen = Confirmation(request.POST, _scene_version(scenes.current_scene(visit.simulation, story)))
    if not seen.is_valid():
        errors_as_messages(request, seen)
        return HttpResponseClientRefresh() if is_partial else redirect(visit.url_of(story))
    scene = scenes.set_scene(simulation=visit.simulation, story=story, **form.cleaned_data)
    if not is_partial:
        return redirect(visit.url_of(story))
    context = {"scene_version": Confirmation(None, _scene_version(scene))}
    return show(request, "stories/story.html#scene-version", context)


def _scene_version(scene: Scene | None) -> object:
    """Return the id of the scene's latest staging, which changes with its cast and place."""
    return scene and scene.stagings.values_list("pk", flat=True).last()


@editors_page
def scene_new(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    name = _("Scene %d") % (scenes.scenes_of(visit.simulation, story).count() + 1)
    initial = {"name": name, **_staging(scenes.current_scene(visit.simulation, story))}
    form = NewSceneForm(visit, posted(request), initial=initial)
    if visit.simulation.is_real or visit.simulation.now is None:
        del form.fields["later"]
    context: dict[str, Any] = {"form": form, "back": visit.url_of(story)}
    if form.is_valid():
        until = form.begins_at
        outlook = None if until is None else AgingPreview(visit, until)
        if outlook and outlook.forgets and request.POST.get("previewed") != outlook.version:
            context["outlook"] = outlook
        else:
            with refusals_shown_in(form):
                _begin_scene(visit, story, until, form.cleaned_data)
                return redirect(f"{visit.url_of(story)}#composer")
    return show(request, "stories/scene_new.html", context)


@transaction.atomic
def _begin_scene(visit: Visit, story: Node, time: int | None, given: dict[str, Any]) -> None:
    if time is not None:
        aging_runs.move_clock(simulation=visit.simulation, to=time)
    staging = {name: given[name] for name in ("name", "place", "cast")}
    scenes.set_scene(simulation=visit.simulation, story=story, must_be_new=True, **staging)


@repeatable
@require_POST
@in_world(Role.EDITOR, kind=Node.Kind.STORY, is_atomic=False)
def reread(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    entries.reread_story(simulation=visit.simulation, story=story, author=visit.user)
    notice = _("The story has been read again, with every name the world has now.")
    messages.success(request, notice)
    return redirect(visit.url_of(story))
