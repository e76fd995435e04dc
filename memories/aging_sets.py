"""Ages remembrances by sets.

The witnesses of an entry mostly hold it alike. So the rules run on one sample of each set of equal
remembrances, and what became of the sample is written for all of them.
"""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import JSONField, OuterRef, Subquery, TextField
from django.db.models.functions import Cast

from core.bulk_writes import columns_of, insert_like, update_columns
from memories import signals
from memories.aging import Fate
from memories.changes import Changes, for_change, next_revision, touch
from memories.models import Remembrance, Transition
from memories.signals import Loss
from worlds.clock import ClockHistory

# The rules read none of these. Remembrances are equal if all their other fields are.
UNREAD_FIELDS = {
    *("id", "simulation", "character", "turn", "created_at", "retconned_at", "revision"),
    *("event_type", "told_by", "confidence", "stance", "embedding", "embedder"),
}
COMPARED = [
    Cast(field.name, TextField())
    if isinstance(field, JSONField) or field.is_relation
    else field.name
    for field in Remembrance._meta.fields
    if field.name not in UNREAD_FIELDS
]

Holders = list[tuple[int, UUID]]  # Each is the id of a remembrance and that of its character.


class Aged(NamedTuple):
    """A remembrance, and what became of the sample that stands for it."""

    pk: int
    character_id: UUID
    sample: Remembrance
    steps: list[Transition]


def age_by_sets(
    changes: Changes,
    ids: Sequence[int],
    until: int,
    history: ClockHistory | None = None,
    *,
    is_late: bool = False,
) -> list[Aged]:
    """Work out what time does to these remembrances, in the order of their ids. Save nothing."""
    sets = {holders[0][0]: holders for holders in _equal_sets(changes, ids, is_late=is_late)}
    rows, aged = Remembrance.objects.filter(pk__in=list(sets)), []
    for memory in for_change(rows.prefetch_related("transitions") if is_late else rows):
        for holders in _by_wording(changes, memory, sets[memory.pk]):
            sample = copy(memory)
            sample.character_id = holders[0][1]
            if is_late:
                changes.wind_back(sample, [])
            changes.age(sample, until, history)
            aged += [Aged(pk, who, sample, changes.transitions) for pk, who in holders]
            changes.discard()
    return sorted(aged, key=lambda each: each.pk)


def save(changes: Changes, aged: Sequence[Aged]) -> None:
    simulation = changes.simulation.pk
    steps = [(each, step) for each in aged for step in each.steps]
    names = sorted(
        {"due_at", "changed_at", *(name for _each, step in steps for name in step.after)}
    )
    columns = columns_of([each.sample for each in aged], names)
    columns["revision"] = [next_revision(simulation)] * len(aged)
    update_columns(Remembrance, [each.pk for each in aged], columns)
    insert_like(
        Transition,
        [step for _each, step in steps],
        remembrance_id=[each.pk for each, _step in steps],
        disposition_id=[changes.dispositions.now(each.character_id).pk for each, _step in steps],
    )
    touch((simulation, each.character_id) for each in aged)
    losses = [
        Loss.by(step, changes.turns.get(step.sequence))._replace(remembrance_id=each.pk)
        for each, step in steps
        if step.kind == Fate.FORGET
    ]
    if losses:
        signals.remembrances_lost.send(Remembrance, losses=losses)


def _equal_sets(changes: Changes, ids: Sequence[int], *, is_late: bool) -> list[Holders]:
    """Group the remembrances that are equal, and whose holders' memory works alike."""

    @cache
    def kind_of_mind(who: UUID) -> tuple[str, bool]:
        return repr(changes.dispositions.now(who).traits), changes.directory.nodes[who].is_narrator

    compared: list[Any] = [*COMPARED]
    if is_late:
        latest = Transition.objects.filter(remembrance=OuterRef("pk")).reverse()
        compared += [Subquery(latest.values(name)[:1]) for name in ("story_time", "sequence")]
    sets = defaultdict(list)
    rows = Remembrance.objects.filter(pk__in=ids).order_by("pk")
    for pk, who, *values in rows.values_list("pk", "character", *compared):
        sets[(kind_of_mind(who), *values)].append((pk, who))
    return list(sets.values())


def _by_wording(changes: Changes, memory: Remembrance, holders: Holders) -> list[Holders]:
    """Set apart the holders whom a memory is about, since its new wording leaves them out."""
    step = changes.next_step(memory) if len(holders) > 1 else None
    if step is None or step.fate not in (Fate.COMPRESS, Fate.ENGRAVE):
        return [holders]
    subjects, sets = changes.reworder.subjects_of(memory), defaultdict(list)
    for pk, who in holders:
        sets[who if who in subjects else None].append((pk, who))
    return list(sets.values())
