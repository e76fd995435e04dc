"""Rewinding a simulation to a turn, and forking it at one."""

from django.db import transaction
from django.db.models import Model, Q
from django.utils.translation import gettext as _

from claims.services import rewinding as claims
from core.errors import Invalid
from memories.models import Event, Remembrance, Transition
from memories.services import rewinding as memories
from memories.services.embedding import owe_embedding
from skills.services import records as skills
from worldream.models import TranscriptLine
from worldream.play.chat import sittings, transcripts
from worldream.play.chat.rewinding import restore_branches
from worldream.play.history.copying import Copier
from worldream.play.history.tables import DATED, rows_in
from worldream.play.quests import decisions as quests
from worldream.play.reading import reader
from worlds.clock import time_before_skip
from worlds.directory import visible_nodes
from worlds.models import ClockMove, Simulation
from worlds.services import rewinding as story
from worlds.services.simulations import create_simulation
from worlds.slider import present_position


@transaction.atomic
def rewind(*, simulation: Simulation, to_turn: int, with_skip: bool = False) -> None:
    """Put everything back as it was just before the next turn was written. Retcons stay.

    With `with_skip`, a time skip between the two turns is taken back as well.
    """
    simulation.lock()
    _require_turn(simulation, to_turn, "to_turn")
    if with_skip and (time := time_before_skip(simulation, to_turn)) is not None:
        _hand_to_next_turn(simulation, to_turn, time)
    sittings.rewind(simulation, to_turn)
    later = simulation.turns.filter(sequence__gt=to_turn)
    transcripts.note_removal(later, TranscriptLine.Removal.REWOUND)
    quests.rewind(simulation, to_turn)
    simulation.scene_scores.filter(sequence__gt=to_turn).delete()
    skills.rewind(simulation, to_turn)
    story.rewind(simulation, to_turn)
    memories.rewind(simulation, to_turn)
    claims.rewind(simulation, to_turn)
    restore_branches(simulation)


@transaction.atomic
def fork(
    *, simulation: Simulation, slug: str, at_turn: int | None = None, clock: str | None = None
) -> Simulation:
    """A new simulation that is what this one was at a turn, and from then on goes its own way."""
    branch = create_simulation(world=simulation.world, slug=slug, clock=simulation.clock)
    simulation.lock()
    is_past = at_turn is not None and at_turn < present_position(simulation)
    at_turn = simulation.last_sequence if at_turn is None else at_turn
    _require_turn(simulation, at_turn, "at_turn")
    if clock not in (None, simulation.clock):
        raise Invalid(_("A fork has the same kind of clock as its source."), field="clock")
    branch.parent, branch.forked_at = simulation, at_turn
    branch.story_time, branch.last_sequence = simulation.story_time, simulation.last_sequence
    branch.save()
    branch.inherited_nodes.set(visible_nodes(simulation).exclude(simulation=None))
    Copier(simulation, branch, at_turn).copy()
    if is_past:
        rewind(simulation=branch, to_turn=at_turn, with_skip=True)
    else:
        owe_embedding(branch, user=None)
    reader.resume(branch)
    return branch


def _hand_to_next_turn(simulation: Simulation, turn: int, time: int) -> None:
    """Count a skip from `time`, and all that was done after it, as part of the next turn."""
    later = Q(story_time__gt=time)
    after_skip: dict[type[Model], Q] = {
        **dict.fromkeys(DATED, later),
        ClockMove: Q(),
        Event: later & Q(turn=None),
        Remembrance: Q(learned_at__gt=time, turn=None),
        Transition: later | Q(story_time=time, by_hand=False),
    }
    for model, is_after in after_skip.items():
        rows_in(simulation, model).filter(is_after, sequence=turn).update(sequence=turn + 1)


def _require_turn(simulation: Simulation, turn: int, field: str) -> None:
    if not 0 <= turn <= simulation.last_sequence:
        raise Invalid(_("Name a turn from 0 to %d.") % simulation.last_sequence, field=field)
