from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.dispatch import receiver

from memories.knowledge import Viewpoint
from memories.models import Remembrance
from memories.signals import Cause, Loss, remembrances_lost, skills_wanted
from skills.abilities import NODE_FIELDS, abilities_of
from skills.models import Practice, Skill
from worlds.models import Node, Simulation
from worlds.signals import acquaintances_wanted


@receiver(remembrances_lost)
def take_back_uses(losses: list[Loss], **kwargs: Any) -> None:
    """Whoever turns out not to have been there did nothing there."""
    for loss in losses:
        if loss.cause is Cause.REASSIGNED:
            gone = Remembrance.objects.filter(pk=loss.remembrance_id)
            theirs = Practice.objects.filter(skill__character__in=gone.values("character"))
            theirs.filter(turn__in=gone.values("turn")).delete()


@receiver(skills_wanted)
def name_skills(
    viewpoint: Viewpoint,
    memories: Sequence[Remembrance],
    by_memory: dict[UUID, list[Skill]],
    **kwargs: Any,
) -> None:
    practices = Practice.objects.filter(
        skill__character=viewpoint.character, atom__in=[memory.atom_id for memory in memories]
    )
    shown = list(practices.values_list("atom", "skill"))
    had = {skill.pk: skill for skill in abilities_of(viewpoint).skills} if shown else {}
    for memory_id, skill_id in shown:
        if skill_id in had:
            by_memory[memory_id].append(had[skill_id])


@receiver(acquaintances_wanted)
def name_teachers(simulation: Simulation, character: Node, ids: set[UUID], **kwargs: Any) -> None:
    skills = simulation.skills.filter(character=character, is_removed=False)
    ids.update(pk for row in skills.values_list(*NODE_FIELDS) for pk in row if pk)
