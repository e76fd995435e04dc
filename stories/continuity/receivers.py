"""Has entries checked again when something that they rest on changes."""

from typing import Any

from django.db.models import Min, Q
from django.db.models.signals import post_save
from django.dispatch import receiver

from analysis.meaning import reliance
from claims.models import Claim
from core import embedder
from memories import signals
from memories.models import Remembrance
from memories.signals import Cause, Loss
from stories.continuity.queue import enqueue_check, outdate
from worlds.directory import Directory
from worlds.models import Node, Simulation, Turn
from worlds.signals import turn_reworded

IS_WARNING = Q(atom__isnull=False)


@receiver(signals.simulation_read)
def check_what_was_read(simulation: Simulation, **kwargs: Any) -> None:
    enqueue_check(simulation)


@receiver(signals.remembrances_worded)
def check_after_new_memories(
    memories: list[Remembrance], new: set[int], directory: Directory, **kwargs: Any
) -> None:
    simulation = directory.simulation
    if embedder.current() is None and any(memory.atom.speaker_id for memory in memories):
        enqueue_check(simulation)  # No reading will follow and queue it.
    if memories:
        later = Q(turn__sequence__gte=min(memory.sequence for memory in memories))
        if (time := min(memory.learned_at for memory in memories)) < simulation.present:
            later |= Q(turn__story_time__gt=time)
        outdate(simulation, later)


@receiver(signals.remembrances_lost)
def check_after_losses(losses: list[Loss], **kwargs: Any) -> None:
    """What is forgotten from now on changes no earlier entry."""
    undone = [loss.remembrance_id for loss in losses if loss.cause != Cause.FORGOTTEN]
    lost = Remembrance.objects.filter(pk__in=undone).order_by().values_list("simulation")
    for pk, first in lost.annotate(Min("sequence")) if undone else ():
        outdate(Simulation.objects.get(pk=pk), Q(turn__sequence__gte=first))


@receiver(signals.atoms_erasing)
def drop_cached_vectors(**kwargs: Any) -> None:
    reliance.forget_vectors()


@receiver(turn_reworded)
def drop_the_warning_on_other_words(turn: Turn, **kwargs: Any) -> None:
    checks = turn.simulation.continuity_checks
    checks.filter(Q(turn=turn) | Q(atom__event__turn=turn)).update(atom=None, kind="")
    outdate(turn.simulation, Q(turn__sequence__gte=turn.sequence))


@receiver(post_save, sender=Claim)
def check_after_a_written_belief(instance: Claim, **kwargs: Any) -> None:
    if instance.source_id is None:
        outdate(instance.simulation, IS_WARNING & Q(turn__speaker=instance.observer_id))


@receiver(post_save, sender=Node)
def check_after_a_new_description(instance: Node, created: bool, **kwargs: Any) -> None:
    for simulation in (
        () if created or not instance.is_character else instance.world.simulations.all()
    ):
        outdate(simulation, IS_WARNING & Q(turn__speaker=instance))
