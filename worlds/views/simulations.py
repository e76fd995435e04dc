from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from core.forms import refusals_shown_in
from core.pages import confirm, posted, show
from core.stale_forms import Confirmation, summarise_contents
from worlds.access import Visit
from worlds.forms import SimulationForm
from worlds.models import Role
from worlds.pages import in_world
from worlds.services import simulations
from worlds.slugs import free_slug


@in_world()
def simulation_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    runs = list(visit.world.simulations.all())
    form = SimulationForm(posted(request), initial={"clock": visit.simulation.clock})
    if form.is_valid():
        with refusals_shown_in(form):
            slug = free_slug(form.cleaned_data["name"], {run.slug for run in runs}, fallback="run")
            clock = form.cleaned_data["clock"]
            created = simulations.create_simulation(world=visit.world, slug=slug, clock=clock)
            return redirect(created)
    return show(request, "worlds/simulations.html", {"form": form, "runs": runs})


@in_world(Role.OWNER)
def simulation_delete(request: HttpRequest, visit: Visit) -> HttpResponse:
    name = visit.simulation.slug
    form = Confirmation(posted(request), summarise_contents(visit.simulation))
    if form.is_valid():
        simulations.delete_simulation(simulation=visit.simulation)
        messages.success(request, _("%s has been deleted.") % name)
        return redirect(visit.world)
    consequence = _("Its entries, memories and beliefs go with it. This cannot be undone.")
    return confirm(request, form, _("Delete %s?") % name, consequence, visit.url("simulations"))
