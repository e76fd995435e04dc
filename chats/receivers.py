"""Keeps transcripts and saved conversations in step with the entries of their chats."""

from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from chats import conversations
from chats.models import TranscriptLine
from chats.sync import transcripts
from chats.sync.after_rewind import restore_branches
from memories import signals
from memories.models import Remembrance
from memories.signals import Cause, Loss
from relations.models import Relationship
from relations.signals import conversations_deleting
from stories.signals import entries_restored, simulation_rewinding, simulation_rewound
from worlds.models import Simulation


@receiver(signals.remembrances_lost)
def update_chats(losses: list[Loss], **kwargs: Any) -> None:
    if lost := [loss.remembrance_id for loss in losses if loss.cause != Cause.FORGOTTEN]:
        conversations.follow(Remembrance.objects.filter(pk__in=lost))
    if erased := [loss.remembrance_id for loss in losses if loss.cause == Cause.ERASED]:
        turns = Remembrance.objects.filter(pk__in=erased).values("turn")
        transcripts.note_removal(turns, TranscriptLine.Removal.ERASED)


@receiver(entries_restored)
def restore_conversations(memories: QuerySet[Remembrance], **kwargs: Any) -> None:
    conversations.follow(memories)


@receiver(simulation_rewinding)
def rewind_chats(simulation: Simulation, to_turn: int, **kwargs: Any) -> None:
    conversations.rewind(simulation, to_turn)
    later = simulation.turns.filter(sequence__gt=to_turn)
    transcripts.note_removal(later, TranscriptLine.Removal.REWOUND)


@receiver(simulation_rewound)
def restore_replaced_lines(simulation: Simulation, **kwargs: Any) -> None:
    restore_branches(simulation)


@receiver(conversations_deleting)
def delete_their_chats(relationship: Relationship, conversation: Any, **kwargs: Any) -> None:
    conversations.delete_chats(relationship, conversation)
