"""Updates everything that took its time from the clock, after a retcon has moved the clock."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import OuterRef, Subquery

from memories.services.clock_changes import retime
from skills.models import Practice, Skill
from stories.branches.tables import dated_models, rows_in
from worlds.clock_corrections import ClockCorrection
from worlds.models import Simulation, Turn


@contextmanager
def propagate_time_changes(simulation: Simulation, first_turn: int) -> Iterator[None]:
    """Wrap code that may move or delete entries from `first_turn` on. The caller holds the lock."""
    retiming = ClockCorrection(simulation, first_turn)
    yield
    if not retiming.settle():
        return
    retiming.restamp(rows_in(simulation, Skill), "started")
    for model in dated_models():
        retiming.restamp(rows_in(simulation, model), or_unset=True)
    times = Turn.objects.filter(pk=OuterRef("turn")).values("story_time")
    shown = rows_in(simulation, Practice).filter(turn__isnull=False, sequence__gte=first_turn)
    shown.update(story_time=Subquery(times))
    retime(retiming)
