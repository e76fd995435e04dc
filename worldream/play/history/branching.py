"""Rewinding a simulation to a turn, and forking it at one."""

from django.db import transaction
from django.utils.translation import gettext as _

from claims.services import rewinding as claims
from core.errors import Invalid
from memories.services import rewinding as memories
from memories.services.embedding import owe_embedding
from skills.services import records as skills
from worldream.play.chat import sittings
from worldream.play.history.copying import Copier
from worldream.play.quests import decisions as quests
from worldream.play.reading import reader
from worlds.directory import visible_nodes
from worlds.models import Simulation
from worlds.services import rewinding as story
from worlds.services.simulations import create_simulation


@transaction.atomic
def rewind(*, simulation: Simulation, to_turn: int) -> None:
    """Everything is as it was just before the next turn was written. Retcons made since stay."""
    simulation.lock()
    _require_turn(simulation, to_turn, "to_turn")
    sittings.rewind(simulation, to_turn)
    quests.rewind(simulation, to_turn)
    simulation.scene_scores.filter(sequence__gt=to_turn).delete()
    skills.rewind(simulation, to_turn)
    story.rewind(simulation, to_turn)
    memories.rewind(simulation, to_turn)
    claims.rewind(simulation, to_turn)


@transaction.atomic
def fork(
    *, simulation: Simulation, slug: str, at_turn: int | None = None, clock: str | None = None
) -> Simulation:
    """A new simulation that is what this one was at a turn, and from then on goes its own way."""
    branch = create_simulation(world=simulation.world, slug=slug, clock=simulation.clock)
    simulation.lock()
    at_turn = simulation.last_sequence if at_turn is None else at_turn
    _require_turn(simulation, at_turn, "at_turn")
    if clock not in (None, simulation.clock):
        raise Invalid(_("A fork has the same kind of clock as its source."), field="clock")
    branch.parent, branch.forked_at = simulation, at_turn
    branch.story_time, branch.last_sequence = simulation.story_time, simulation.last_sequence
    branch.save()
    branch.inherited_nodes.set(visible_nodes(simulation).exclude(simulation=None))
    Copier(simulation, branch, at_turn).copy()
    if at_turn < simulation.last_sequence:
        rewind(simulation=branch, to_turn=at_turn)
    else:
        owe_embedding(branch, user=None)
    reader.resume(branch)
    return branch


def _require_turn(simulation: Simulation, turn: int, field: str) -> None:
    if not 0 <= turn <= simulation.last_sequence:
        raise Invalid(_("Name a turn from 0 to %d.") % simulation.last_sequence, field=field)
