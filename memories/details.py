"""A memory with all that a page or an API answer shows about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_lazy as _

from memories.aging import AgingStep, next_step
from memories.knowledge import Viewpoint, holders_of, known
from memories.models import Remembrance
from memories.models.dispositions import TRAITS
from memories.recall.associations import associations
from memories.recall.cache import index_of
from memories.recall.documents import DocumentReader
from memories.tier_lists import TierLists, tier_lists_of
from memories.traits import Mark, Trait, mark
from worlds.directory import Directory
from worlds.models import Node

FIELD_LABELS = {
    "importance": _("importance"),
    "emotional_weight": _("emotional weight"),
    "involved": _("participants"),
    "content": _("short wording"),
    "category": _("category"),
    "triggers": _("triggers"),
    "effects": _("effects"),
}


@dataclass(frozen=True)
class MemoryDetails:
    memory: Remembrance
    shelf: str  # This is at_hand, archived or forgotten.
    step: AgingStep | None
    linked: list[UUID]
    is_shared: bool
    marks: list[Mark]
    skills: list[Any]  # The memory shows these being learned or used.

    @property
    def labelled_marks(self) -> list[str]:
        return [f"{TRAITS[m['trait']]}: {m['cause']}".removesuffix(": ") for m in self.marks]

    @property
    def models_part(self) -> list[str]:
        return [str(FIELD_LABELS[name]) for name in self.memory.by_model]

    @property
    def others(self) -> list[Node]:
        return [n for n in self.memory.involved if n.pk != self.memory.character_id]


def describe(
    viewpoint: Viewpoint,
    memories: Sequence[Remembrance],
    skills: Mapping[UUID, list[Any]],
    *,
    shelves: TierLists | None = None,
    with_links: bool = True,
) -> list[MemoryDetails]:
    shelves, rules = shelves or tier_lists_of(viewpoint), viewpoint.rules
    links = _links(viewpoint, memories) if with_links and memories else {}
    others = holders_of(viewpoint, [memory.atom_id for memory in memories])
    shared = set(others.values_list("atom", flat=True).distinct())
    veiled = [mark(Trait.TRAUMA_FILTER, "")] if viewpoint.traits.trauma_filter else []
    return [
        MemoryDetails(
            memory,
            shelves.place_of(memory),
            next_step(memory, rules),
            links.get(memory.pk, []),
            memory.atom_id in shared,
            [*memory.marks, *(veiled if memory.is_trauma else [])],
            skills.get(memory.atom_id, []),
        )
        for memory in memories
    ]


def _links(viewpoint: Viewpoint, memories: Sequence[Remembrance]) -> dict[int, list[UUID]]:
    """Return the author's links, then associations, to memories that are still remembered."""
    targets = known(viewpoint).filter(atom__in={pk for memory in memories for pk in memory.linked})
    held = list(targets.order_by("pk").values_list("atom", flat=True))
    by_hand = {m.pk: [pk for pk in held if str(pk) in m.linked] for m in memories}
    reader = DocumentReader(viewpoint, Directory.for_reading(viewpoint.simulation))
    with index_of(viewpoint, reader.directory) as index:
        associated = {m.pk: associations(index, m.pk, reader.names(m)) for m in memories}
    associated_ids = {pk for ids in associated.values() for pk in ids}
    wanted = Remembrance.objects.only("atom").in_bulk(associated_ids)
    return {
        pk: list(dict.fromkeys([*by_hand[pk], *(wanted[i].atom_id for i in ids if i in wanted)]))
        for pk, ids in associated.items()
    }
