"""Pages that merge, split or change a character, and correct the cast of a scene."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import posted, show
from stories.corrections import kinds
from stories.corrections.forms import KindForm, MergeForm, SceneCastForm, SplitForm
from stories.corrections.merge import merge_characters
from stories.corrections.scenes import Recast, set_scene_witnesses
from stories.corrections.split import split_character
from worlds.access import Visit
from worlds.models import Node, Role
from worlds.pages import character_editors_page, in_world


@character_editors_page
def merge(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = MergeForm(visit, posted(request))
    form.leave_out("into", character)
    if form.is_valid():
        with refusals_shown_in(form):
            keep, here = form.cleaned_data["into"], visit.simulation
            kept = merge_characters(keep=keep, drop=character, author=visit.user, within=here)
            done = _("%(drop)s is now another name of %(keep)s.")
            messages.success(request, done % {"drop": character, "keep": kept})
            return redirect(visit.url_of(kept))
    intro = _(
        "The character you choose gets the names, lines, memories and all else of %s. Whoever "
        "plays either of them then sees what both knew. What the two believed about each other "
        "is deleted."
    )
    texts = {"heading": _("Merge %s") % character, "action": _("Merge"), "destructive": True}
    context = {"form": form, "intro": _for_good(visit, intro % character), **texts}
    return _show_form(request, visit, character, context)


@character_editors_page
def split(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = SplitForm(visit, character, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            given, here = form.cleaned_data, visit.simulation
            made = split_character(character=character, author=visit.user, within=here, **given)
            done = _("Entries that went to %(character)s: %(moved)d. Left as unclear: %(unclear)d.")
            messages.success(request, done % made._asdict())
            return redirect(visit.url_of(made.character))
    intro = _(
        "The new character gets the entries whose text, or the nearest text in the scene, uses "
        "only their names. What is unclear stays with %s."
    )
    texts = {"heading": _("Split %s") % character, "action": _("Split"), "intro": intro % character}
    return _show_form(request, visit, character, {"form": form, **texts})


@character_editors_page
def change_kind(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    form = KindForm(posted(request), kinds.losses_of(character))
    if form.is_valid():
        with refusals_shown_in(form):
            kind, here = form.cleaned_data["kind"], visit.simulation
            node = kinds.change_kind(character=character, kind=kind, author=visit.user, within=here)
            messages.success(request, _("%s is no longer a character.") % node)
            return redirect(visit.url_of(node))
    context = {
        "form": form,
        "heading": _("Turn %s into a place or object?") % character,
        "intro": _for_good(visit, kinds.describe_losses(character)),
        "action": _("Delete the memories and change"),
        "destructive": True,
    }
    return _show_form(request, visit, character, context)


@in_world(Role.EDITOR, kind=Node.Kind.STORY)
def scene_cast(request: HttpRequest, visit: Visit, story: Node, scene_id: int) -> HttpResponse:
    scenes = visit.simulation.scenes.filter(story=story)
    if (scene := scenes.filter(pk=scene_id).first()) is None:
        raise NotFound
    first = scene.turns.first()
    back = first.get_absolute_url() if first else visit.url_of(story)
    form = SceneCastForm(visit, scene, posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            recast = set_scene_witnesses(scene=scene, author=visit.user, **form.cleaned_data)
            messages.success(request, _describe(recast))
            return redirect(back)
    intro = _(
        "Whoever you add hears what the scene’s usual audience hears, but no whisper, thought or "
        "letter that fewer people share. Whoever you remove keeps only their own lines."
    )
    texts = {"heading": _("Cast of “%s”") % scene, "intro": intro, "action": _("Save")}
    return show(request, "core/form_page.html", {"form": form, "back": back, **texts})


def _describe(recast: Recast) -> str:
    counts = [
        (_("Private entries that nobody was added to: %d."), recast.withheld),
        (_("Lines still spoken by someone you removed: %d."), recast.still_spoken),
    ]
    notes = (text % count for text, count in counts if count)
    return " ".join([_("Entries changed: %d.") % recast.changed, *notes])


def _for_good(visit: Visit, consequence: str) -> str:
    sentences = [consequence, _("This cannot be undone.")]
    if visit.world.simulations.count() > 1:
        sentences.append(_("This holds for every simulation of the world."))
    return " ".join(sentences)


def _show_form(
    request: HttpRequest, visit: Visit, character: Node, context: dict[str, object]
) -> HttpResponse:
    back = visit.url("node-edit", character.slug)
    return show(request, "core/form_page.html", context | {"back": back})
