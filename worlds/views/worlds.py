from django.contrib import messages
from django.db.models import Count, Q
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from core.forms import refusals_shown_in
from core.pages import confirm, posted, show, user_of
from core.stale_forms import Confirmation, summarise_contents
from worlds.access import Visit, player_visits, worlds_of
from worlds.calendar_forms import CalendarForm
from worlds.forms import NewWorldForm, WorldSettingsForm
from worlds.models import Node, Role
from worlds.pages import in_world
from worlds.services import calendars, worlds


def home(request: HttpRequest) -> HttpResponse:
    rows = worlds_of(user_of(request)).annotate(
        characters=Count("nodes", filter=Q(nodes__kind=Node.Kind.CHARACTER)),
        stories=Count("nodes", filter=Q(nodes__kind=Node.Kind.STORY)),
    )
    context = {"worlds": rows.order_by("title"), "plays": player_visits(user_of(request))}
    return show(request, "worlds/home.html", context)


def world_new(request: HttpRequest) -> HttpResponse:
    form = NewWorldForm(posted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            kind = form.cleaned_data.pop("calendar")
            world = worlds.create_world(owner=user_of(request), **form.cleaned_data)
            if kind == "days":
                calendars.set_calendar(world=world, kind=kind)
            return redirect(f"{world.main.url('calendar')}?own" if kind == "invented" else world)
    context = {"form": form, "heading": _("New world"), "action": _("Create world"), "back": "/"}
    return show(request, "core/form_page.html", context)


@in_world(Role.OWNER)
def settings(request: HttpRequest, visit: Visit) -> HttpResponse:
    initial = model_to_dict(visit.world, worlds.EDITABLE)
    form = WorldSettingsForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals_shown_in(form):
            worlds.update_world(world=visit.world, **form.changes)
            messages.success(request, _("Saved."))
            return redirect(visit.simulation)
    return show(request, "worlds/settings.html", {"form": form})


@in_world(Role.OWNER)
def calendar(request: HttpRequest, visit: Visit) -> HttpResponse:
    form = CalendarForm(visit.world, posted(request))
    if "own" in request.GET:
        form.initial = {**form.initial, "kind": "invented"}
    if form.is_valid():
        with refusals_shown_in(form):
            calendars.set_calendar(world=visit.world, **form.cleaned_data)
            messages.success(request, _("Saved."))
            return redirect(visit.simulation)
    return show(request, "worlds/calendar.html", {"form": form})


@in_world(Role.OWNER)
def world_delete(request: HttpRequest, visit: Visit) -> HttpResponse:
    world = visit.world
    form = Confirmation(posted(request), summarise_contents(world, *world.simulations.all()))
    if form.is_valid():
        worlds.delete_world(world=world)
        messages.success(request, _("%s has been deleted.") % world)
        return redirect("home")
    consequence = _("Its characters, stories and memories go with it. This cannot be undone.")
    return confirm(request, form, _("Delete %s?") % world, consequence, visit.url("settings"))
