from contextlib import suppress

from celery import shared_task
from django.utils.translation import gettext_lazy as _

from core.errors import Conflict, Forbidden
from core.jobs import job_task
from core.llm import background
from transfer.manuscript import Format
from transfer.models import Import

SCENES_PER_JOB = 10  # After so many, other slow jobs get their turn.


@job_task(_("an import"), slow=True)
def run_import(import_id: str) -> None:
    from transfer.imports.lifecycle import Importing

    if source := Import.objects.filter(pk=import_id).first():
        Importing(source).run()


@job_task(_("taking back an import"), slow=True)
def undo_failed_import(import_id: str) -> None:
    """Run the undo as a task of its own, so that its success does not count as the import's."""
    run_import(import_id)


@job_task(_("the language model's guess of who is in each scene"), slow=True)
def propose_presence(import_id: str) -> None:
    from transfer.imports import lifecycle, llm_presence

    waiting = Import.objects.filter(state=Import.State.PREVIEW, format=Format.PROSE)
    if (source := waiting.filter(pk=import_id).first()) and (server := background.server()):
        with background.retry_on_outage(), suppress(Conflict, Forbidden):
            importing = lifecycle.Importing(source)
            if llm_presence.propose(importing, server, SCENES_PER_JOB):
                background.enqueue(propose_presence, source.pk, user=source.user)


@shared_task
def drop_old_uploads() -> None:
    from transfer.imports import lifecycle

    lifecycle.drop_old_uploads()
