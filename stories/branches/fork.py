"""Forks a simulation: its rows are copied, and the copy is rewound to the chosen turn."""

from django.db import transaction
from django.utils.translation import gettext as _

from core.errors import Invalid
from memories.services.reading import enqueue_model_work
from stories.appraisals import queue
from stories.branches.fork_copy import SimulationCopier
from stories.branches.rewind import require_turn, rewind
from stories.continuity.queue import enqueue_check, waiting
from stories.secrets.services import enqueue_search
from worlds.directory import visible_nodes
from worlds.models import Simulation
from worlds.services.simulations import create_simulation
from worlds.slider import present_position


@transaction.atomic
def fork(
    *, simulation: Simulation, slug: str, at_turn: int | None = None, clock: str | None = None
) -> Simulation:
    """Create an independent simulation that starts as this one was at a turn."""
    branch = create_simulation(world=simulation.world, slug=slug, clock=simulation.clock)
    simulation.lock()
    is_past = at_turn is not None and at_turn < present_position(simulation)
    at_turn = simulation.last_sequence if at_turn is None else at_turn
    require_turn(simulation, at_turn, "at_turn")
    if clock not in (None, simulation.clock):
        raise Invalid(_("A fork has the same kind of clock as its source."), field="clock")
    branch.parent, branch.forked_at = simulation, at_turn
    branch.story_time, branch.last_sequence = simulation.story_time, simulation.last_sequence
    branch.save()
    branch.inherited_nodes.set(visible_nodes(simulation).exclude(simulation=None))
    SimulationCopier(simulation, branch, at_turn).copy()
    if is_past:
        rewind(simulation=branch, to_turn=at_turn, with_skip=True)
    else:
        enqueue_model_work(branch, user=None)
    queue.resume(branch)
    enqueue_search(branch)
    if waiting(branch):
        enqueue_check(branch)
    return branch
