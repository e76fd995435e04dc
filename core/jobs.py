"""The ledger of owed work.

A job is written in the transaction that causes it and announced after the commit. Celery, or the
local worker, only carries the announcement: if that is lost, the sweep makes it again.
"""

import logging
import threading
from datetime import timedelta

from celery import Task, current_app
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from core.models import Job, User

logger = logging.getLogger(__name__)

PATIENCE = timedelta(minutes=10)  # a job queued or running for longer counts as dropped
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=1)

announced = threading.Event()


class TryLater(Exception):
    """A task cannot be done now, for a reason that is expected to pass."""


def owe(task: Task, subject: object, *, user: User | None) -> None:
    """Record that `task(subject)` must run. Tasks are idempotent, so equal jobs merge."""
    identity = {"task": task.name, "subject": str(subject), "user": user}
    # Updating locks the row, so no worker starts it before this transaction's work is visible.
    if Job.objects.filter(**identity).exclude(state=Job.State.RUNNING).update(error=F("error")):
        return
    job = Job.objects.create(**identity, reissue_at=timezone.now() + PATIENCE)
    transaction.on_commit(lambda: _announce(job.pk), robust=True)


def run(job_id: int) -> None:
    """Do one job, unless another worker has taken it."""
    row = Job.objects.filter(pk=job_id)
    claimed = row.filter(state=Job.State.QUEUED).update(
        state=Job.State.RUNNING, attempts=F("attempts") + 1, reissue_at=timezone.now() + PATIENCE
    )
    if not claimed or (job := row.first()) is None:
        return
    try:
        current_app.tasks[job.task].run(job.subject)
    except Exception as error:
        if not isinstance(error, TryLater):
            logger.exception("%s failed and will be tried again", job)
        delay = min(FIRST_RETRY * 2 ** min(job.attempts - 1, 10), LONGEST_RETRY)
        # Only the kind of error is kept, as its message could quote a user's text.
        row.update(
            state=Job.State.WAITING, reissue_at=timezone.now() + delay, error=type(error).__name__
        )
    else:
        row.delete()


def run_queued() -> None:
    while job := Job.objects.filter(state=Job.State.QUEUED).first():
        run(job.pk)


def sweep(*, everything: bool = False) -> None:
    """Queue again what was dropped, and what has waited long enough."""
    now = timezone.now()
    overdue = Job.objects.all() if everything else Job.objects.filter(reissue_at__lte=now)
    for job_id in list(overdue.values_list("pk", flat=True)):
        if overdue.filter(pk=job_id).update(state=Job.State.QUEUED, reissue_at=now + PATIENCE):
            _announce(job_id)


def pending_count(user: User) -> int:
    return user.jobs.exclude(state=Job.State.WAITING).count()


def _announce(job_id: int) -> None:
    if settings.CELERY_BROKER_URL:
        current_app.send_task("core.tasks.run_job", args=[job_id], retry=False)
    else:
        announced.set()
