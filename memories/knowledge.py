"""Reads what a character knows. Recall, context, lists and pages all go through here."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import Count, F, Min, OuterRef, Prefetch, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from analysis.tags import TRAUMA, Category
from core.errors import NotFound
from memories.aging import AgingRules
from memories.constants import MemoryState, Tier
from memories.models import Disposition, MemoryAtom, Mind, Remembrance, Transition
from memories.redaction import MASKED_BY, mask, mask_row
from memories.traits import Traits
from worlds.access import Visit
from worlds.chapters import Chapters
from worlds.clock import time_at
from worlds.known_names import KnownNames
from worlds.models import EventType, Node, Simulation
from worlds.moments import LATEST, Moment

NEWEST_FIRST = ("-learned_at", "-sequence", "-id")
IS_TRAUMA = Q(category=Category.TRAUMA) | Q(tags__icontains=f'"{TRAUMA}"')
CACHE_SECONDS = 3600


@dataclass(frozen=True)
class Viewpoint:
    character: Node
    simulation: Simulation
    moment: Moment = LATEST
    for_player: bool = False  # A player's view leaves out what only the author may know.

    @classmethod
    def of(cls, visit: Visit, character: Node) -> "Viewpoint":
        return cls(character, visit.simulation, visit.moment, visit.is_player)

    @cached_property
    def clock(self) -> int | None:
        """Return the clock's time at the moment, or None if it had not been set."""
        return time_at(self.simulation, self.moment)

    @cached_property
    def now(self) -> int:
        return self.simulation.opening if self.clock is None else self.clock

    @cached_property
    def chapters(self) -> Chapters:
        return Chapters(self.simulation, for_player=self.for_player)

    @cached_property
    def traits(self) -> Traits:
        """Return the character's traits. A player is shown only the states."""
        return Traits(states=self._true_traits.states) if self.for_player else self._true_traits

    @property
    def hides_traumas(self) -> bool:
        return self.for_player and self._true_traits.trauma_filter

    @cached_property
    def names(self) -> KnownNames:
        """Return the names that the character knows, by which a player's view is masked."""
        return KnownNames(self.simulation, self.character)

    @property
    def mask_key(self) -> str:
        """Return a cache key that changes when the same memories would be masked differently."""
        return f"{self.hides_traumas}:{self.names.version}" if self.for_player else ""

    @cached_property
    def _true_traits(self) -> Traits:
        rows = Disposition.objects.filter(simulation=self.simulation, character=self.character)
        latest = rows.filter(self.moment.passed).last()
        return latest.traits if latest else Traits()

    @property
    def rules(self) -> AgingRules:
        return rules_of(self.simulation, self._true_traits, self.character)

    @property
    def key(self) -> str:
        return f"{self.simulation.pk}:{self.character.pk}:{self.moment.time}:{self.moment.turn}"

    def version(self) -> UUID | None:
        """Return a value that changes with every write to these memories, by any process."""
        mind = Mind.objects.filter(simulation=self.simulation, character=self.character)
        return mind.values_list("version", flat=True).first()


def ever_had(rows: QuerySet[Any], field: str = "character") -> Callable[[Viewpoint], bool]:
    """Return a test for whether a character ever had such a row, which spares a slow search."""

    def has_rows(viewpoint: Viewpoint) -> bool:
        return rows.filter(simulation=viewpoint.simulation, **{field: viewpoint.character}).exists()

    return has_rows


has_had_conditions = ever_had(Disposition.objects.exclude(memory_conditions={}))


def forgotten_count(viewpoint: Viewpoint) -> int:
    rows = known(viewpoint, with_forgotten=True).filter(state_then=MemoryState.FORGOTTEN)
    return rows.filter(tier__in=list(Tier)).count()  # Naming the tier lets it use an index.


def rules_of(simulation: Simulation, traits: Traits, character: Node) -> AgingRules:
    world = simulation.world
    forgetting = world.forgetting and not character.is_narrator
    return AgingRules(world.calendar, forgetting, traits, world.language)


