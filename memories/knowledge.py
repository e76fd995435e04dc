"""The one door to what a character knows. Recall, context, lists and pages all come through it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from core.errors import NotFound
from core.prepared import Prepared, Slot
from memories.aging import Rules
from memories.models import Disposition, Mind, Remembrance, Transition
from memories.traits import Traits
from memories.vocabulary import State
from worlds.clock import time_at_turn
from worlds.models import EventType, Node, Simulation

NEWEST_FIRST = ("-learned_at", "-sequence", "-id")


@dataclass(frozen=True)
class Moment:
    """A story time, a turn, or both. With neither, everything that has been recorded."""

    time: int | None = None
    turn: int | None = None

    @property
    def passed(self) -> Q:
        """Of `Dated` rows, those that had been written by then."""
        passed = Q()
        if self.time is not None:
            passed &= Q(story_time=None) | Q(story_time__lte=self.time)
        if self.turn is not None:
            passed &= Q(sequence__lte=self.turn)
        return passed


LATEST = Moment()


@dataclass(frozen=True)
class Viewpoint:
    character: Node
    simulation: Simulation
    moment: Moment = LATEST

    @cached_property
    def now(self) -> int:
        if self.moment.time is not None:
            return self.moment.time
        then = None if self.moment.turn is None else time_at_turn(self.simulation, self.moment.turn)
        return self.simulation.present if then is None else then

    @cached_property
    def traits(self) -> Traits:
        if self.moment == LATEST:
            found = _latest_disposition(simulation=self.simulation.pk, character=self.character.pk)
        else:
            rows = Disposition.objects.filter(simulation=self.simulation, character=self.character)
            found = list(rows.filter(self.moment.passed).reverse()[:1])
        traits: Traits = found[0].traits if found else Traits()
        return traits

    @property
    def rules(self) -> Rules:
        return rules_of(self.simulation, self.traits)

    @property
    def key(self) -> str:
        return f"{self.simulation.pk}:{self.character.pk}:{self.moment.time}:{self.moment.turn}"

    def version(self) -> UUID | None:
        """Changes with every write to this character's memories, by any process."""
        mind = Mind.objects.filter(simulation=self.simulation, character=self.character)
        return mind.values_list("version", flat=True).first()


@Prepared
def _latest_disposition() -> QuerySet[Disposition]:
    rows = Disposition.objects.filter(simulation=Slot("simulation"), character=Slot("character"))
    return rows.reverse()[:1]


def rules_of(simulation: Simulation, traits: Traits) -> Rules:
    world = simulation.world
    return Rules(world.calendar, world.forgetting, traits, world.language)


def known(viewpoint: Viewpoint, *, with_forgotten: bool = False) -> QuerySet[Any]:
    """A character's remembrances, with `tier_then`, `state_then` and `pinned_then` to filter by."""
    moment = viewpoint.moment
    rows = Remembrance.objects.filter(
        simulation=viewpoint.simulation, character=viewpoint.character
    )
    if moment.time is not None:
        rows = rows.filter(learned_at__lte=moment.time)
    if moment.turn is not None:
        rows = rows.filter(sequence__lte=moment.turn)
    marked = rows.annotate(
        tier_then=_as_it_was("tier", "from_tier", moment),
        state_then=_as_it_was("state", "from_state", moment),
        pinned_then=_as_it_was("pinned", "was_pinned", moment),
    )
    return marked if with_forgotten else marked.exclude(state_then=State.FORGOTTEN)


def load(viewpoint: Viewpoint, rows: QuerySet[Any], *, vectors: bool = False) -> list[Remembrance]:
    """Fetch rows of `known` as they were at the moment. They are for reading only."""
    rows = rows.select_related("atom__place", "atom__speaker", "told_by", "turn__story")
    rows = rows.prefetch_related("atom__involved").defer("turn__body")
    memories: list[Remembrance] = list(
        rows if vectors else rows.defer("embedding", "atom__embedding")
    )
    earlier = earlier_values(viewpoint.moment, [memory.pk for memory in memories])
    for memory in memories:
        memory.simulation, memory.character = viewpoint.simulation, viewpoint.character
        for field, value in earlier[memory.pk].items():
            setattr(memory, field, value)
    return memories


def find(viewpoint: Viewpoint, memory_id: UUID) -> Remembrance:
    if found := load(viewpoint, known(viewpoint, with_forgotten=True).filter(atom=memory_id)):
        return found[0]
    raise NotFound


def shared_with(viewpoint: Viewpoint, other: Node) -> QuerySet[Any]:
    """What the character remembers that the other was there for too, weightiest first."""
    theirs = known(replace(viewpoint, character=other), with_forgotten=True)
    theirs = theirs.exclude(event_type=EventType.DREAMED)
    rows = known(viewpoint).filter(atom__in=theirs.values("atom"))
    return rows.order_by("-importance", *NEWEST_FIRST)


def history(viewpoint: Viewpoint) -> QuerySet[Transition]:
    rows = known(viewpoint, with_forgotten=True).values("pk")
    transitions = Transition.objects.filter(remembrance__in=rows)
    return transitions.exclude(_later_than(viewpoint.moment))


def wound_back(viewpoint: Viewpoint) -> QuerySet[Any, tuple[int, int, int | None]]:
    """Each memory known at a past moment, with the count and the first of its later changes."""
    later = Transition.objects.filter(_later_than(viewpoint.moment), remembrance=OuterRef("pk"))
    each = later.order_by().values("remembrance")
    count, first = (Subquery(each.annotate(n=how("pk")).values("n")) for how in (Count, Min))
    return known(viewpoint).values_list("pk", count, first)


def _later_than(moment: Moment) -> Q:
    later = Q()
    if moment.time is not None:
        # Time acts strictly after a deadline; the author acts at once.
        later |= Q(story_time__gt=moment.time) | Q(story_time=moment.time, by_hand=False)
    if moment.turn is not None:
        later |= Q(sequence__gt=moment.turn)
    return later


def _as_it_was(column: str, earlier_column: str, moment: Moment) -> F | Coalesce:
    if moment == LATEST:
        return F(column)
    later = Transition.objects.filter(_later_than(moment), remembrance=OuterRef("pk"))
    return Coalesce(Subquery(later.values(earlier_column)[:1]), F(column))


def earlier_values(moment: Moment, ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """For each remembrance, the fields that were otherwise at the moment."""
    earlier: dict[int, dict[str, Any]] = defaultdict(dict)
    if moment != LATEST:
        later = Transition.objects.filter(_later_than(moment), remembrance__in=ids)
        for pk, before in later.reverse().values_list("remembrance", "before"):
            earlier[pk] |= before
            if not before.keys().isdisjoint({"wording", "details"}):
                earlier[pk]["embedder"] = ""  # its vector is of the later words
    return earlier
