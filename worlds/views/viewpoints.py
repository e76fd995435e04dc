"""These views show a world at another moment, or through one character's eyes."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from core.resubmission import repeatable
from worlds.access import Visit
from worlds.fields import StoryTimeField, WorldForm
from worlds.models import Node, Role
from worlds.pages import at_moment, in_world, return_url, view_as_key
from worlds.slider import present_position, stops_of


class MomentForm(WorldForm):
    turn = forms.IntegerField(min_value=0, required=False)
    stop = forms.IntegerField(min_value=0, required=False)  # where the slider steps by chapter
    time = StoryTimeField(required=False)


@require_safe
@in_world()
def go_to_moment(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Redirect to the moment chosen on the time slider. Past the last turn is the present."""
    if not (page := return_url(request, "")).startswith("/w/") or page.count("/") < 5:
        return redirect(visit.simulation)
    if not (form := MomentForm(visit, request.GET)).is_valid():
        messages.error(request, " ".join(str(t) for texts in form.errors.values() for t in texts))
        return redirect(page)
    turn, time = form.cleaned_data["turn"], form.cleaned_data["time"]
    if (stop := form.cleaned_data["stop"]) is not None and not visit.is_player:
        stops = stops_of(visit)
        turn = stops[stop].turn if stop < len(stops) else None
    when = "" if turn is None or turn >= present_position(visit.simulation) else str(turn)
    return redirect(at_moment(request, when if time is None else f"t{time}", page))


@repeatable
@require_POST
@in_world(Role.EDITOR, as_oneself=True)
def view_as(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Start viewing the world as a character's player would, or stop if none is named."""
    if slug := request.POST.get("character"):
        character = visit.directory.resolve(slug, Node.Kind.CHARACTER)
        request.session[view_as_key(visit)] = character.slug
    else:
        request.session.pop(view_as_key(visit), None)
    return redirect(visit.simulation)
