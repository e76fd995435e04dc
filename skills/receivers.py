from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.dispatch import receiver

from memories.knowledge import Viewpoint
from memories.models import Remembrance
from memories.signals import Cause, Loss, remembrances_lost, skills_wanted
from skills.models import Practice, Skill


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
    had = viewpoint.character.skills.filter(
        viewpoint.moment.passed, simulation=viewpoint.simulation
    )
    practices = Practice.objects.filter(skill__in=had, atom__in=[m.atom_id for m in memories])
    for practice in practices.select_related("skill"):
        if practice.atom_id:
            by_memory[practice.atom_id].append(practice.skill)
