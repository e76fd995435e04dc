"""Views that fork or rewind at an entry, and compare a character in two simulations."""

from functools import partial

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST, require_safe

from core import limits
from core.errors import NotFound
from core.forms import refusals_shown_in
from core.pages import paged, posted, show
from core.stale_forms import Confirmation
from memories.knowledge import Viewpoint
from stories.branches.differences import compare
from stories.branches.fork import fork
from stories.branches.previews import preview
from stories.branches.rewind import rewind
from worlds.access import Visit
from worlds.models import Node, Role
from worlds.pages import character_page, in_world
from worlds.slugs import free_slug

PER_PAGE = 50


class ForkForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name of the fork"), max_length=limits.SLUG)


@in_world(Role.EDITOR)
def branch(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    simulation = visit.simulation
    if number > simulation.last_sequence:
        raise NotFound
    form = ForkForm(posted(request), initial={"name": _("what-if-%d") % number})
    if form.is_valid():
        with refusals_shown_in(form):
            taken = set(visit.world.simulations.values_list("slug", flat=True))
            slug = free_slug(form.cleaned_data["name"], taken, fallback="fork")
            created = fork(simulation=simulation, slug=slug, at_turn=number)
            messages.success(request, _("You are now in %s.") % slug)
            return redirect(created.turns.last() or created)
    turn = simulation.turns.filter(sequence__lte=number).last()
    return show(request, "stories/branch.html", {"form": form, "number": number, "turn": turn})


@require_POST
@in_world(Role.EDITOR)
def rewind_page(request: HttpRequest, visit: Visit, number: int) -> HttpResponse:
    simulation = visit.simulation
    action = partial(rewind, simulation=simulation, to_turn=number, with_skip=True)
    effects = preview(simulation, action)
    form = Confirmation(request.POST if "previewed" in request.POST else None, effects.version)
    if form.is_valid():
        action()
        messages.success(request, _("The story is back at entry %d.") % number)
        return redirect(simulation.turns.last() or simulation)
    context = {
        "heading": _("Rewind to entry %d?") % number,
        "intro": _("This cannot be undone. To keep what came later, fork instead."),
        "action": _("Rewind"),
        "back": visit.url("branch", number),
        "preview": effects,
        "confirmation": form,
    }
    return show(request, "stories/confirm.html", context)


@require_safe
@character_page
def comparison(request: HttpRequest, visit: Visit, character: Node) -> HttpResponse:
    here = visit.simulation
    runs, wanted = visit.world.simulations.exclude(pk=here.pk), request.GET.get("with")
    others = [run for run in runs if run.has_node(character.pk)]
    other = max(others, key=lambda s: (s.slug == wanted, s.pk == here.parent_id), default=None)
    sides = (Viewpoint(character, run, visit.moment) for run in (here, other) if run)
    page = paged(request, compare(*sides) if other else [], PER_PAGE)
    context = {"character": character, "tab": "compare", "others": others, "other": other}
    return show(request, "stories/compare.html", context | {"page": page})
