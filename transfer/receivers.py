from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.translation import gettext as _

from core import jobs
from core.models import Job
from stories.signals import character_corrected, character_split, characters_merging
from transfer import tasks
from transfer.imports import corrections
from transfer.models import Import
from worlds.models import Node


@receiver(post_delete, sender=Import)
def delete_upload(instance: Import, **kwargs: Any) -> None:
    """Delete the file with its import, also when that goes with its user or its world."""
    transaction.on_commit(partial(instance.path.unlink, missing_ok=True))


@receiver(jobs.job_failed)
def end_failed_import(job: Job, **kwargs: Any) -> None:
    """Take back an import that cannot be finished. If that is what failed, leave it as it is."""
    if job.task not in (tasks.run_import.name, tasks.undo_failed_import.name):
        return
    source = Import.objects.filter(pk=job.subject)
    running = source.filter(state=Import.State.RUNNING)
    unfinished = _("This import could not be finished. The server's log has details.")
    if running.update(state=Import.State.UNDOING, error=unfinished):
        jobs.enqueue(tasks.undo_failed_import, job.subject, user=job.user)
    else:
        stuck = _(
            "This import could not be taken back, so some of it may be left. "
            "The server's log has details."
        )
        source.filter(state=Import.State.UNDOING).update(state=Import.State.FAILED, error=stuck)


@receiver(characters_merging)
def merge_cards(keep: Node, drop: Node, **kwargs: Any) -> None:
    corrections.merge_cards(keep, drop)


@receiver(character_split)
def move_card_with_its_name(old: Node, new: Node, **kwargs: Any) -> None:
    corrections.split_card(old, new)


@receiver(character_corrected)
def keep_import_undoable(node: Node, sources: list[Node], **kwargs: Any) -> None:
    corrections.keep_undoable(node, sources)
