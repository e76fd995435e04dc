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

announced = {False: threading.Event(), True: threading.Event()}  # to the quick lane, and the slow


class SlowTask(Task):
    """The local worker runs these in a lane of their own, so that they hold up no others."""


class TryLater(Exception):
    """A task cannot be done now, for a reason that is expected to pass."""

    def __init__(self, *args: object, at_most: int | None = None) -> None:
        super().__init__(*args)
        self.at_most = at_most  # attempts in all


def owe(task: Task, subject: object, *, user: User | None, at_once: bool = False) -> None:
    """Record that `task(subject)` must run. Tasks are idempotent, so equal jobs merge.

    With `at_once`, it does not share the wait of one that has failed.
    """
    identity = {"task": task.name, "subject": str(subject), "user": user}
    if at_once:
        Job.objects.filter(**identity, state=Job.State.WAITING).delete()
    # Updating locks the row, so no worker starts it before this transaction's work is visible.
    if Job.objects.filter(**identity).exclude(state=Job.State.RUNNING).update(error=F("error")):
        return
    job = Job.objects.create(**identity, reissue_at=timezone.now() + PATIENCE)
    transaction.on_commit(lambda: _announce(job.pk), robust=True)


def put_off(task: Task, subject: object, *, user: User | None, by: timedelta) -> None:
    """Owe it once so much time has gone by without another such call."""
    identity = {"task": task.name, "subject": str(subject), "user": user}
    later = {"state": Job.State.WAITING, "reissue_at": timezone.now() + by}
    if not Job.objects.filter(**identity, state=Job.State.WAITING).update(**later):
        Job.objects.create(**identity, **later)


def call_off(task: Task, subject: object) -> None:
    Job.objects.filter(task=task.name, subject=str(subject), state=Job.State.WAITING).delete()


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
        elif error.at_most is not None and job.attempts >= error.at_most:
            row.delete()
            return
        delay = min(FIRST_RETRY * 2 ** min(job.attempts - 1, 10), LONGEST_RETRY)
        # Only the kind of error is kept, as its message could quote a user's text.
        row.update(
            state=Job.State.WAITING, reissue_at=timezone.now() + delay, error=type(error).__name__
        )
    else:
        row.delete()


def run_queued(*, slow: bool | None = None) -> None:
    queued = Job.objects.filter(state=Job.State.QUEUED)
    if slow is not None:
        marked = [name for name, task in current_app.tasks.items() if isinstance(task, SlowTask)]
        queued = queued.filter(task__in=marked) if slow else queued.exclude(task__in=marked)
    while job := queued.first():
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
        for lane in announced.values():
            lane.set()
