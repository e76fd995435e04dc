"""Runs the aging rules: for a whole simulation, for one character, or as a preview."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple
from uuid import UUID

from django.core.cache import cache
from django.db import transaction
from django.db.models import BigIntegerField, Case, Exists, OuterRef, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Least
from django.utils.translation import ngettext

from core import notifications
from core.batches import IDS_PER_QUERY, in_batches
from core.database import large_page_cache
from memories import aging_sets
from memories.aging import Fate
from memories.changes import Changes, delete_transitions, for_change
from memories.knowledge import Viewpoint
from memories.models import Remembrance, Transition
from memories.tier_lists import CACHE_SECONDS
from worlds import clock, time_steps
from worlds.access import editors_of
from worlds.clock import ClockHistory
from worlds.models import Node, Simulation, Turn

CHARACTERS_PER_BATCH = 10
REMEMBRANCES_PER_BATCH = 5000
NOTABLE_IMPORTANCE = 6  # Forgetting is notified from this importance on.


class AgingChange(NamedTuple):
    memory_id: UUID
    character_id: UUID
    kind: str
    from_tier: str
    to_tier: str
    story_time: int
    importance: int
    content: str

    @classmethod
    def of(cls, step: Transition, character_id: UUID) -> "AgingChange":
        memory = step.remembrance
        where = (step.kind, step.from_tier, step.to_tier, step.story_time)
        return cls(memory.atom_id, character_id, *where, memory.importance, memory.content)


@dataclass
class AgingReport:
    until: int
    changes: list[AgingChange] = field(default_factory=list)
    cached: bool = False
    rejuvenated: int = 0  # This counts the memories whose aging was undone.

    @property
    def counts(self) -> dict[str, int]:
        happened = Counter(change.kind for change in self.changes)
        return {fate.value: happened[fate] for fate in Fate}


@transaction.atomic
def process_memories(
    *, character: Node, simulation: Simulation, until: int | None = None, force: bool = False
) -> AgingReport:
    """Age one character, to the clock's time or another. The clock stays where it is."""
    simulation.lock()
    viewpoint = Viewpoint(character, simulation)
    is_set = until is not None or not (simulation.is_real or simulation.now is None)
    until = settled_present(simulation) if until is None else until
    target = until if is_set else None
    if not force and cache.get(_cache_key(viewpoint, target)):
        return AgingReport(until, cached=True)
    report = age(Changes(simulation), until, characters=[character.pk], is_chosen=True)
    cache.set(_cache_key(viewpoint, target), True, CACHE_SECONDS)
    return report


def settled_present(simulation: Simulation) -> int:
    """Return the clock's time without the steps that wait for the author."""
    return time_steps.settled(simulation.present, time_steps.aging_limit(simulation))


def preview(*, simulation: Simulation, until: int, character: Node | None = None) -> AgingReport:
    """Report what aging would do, and store nothing."""
    characters = [character.pk] if character else None
    return age(Changes(simulation), until, characters=characters, store=False, is_chosen=True)


@transaction.atomic
def move_clock(*, simulation: Simulation, to: int, undo_aging: bool = False) -> AgingReport:
    """Set the clock and age everyone. Going back brings nothing back, unless `undo_aging`.

    Going on from steps that wait for the author accepts them.
    """
    simulation.lock()
    accepted = accept_steps(simulation=simulation).changes if to >= simulation.present else []
    clock.set_clock(simulation, to, undoes_aging=undo_aging)
    rejuvenated = _undo_aging(simulation, to) if undo_aging else 0
    aged = age(Changes(simulation), to).changes
    return AgingReport(to, [*accepted, *aged], rejuvenated=rejuvenated)


@transaction.atomic
def accept_steps(*, simulation: Simulation) -> AgingReport:
    """Accept the waiting steps. Memories age in the turns in which that time passed."""
    simulation.lock()
    steps = time_steps.waiting(simulation.turns.all())
    if (first := steps.first()) is None:
        return AgingReport(simulation.present)
    steps.update(is_tentative=False)
    history = ClockHistory.since(simulation, first.sequence)
    return age(Changes(simulation), simulation.present, history=history, is_late=True)


def catch_up(*, simulation: Simulation) -> None:
    """Age to the clock's time whoever has something due. Writers get a turn between batches."""
    if simulation.now is None:
        return
    behind = (
        due(simulation, settled_present(simulation)).values_list("character", flat=True).distinct()
    )
    for batch in in_batches(list(behind), CHARACTERS_PER_BATCH):
        with transaction.atomic():
            simulation.lock()
            if (now := simulation.now) is not None:
                age(Changes(simulation), now, characters=batch)


