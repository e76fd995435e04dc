"""The story page: reading, writing and setting the scene."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from core.errors import Invalid
from core.forms import refusals_shown_in
from core.pages import posted, show
from memories.knowledge import Viewpoint, known, load
from memories.services import processing
from worldream.play import entries
from worldream.play.forms import NewEntryForm, NewSceneForm, RangeForm, SceneForm
from worldream.play.views.rows import rows_of
from worlds import turns
from worlds.access import Visit
from worlds.models import Node, Role, Scene, Simulation, Turn
from worlds.pages import in_world
from worlds.services import scenes
from worlds.spellings import read_typed
from worlds.turns import Draft

PER_PAGE = 50

editors_page = in_world(Role.EDITOR, kind=Node.Kind.STORY)


@in_world(Role.PLAYER, kind=Node.Kind.STORY)
def story_page(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if visit.character:
        return _as_remembered(request, Viewpoint.of(visit, visit.character), story)
    scene = scenes.current_scene(visit.simulation, story)
    staging = _staging(scene)
    form = NewEntryForm(visit, posted(request), initial={"witnesses": staging["cast"]})
    if form.is_valid():
        with refusals_shown_in(form):
            return _write(request, visit, story, form.cleaned_data, has_cast=bool(staging["cast"]))
    form.fields["body"].widget.attrs["autofocus"] = "wrote" in request.GET
    written = turns.turns_of(visit.simulation, story)
    page = Paginator(entries.with_memories(written), PER_PAGE).get_page(
        _page_number(request, written)
    )
    pasted = RangeForm(request.GET)
    context = {
        "story": story,
        "scene": scene,
        "page": page,
        "rows": rows_of(visit, page),
        "form": form,
        "scene_form": SceneForm(visit, initial=staging, auto_id="scene_%s"),
        "pasted": pasted.cleaned_data if pasted.is_valid() else None,
    }
    return show(request, "play/story.html", context, partials=("story",))


def _as_remembered(request: HttpRequest, viewpoint: Viewpoint, story: Node) -> HttpResponse:
    rows = known(viewpoint).filter(turn__story=story).order_by("sequence")
    page: Page[Any] = Paginator(rows, PER_PAGE).get_page(_page_number(request, rows))
    memories = load(viewpoint, page.object_list)  # type: ignore[arg-type]
    return show(
        request, "play/remembered.html", {"story": story, "page": page, "memories": memories}
    )


def _staging(scene: Scene | None) -> dict[str, Any]:
    return {"place": scene and scene.place, "cast": list(scene.cast.all()) if scene else []}


def _page_number(request: HttpRequest, written: QuerySet[Any]) -> int | str:
    """The page that is asked for, the one with the turn that is asked for, or the last."""
    if (turn := request.GET.get("turn", "")).isdecimal() and len(turn) < 10:
        return written.filter(sequence__lt=int(turn)).count() // PER_PAGE + 1
    return request.GET.get("page", 2**31)


def _write(
    request: HttpRequest, visit: Visit, story: Node, given: dict[str, Any], *, has_cast: bool
) -> HttpResponse:
    whole = given.pop("keep_whole") or given["type"] == Turn.Type.NOTE
    drafts = [Draft(**given)] if whole else entries.split_draft(Draft(**given), visit.directory)
    written = entries.write_entries(
        simulation=visit.simulation, story=story, drafts=drafts, author=visit.user
    )
    is_new_scene = written.turns[-1].scene_id != written.turns[0].scene_id or drafts[0].scene
    if is_new_scene or not has_cast:  # the first witnesses are most likely who is there
        scenes.set_scene(simulation=visit.simulation, story=story, cast=written.new[0].witnesses)
    first, last = written.turns[0].sequence, written.turns[-1].sequence
    split = f"&first={first}&last={last}" if last > first else ""
    return redirect(f"{visit.url_of(story)}?wrote=1{split}#composer")


@require_POST
@editors_page
def undo_paste(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if not (form := RangeForm(request.POST)).is_valid():
        raise Invalid(_("These entries could not be found."))
    pasted = story.turns.filter(
        sequence__range=(form.cleaned_data["first"], form.cleaned_data["last"])
    )
    entries.delete_entries(simulation=visit.simulation, entries=pasted, author=visit.user)
    messages.success(request, _("The pasted entries are gone, and their memories with them."))
    return redirect(visit.url_of(story))


@require_POST
@editors_page
def scene_edit(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    if not (form := SceneForm(visit, request.POST)).is_valid():
        raise Invalid(_("Someone or somewhere that you chose no longer exists. Reload the page."))
    scenes.set_scene(simulation=visit.simulation, story=story, **form.cleaned_data)
    if "HX-Request" in request.headers:
        return HttpResponse(status=204)  # redrawing the page would reset the entry being written
    return redirect(visit.url_of(story))


@editors_page
def scene_new(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    name = _("Scene %d") % (scenes.scenes_of(visit.simulation, story).count() + 1)
    initial = {"name": name, **_staging(scenes.current_scene(visit.simulation, story))}
    form = NewSceneForm(visit, posted(request), initial=initial)
    if visit.simulation.is_real or visit.simulation.now is None:
        del form.fields["later"]
    if form.is_valid():
        with refusals_shown_in(form):
            _begin_scene(visit.simulation, story, **form.cleaned_data)
            return redirect(f"{visit.url_of(story)}#composer")
    context = {
        "heading": _("New scene"),
        "action": _("Begin scene"),
        "back": visit.url_of(story),
    }
    return show(request, "core/form_page.html", {"form": form, **context})


@transaction.atomic
def _begin_scene(simulation: Simulation, story: Node, later: str = "", **staging: Any) -> None:
    scenes.set_scene(simulation=simulation, story=story, must_be_new=True, **staging)
    if later:
        time = read_typed(later, simulation.world.calendar, simulation.present)
        processing.move_clock(simulation=simulation, to=time)


@require_POST
@editors_page
def reread(request: HttpRequest, visit: Visit, story: Node) -> HttpResponse:
    entries.reread_story(simulation=visit.simulation, story=story, author=visit.user)
    messages.success(
        request, _("The story has been read again, with every name the world has now.")
    )
    return redirect(visit.url_of(story))
