"""Lists and counts the memories that are at hand in each tier, and those in the archive.

The caps are applied when reading. Nothing is written when a memory slips past one, and it comes
back by itself when there is room again.
"""

from dataclasses import dataclass
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Min, Q, QuerySet

from memories.aging import CAPS
from memories.constants import MemoryState, Tier
from memories.knowledge import NEWEST_FIRST, Viewpoint, known
from memories.models import Remembrance

CACHE_SECONDS = 3600


@dataclass(frozen=True)
class TierLists:
    at_hand: dict[Tier, frozenset[int]]
    total_memories: int  # This counts those at hand and those archived.
    forgotten: int
    oldest_memory: int | None

    @property
    def counts(self) -> dict[str, int]:
        return {tier.value: len(ids) for tier, ids in self.at_hand.items()}

    @property
    def archived(self) -> int:
        return self.total_memories - sum(self.counts.values())

    def place_of(self, memory: Remembrance) -> str:
        if memory.is_forgotten:
            return "forgotten"
        return "at_hand" if memory.pk in self.at_hand[Tier(memory.tier)] else "archived"


def tier_lists_of(viewpoint: Viewpoint) -> TierLists:
    reader = f"{viewpoint.for_player}:{viewpoint.hides_traumas}"
    key = f"shelves:{viewpoint.key}:{reader}:{viewpoint.version()}"
    if (shelves := cache.get(key)) is None:
        cache.set(key, shelves := _compute_tier_lists(viewpoint), CACHE_SECONDS)
    return shelves  # type: ignore[no-any-return]


def at_hand(viewpoint: Viewpoint, shelves: TierLists, *tiers: Tier) -> QuerySet[Any]:
    ids = [pk for tier in tiers for pk in shelves.at_hand[tier]]
    return known(viewpoint).filter(pk__in=ids).order_by(*NEWEST_FIRST)


def archive(viewpoint: Viewpoint, shelves: TierLists, only: str | None = None) -> QuerySet[Any]:
    """Return the memories that are not at hand: the `archived`, the `forgotten`, or both."""
    rows = known(viewpoint, with_forgotten=only != "archived")
    if only == "forgotten":
        rows = rows.filter(state_then=MemoryState.FORGOTTEN)
    at_hand_ids = [pk for ids in shelves.at_hand.values() for pk in ids]
    return rows.exclude(pk__in=at_hand_ids).order_by(*NEWEST_FIRST)


def _compute_tier_lists(viewpoint: Viewpoint) -> TierLists:
    held = known(viewpoint).filter(state_then=MemoryState.HELD).values_list("pk", flat=True)
    at_hand_ids = {}
    for tier, cap in CAPS.items():
        in_tier = held.filter(tier_then=tier)
        newest = in_tier.order_by("is_standing", *NEWEST_FIRST)[:cap]
        at_hand_ids[tier] = frozenset([*newest, *in_tier.filter(pinned_then=True)])
    gone = Q(state_then=MemoryState.FORGOTTEN)
    totals = known(viewpoint, with_forgotten=True).aggregate(
        total_memories=Count("pk", filter=~gone),
        forgotten=Count("pk", filter=gone),
        oldest_memory=Min("learned_at", filter=~gone),
    )
    return TierLists(at_hand_ids, **totals)
