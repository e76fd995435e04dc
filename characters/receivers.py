"""Keeps quests in step with the story and the memories that they are drawn from."""

from typing import Any

from django.db.models import Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from characters.models import QuestWording
from characters.quests import decisions, merging
from memories import signals
from memories.signals import Cause, Loss
from stories.models import Secret
from stories.signals import characters_merging, simulation_rewinding
from worlds.models import Node, Simulation


@receiver(signals.remembrances_lost)
def delete_quest_wordings(losses: list[Loss], **kwargs: Any) -> None:
    if lost := [loss.remembrance_id for loss in losses if loss.cause != Cause.FORGOTTEN]:
        QuestWording.objects.filter(Q(memory__in=lost) | Q(rival_memory__in=lost)).delete()


@receiver(simulation_rewinding)
def rewind_quests(simulation: Simulation, to_turn: int, **kwargs: Any) -> None:
    decisions.rewind(simulation, to_turn)


@receiver(characters_merging)
def merge_quests(keep: Node, drop: Node, **kwargs: Any) -> None:
    merging.merge_quests(keep, drop)


@receiver(post_save, sender=Secret)
def delete_wordings_of_a_secret(instance: Secret, **kwargs: Any) -> None:
    QuestWording.objects.filter(secret=instance).delete()
