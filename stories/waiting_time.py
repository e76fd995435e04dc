"""Takes back the time that an entry let pass, or corrects it when the entry is reworded."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import QuerySet

from analysis import passing_time
from analysis.passing_time import TimeStep
from analysis.text.language import CODES
from analysis.text.sentences import sentences
from stories.branches.retcon_time import propagate_time_changes
from worlds import time_steps
from worlds.models import Simulation, Turn

NO_STEP = {"step_seconds": 0, "is_tentative": False, "is_timed": False, "is_relative": False}


@transaction.atomic
def take_back(*, simulation: Simulation, entries: QuerySet[Turn] | None = None) -> None:
    """Undo the waiting steps of these entries, or all of them. The entries themselves stay."""
    simulation.lock()
    rows = simulation.turns.all() if entries is None else entries.filter(simulation=simulation)
    if first := time_steps.waiting(rows).first():
        with propagate_time_changes(simulation, first.sequence):
            time_steps.waiting(rows).update(**NO_STEP)


def follow_rewording(turn: Turn, body: str) -> None:
    """Give an entry that has a step the one that its new text states. The caller holds the lock.

    Another step waits for the author, even if the earlier one was accepted.
    """
    if not turn.step_seconds or (steps := list(_steps_in(body))) == list(_steps_in(turn.body)):
        return
    simulation, values = turn.simulation, NO_STEP
    if steps:
        start = turn.story_time - (0 if turn.is_set_aside else turn.step_seconds)
        seconds = time_steps.seconds_in(steps[0], simulation.world.calendar, start)
        values = {"step_seconds": seconds, "is_tentative": True}
    with propagate_time_changes(simulation, turn.sequence):
        simulation.turns.filter(pk=turn.pk).update(**values)
    turn.refresh_from_db(fields=["story_time", *NO_STEP])


def _steps_in(body: str) -> Iterator[TimeStep]:
    for sentence in (each for part in body.split("*") for each in sentences(part)):
        if step := next(filter(None, (passing_time.find(sentence, code) for code in CODES)), None):
            yield step
