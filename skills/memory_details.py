"""Describes memories for a page or an API answer, with the skills that each shows in use."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

from core.pages import paged
from memories import knowledge
from memories.details import MemoryDetails, describe
from memories.knowledge import Viewpoint
from memories.models import Remembrance
from skills.abilities import abilities_of
from skills.models import Practice

PER_PAGE = 50


def cards_of(
    viewpoint: Viewpoint, memories: Sequence[Remembrance], **options: Any
) -> list[MemoryDetails]:
    """Describe the memories. The options are passed to `memories.details.describe`."""
    atom_ids = [memory.atom_id for memory in memories]
    practices = Practice.objects.filter(skill__character=viewpoint.character, atom__in=atom_ids)
    shown = list(practices.values_list("atom", "skill"))
    skills = {skill.pk: skill for skill in abilities_of(viewpoint).skills} if shown else {}
    by_memory = defaultdict(list)
    for memory_id, skill_id in shown:
        if skill_id in skills:
            by_memory[memory_id].append(skills[skill_id])
    return describe(viewpoint, memories, by_memory, **options)


def page_of_cards(
    request: HttpRequest, viewpoint: Viewpoint, rows: QuerySet[Any]
) -> dict[str, Any]:
    page = paged(request, rows, PER_PAGE)
    memories = knowledge.load(viewpoint, page.object_list)  # type: ignore[arg-type]
    return {"page": page, "cards": cards_of(viewpoint, memories, with_links=False)}
