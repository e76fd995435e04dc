"""Keeps the model's texts, copies of chats and uploads in step, and reports failed jobs."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.db.models.signals import post_delete
from django.dispatch import receiver

from core import jobs
from core.batches import in_batches
from core.models import Job
from memories import signals
from memories.models import Remembrance
from memories.signals import Cause, Loss
from relations.models import Relationship
from relations.signals import conversations_deleting
from worldream.models import Import, Pitch, TranscriptLine
from worldream.operations import failed_jobs
from worldream.play.chat import sittings, transcripts
from worldream.play.reading.reader import owe_reading
from worlds.directory import Directory


@receiver(signals.remembrances_worded)
def have_them_read(memories: list[Remembrance], directory: Directory, **kwargs: Any) -> None:
    unread = {m.atom_id for m in memories if not (m.is_standing or m.atom.appraisal)}
    owe_reading(directory.simulation, unread)


@receiver(signals.remembrances_lost)
def take_back_copies(losses: list[Loss], **kwargs: Any) -> None:
    for some in in_batches([e.remembrance_id for e in losses if e.cause != Cause.FORGOTTEN]):
        Pitch.objects.filter(Q(memory__in=some) | Q(rival_memory__in=some)).delete()
        sittings.follow(Remembrance.objects.filter(pk__in=some))


@receiver(signals.remembrances_lost)
def note_erased_lines(losses: list[Loss], **kwargs: Any) -> None:
    if erased := [loss.remembrance_id for loss in losses if loss.cause == Cause.ERASED]:
        turns = Remembrance.objects.filter(pk__in=erased).values("turn")
        transcripts.note_removal(turns, TranscriptLine.Removal.ERASED)


@receiver(conversations_deleting)
def delete_their_chats(relationship: Relationship, conversation: Any, **kwargs: Any) -> None:
    sittings.delete_chats(relationship, conversation)


@receiver(post_delete, sender=Import)
def delete_upload(instance: Import, **kwargs: Any) -> None:
    """However an import goes, such as with its user or its world, its file goes too."""
    transaction.on_commit(partial(instance.path.unlink, missing_ok=True))


@receiver(jobs.job_failed)
def report_failed_job(job: Job, is_repeat: bool, **kwargs: Any) -> None:
    failed_jobs.end_import(job)
    if not is_repeat:
        failed_jobs.notify_owner(job)
