"""Says which entries are due for their continuity check, and queues it."""

from django.db.models import F, Q, QuerySet

from core import jobs
from stories import tasks
from worlds.models import Simulation, Turn


def enqueue_check(simulation: Simulation) -> None:
    jobs.enqueue(tasks.check_continuity, simulation.pk, user=simulation.world.owner)


def outdate(simulation: Simulation, which: Q) -> None:
    """Have these checks made again. Their warnings stand until then."""
    if simulation.continuity_checks.filter(which).update(changes=F("changes") + 1):
        enqueue_check(simulation)


def waiting(simulation: Simulation) -> int:
    """Return how many entries are still to be checked."""
    return (
        simulation.continuity_checks.filter(changes__gt=0).count()
        + new_turns(simulation).filter(type=Turn.Type.DIALOG).count()
    )


def new_turns(simulation: Simulation) -> QuerySet[Turn]:
    checked = simulation.turns.filter(continuity_check__isnull=False).order_by("-sequence")
    return simulation.turns.filter(
        sequence__gt=checked.values_list("sequence", flat=True).first() or 0
    )