def known(viewpoint: Viewpoint, *, with_forgotten: bool = False) -> QuerySet[Any]:
    """Return a character's remembrances, with `tier_then`, `state_then` and `pinned_then`."""
    everyones = Remembrance.objects.filter(simulation=viewpoint.simulation)
    rows = as_of(everyones.filter(character=viewpoint.character), viewpoint.moment)
    if with_forgotten and not viewpoint.for_player:
        return rows
    rows = rows.exclude(state_then=MemoryState.FORGOTTEN)
    return rows.exclude(IS_TRAUMA) if viewpoint.hides_traumas else rows


def hidden_traumas(viewpoint: Viewpoint) -> QuerySet[Remembrance]:
    """Return the memories that the trauma filter keeps from a player."""
    rows = viewpoint.simulation.remembrances.filter(IS_TRAUMA, character=viewpoint.character)
    return rows if viewpoint.hides_traumas else rows.none()


def as_of(rows: QuerySet[Remembrance], moment: Moment) -> QuerySet[Any]:
    """Return the rows that had been learned by a moment, annotated as in `known`."""
    rows = rows.filter(is_set_aside=False)
    if moment.time is not None:
        rows = rows.filter(learned_at__lte=moment.time)
    if moment.turn is not None:
        rows = rows.filter(sequence__lte=moment.turn)
    return rows.annotate(
        tier_then=_column_as_of("tier", "from_tier", moment),
        state_then=_column_as_of("state", "from_state", moment),
        pinned_then=_column_as_of("pinned", "was_pinned", moment),
    )


def prefetch_involved() -> "Prefetch[Any, Any, Any]":
    """Prefetch the involved nodes as lists, as a queryset per atom costs more than its row."""
    return Prefetch("atom__involved", to_attr="about")


def load(viewpoint: Viewpoint, rows: QuerySet[Any]) -> list[Remembrance]:
    """Fetch rows of `known` as they were at the moment. They are for reading only."""
    rows = rows.select_related("atom__place", "atom__speaker", "told_by", "turn__story")
    rows = rows.defer("turn__body", "embedding", "atom__embedding")
    memories: list[Remembrance] = list(rows.prefetch_related(prefetch_involved()))
    earlier = earlier_values(viewpoint.moment, [memory.pk for memory in memories])
    for memory in memories:
        memory.simulation, memory.character = viewpoint.simulation, viewpoint.character
        for field, value in earlier[memory.pk].items():
            setattr(memory, field, value)
        if viewpoint.for_player:
            mask(memory, viewpoint.names)
    return memories


def holders_of(viewpoint: Viewpoint, memory_ids: Collection[UUID]) -> QuerySet[Any]:
    """Return others' remembrances of these memories, with `state_then`. A player gets none."""
    # The atom implies the simulation. Filtering by it would make SQLite scan all its rows.
    rows = as_of(Remembrance.objects.filter(atom__in=memory_ids), viewpoint.moment)
    others = rows.exclude(character=viewpoint.character).exclude(via_narrator=True)
    return others.none() if viewpoint.for_player else others


def local_ids(simulation: Simulation, memory_ids: Iterable[UUID]) -> list[UUID]:
    """Replace each memory id from another branch of the story with this simulation's copy."""
    ids = list(memory_ids)
    if not ids:
        return []
    copies = simulation.atoms.filter(MemoryAtom.copies_of(ids)).values_list("pk", "origin")
    own = {origin or pk: pk for pk, origin in copies}
    origins = dict(MemoryAtom.objects.filter(pk__in=ids).values_list("pk", "origin"))
    return [own.get(origins.get(pk) or pk, pk) for pk in ids]


def find(viewpoint: Viewpoint, memory_id: UUID) -> Remembrance:
    [memory_id] = local_ids(viewpoint.simulation, [memory_id])
    if found := load(viewpoint, known(viewpoint, with_forgotten=True).filter(atom=memory_id)):
        return found[0]
    raise NotFound


