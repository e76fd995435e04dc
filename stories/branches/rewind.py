"""Rewinds a simulation to an earlier turn."""

from django.db import transaction
from django.db.models import Model, Q
from django.utils.translation import gettext as _

from claims.services import claim_rewind
from core.errors import Invalid
from memories.models import Event, Remembrance, Transition
from memories.services import memory_rewind
from skills.services import records
from stories import signals
from stories.branches.tables import dated_models, rows_in
from stories.secrets import services as secrets
from worlds.clock import time_before_skip
from worlds.models import ClockMove, Simulation
from worlds.services import story_rewind


@transaction.atomic
def rewind(*, simulation: Simulation, to_turn: int, with_skip: bool = False) -> None:
    """Put everything back as it was just before the next turn was written. Retcons stay.

    With `with_skip`, a time skip between the two turns is taken back as well.
    """
    simulation.lock()
    require_turn(simulation, to_turn, "to_turn")
    if with_skip and (time := time_before_skip(simulation, to_turn)) is not None:
        _move_skip_to_next_turn(simulation, to_turn, time)
    signals.simulation_rewinding.send(Simulation, simulation=simulation, to_turn=to_turn)
    simulation.scene_scores.filter(sequence__gt=to_turn).delete()
    secrets.rewind(simulation, to_turn)
    records.rewind(simulation, to_turn)
    story_rewind.rewind(simulation, to_turn)
    memory_rewind.rewind(simulation, to_turn)
    claim_rewind.rewind(simulation, to_turn)
    signals.simulation_rewound.send(Simulation, simulation=simulation)


def _move_skip_to_next_turn(simulation: Simulation, turn: int, time: int) -> None:
    """Count a skip from `time`, and all that was done after it, as part of the next turn."""
    later = Q(story_time__gt=time)
    after_skip: dict[type[Model], Q] = {
        **dict.fromkeys(dated_models(), later),
        ClockMove: Q(),
        Event: later & Q(turn=None),
        Remembrance: Q(learned_at__gt=time, turn=None),
        Transition: later | Q(story_time=time, by_hand=False),
    }
    for model, is_after in after_skip.items():
        rows_in(simulation, model).filter(is_after, sequence=turn).update(sequence=turn + 1)


def require_turn(simulation: Simulation, turn: int, field: str) -> None:
    if not 0 <= turn <= simulation.last_sequence:
        raise Invalid(_("Name a turn from 0 to %d.") % simulation.last_sequence, field=field)