def simulations_with_something_due() -> list[UUID]:
    starts = time_steps.step_starts(Turn.objects.filter(simulation=OuterRef("pk")))
    now = Case(
        When(clock=Simulation.Clock.REAL, then=int(time.time())),
        default=Least("story_time", Coalesce(Subquery(starts[:1]), "story_time")),
        output_field=BigIntegerField(),
    )
    behind = Remembrance.objects.filter(
        simulation=OuterRef("pk"), due_at__lt=OuterRef("until"), is_set_aside=False
    )
    rows = Simulation.objects.alias(until=now).filter(Exists(behind))
    return list(rows.values_list("pk", flat=True))


def due(simulation: Simulation, until: int) -> QuerySet[Remembrance]:
    return simulation.remembrances.filter(due_at__lt=until, is_set_aside=False)


def age(
    changes: Changes,
    until: int,
    *,
    characters: Sequence[UUID] | None = None,
    history: ClockHistory | None = None,
    store: bool = True,
    unsaved: Sequence[Remembrance] = (),
    is_chosen: bool = False,
    is_late: bool = False,
) -> AgingReport:
    """Age what is due. The `unsaved` are aged before their first save, so each is written once.

    Aging stops at a waiting step, unless the time `is_chosen` by the author. If it `is_late`,
    memories may have changed since the turns in `history`, and age no earlier than that.
    """
    until = until if is_chosen else changes.settled(until)
    rows = due(changes.simulation, until)
    rows = rows if characters is None else rows.filter(character__in=characters)
    ids = sorted(rows.values_list("pk", flat=True))
    for memory in unsaved:
        changes.include(memory)
        changes.age(memory, until, history)
    report = AgingReport(
        until, [AgingChange.of(s, s.remembrance.character_id) for s in changes.transitions]
    )
    if unsaved:
        changes.save()
    with large_page_cache() if len(ids) > IDS_PER_QUERY else nullcontext():
        for batch in in_batches(ids, REMEMBRANCES_PER_BATCH):
            aged = aging_sets.age_by_sets(changes, batch, until, history, is_late=is_late)
            report.changes += [AgingChange.of(s, a.character_id) for a in aged for s in a.steps]
            if store:
                aging_sets.save(changes, aged)
    if store:
        _notify(changes, report)
    return report


def _undo_aging(simulation: Simulation, since: int) -> int:
    """Take back what time did from a moment on, and return how many memories that changed.

    It stops at a change by hand, which has built on what came before.
    """
    changes, changed = Changes(simulation), set[UUID]()
    steps = Transition.objects.filter(remembrance__simulation=simulation)
    steps = steps.filter(by_hand=False, story_time__gte=since)
    ids = list(steps.order_by().values_list("remembrance", flat=True).distinct())
    for batch in in_batches(ids):
        rows = Remembrance.objects.filter(pk__in=batch)
        undone = []
        for memory in for_change(rows.prefetch_related("transitions")):
            newest_first = reversed(list(memory.transitions.all()))
            own = list(takewhile(lambda t: not t.by_hand and t.story_time >= since, newest_first))
            changes.regained += [memory] if own and own[0].kind == Fate.FORGET else []
            changes.wind_back(memory, own[::-1])
            undone += own
        changed.update(step.remembrance.atom_id for step in undone)
        delete_transitions(undone)
        changes.save()
    return len(changed)


def _cache_key(viewpoint: Viewpoint, target: int | None) -> str:
    return f"processed:{viewpoint.key}:{viewpoint.version()}:{target}"


def _notify(changes: Changes, report: AgingReport) -> None:
    engraved = Counter(c.character_id for c in report.changes if c.kind == Fate.ENGRAVE)
    notable = (change for change in report.changes if change.importance >= NOTABLE_IMPORTANCE)
    lost = Counter(change.character_id for change in notable if change.kind == Fate.FORGET)
    if not (engraved or lost):
        return
    simulation = changes.simulation
    where = simulation.world if simulation.is_main else simulation
    editors = list(editors_of(simulation.world))
    for character_id in engraved + lost:
        character = changes.directory.nodes[character_id]
        news = _notification_text(engraved[character_id], lost[character_id])
        text = f"{character.title} ({where}): {news}"
        url = simulation.url("memory-history", character.slug)
        notifications.notify(users=editors, text=text, url=url, subject=character.pk)


def _notification_text(engraved: int, lost: int) -> str:
    kept = ngettext("%d memory became long-term.", "%d memories became long-term.", engraved)
    gone = ngettext(
        "%d important memory was forgotten.", "%d important memories were forgotten.", lost
    )
    return " ".join(text % count for text, count in [(kept, engraved), (gone, lost)] if count)
