from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Conflict, validate
from worlds import signals
from worlds.models import Simulation, World
from worlds.services.worlds import lock_world
from worlds.slugs import normal_slug


@transaction.atomic
def create_simulation(*, world: World, slug: str, clock: str | None = None) -> Simulation:
    """Create a simulation that shares the world's nodes and has no turns, memories or beliefs."""
    lock_world(world)
    simulation = Simulation(world=world, slug=normal_slug(slug), clock=clock or world.main.clock)
    validate(simulation)
    if world.simulations.filter(slug=simulation.slug).exists():
        detail = _("This world has a simulation of this name.")
        raise Conflict(detail, code="slug_taken", field="slug")
    simulation.save()
    return simulation


@transaction.atomic
def delete_simulation(*, simulation: Simulation) -> None:
    if simulation.is_main:
        raise Conflict(_("Every world keeps its main simulation."), code="main_simulation")
    lock_world(simulation.world)
    simulation.lock()
    for node in simulation.own_nodes.exclude(forks=None):  # A fork takes over a shared node.
        node.simulation = node.forks.first()
        node.save(update_fields=["simulation"])
        node.forks.remove(*filter(None, [node.simulation]))
    signals.simulations_deleting.send(Simulation, simulations=[simulation])
    simulation.delete()