def known_node_ids(viewpoint: Viewpoint) -> set[UUID]:
    """Return the nodes that a player finds in the character's memories.

    Someone who only listened in is not among them, nor is someone known only by an alias.
    """
    key = f"heard-of:{viewpoint.key}:{viewpoint.mask_key}:{viewpoint.version()}"
    ids: set[UUID] | None = cache.get(key)
    if ids is None:
        rows = known(viewpoint).order_by()
        ids = {node for _character, node in appearances(viewpoint, rows, "character")}
        for field in ("told_by", "turn__story"):
            named = rows.values_list(field, "unnamed").distinct()
            ids.update(pk for pk, unnamed in named if pk and pk.hex not in unnamed)
        with_handles = rows.filter(Q(wording__contains="@") | Q(details__contains="@"))
        for own_words in with_handles.values_list("wording", "details"):
            ids.update(*map(viewpoint.names.handles_in, own_words))
        cache.set(key, ids, CACHE_SECONDS)
    return ids


def appearances(viewpoint: Viewpoint, rows: QuerySet[Any], by: str) -> set[tuple[Any, UUID]]:
    """Pair each node that a player finds in these memories with the memory's value of `by`."""
    found = set()
    for field in ("atom__involved", "atom__place"):
        linked = rows.filter(**{f"{field}__isnull": False}).order_by()
        for row in linked.values(by, field, *MASKED_BY):
            node, involved = row[field], [row[field]] if field == "atom__involved" else []
            is_new = (row[by], node) not in found
            if is_new and node.hex not in mask_row(row, involved, viewpoint.names)["unnamed"]:
                found.add((row[by], node))
    return found


def featuring(viewpoint: Viewpoint, node: Node) -> QuerySet[Any]:
    """Return the memories in which a player finds the node."""
    linked = Q(atom__place=node) | Q(atom__in=node.involving_atoms.all())
    found = appearances(viewpoint, known(viewpoint).filter(linked), "pk")
    told = Q(told_by=node) & ~Q(unnamed__icontains=node.pk.hex)
    return known(viewpoint).filter(Q(pk__in=[pk for pk, who in found if who == node.pk]) | told)


def shared_with(viewpoint: Viewpoint, other: Node) -> QuerySet[Any]:
    """Return the character's memories that the other was there for too, weightiest first."""
    theirs = known(replace(viewpoint, character=other), with_forgotten=True)
    theirs = theirs.exclude(event_type=EventType.DREAMED)
    theirs = theirs.filter(via_narrator=False, is_standing=False)
    rows = known(viewpoint).filter(atom__in=theirs.values("atom"))
    if viewpoint.for_player:  # A player must not learn who else was listening.
        rows = known(viewpoint).filter(atom__speaker=other, wording="")
    return rows.order_by("-importance", *NEWEST_FIRST)


def history(viewpoint: Viewpoint) -> QuerySet[Transition]:
    rows = known(viewpoint, with_forgotten=True).values("pk")
    return transitions_until(viewpoint.moment).filter(remembrance__in=rows)


def transitions_until(moment: Moment) -> QuerySet[Transition]:
    return Transition.objects.exclude(_later_than(moment))


def later_changes(viewpoint: Viewpoint) -> QuerySet[Any, tuple[int, int, int | None]]:
    """Return each memory known at a past moment, with the count and first id of later changes."""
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


def _column_as_of(column: str, earlier_column: str, moment: Moment) -> F | Coalesce:
    if moment == LATEST:
        return F(column)
    later = Transition.objects.filter(_later_than(moment), remembrance=OuterRef("pk"))
    return Coalesce(Subquery(later.values(earlier_column)[:1]), F(column))


def earlier_values(moment: Moment, ids: Collection[int]) -> dict[int, dict[str, Any]]:
    """Return, for each remembrance, the values of the fields that have changed since the moment."""
    earlier: dict[int, dict[str, Any]] = defaultdict(dict)
    if moment != LATEST:
        later = Transition.objects.filter(_later_than(moment), remembrance__in=ids)
        for pk, before in later.reverse().values_list("remembrance", "before"):
            earlier[pk] |= before
            if not before.keys().isdisjoint({"wording", "details"}):
                earlier[pk]["embedder"] = ""  # Its vector is of the later words.
    return earlier
