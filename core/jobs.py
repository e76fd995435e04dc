"""A queue of background jobs, kept in the database.

A job is written in the transaction that causes it and announced after the commit. Celery, or the
local worker, only carries the announcement: if that is lost, the sweep makes it again. A
running job renews its lease, so one whose lease has run out has lost its worker.

A job waits while something that it needs is unavailable. One that goes wrong in any other way
is given up after a few tries.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, cast

from celery import Task, current_app, shared_task
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError

from core import health, outages
from core.models import Job, User

logger = logging.getLogger(__name__)

SLOW_QUEUE = "worldream-slow"
RENEWALS_PER_LEASE = 3
SUSPECT_AFTER = 3  # After this many attempts, it may be the job that kills its workers.
MAX_FAILURES = 3
FAILED_KEPT = timedelta(days=7)
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=1)

announced = {False: threading.Event(), True: threading.Event()}  # The key is `is_slow`.

# It is sent in the transaction that gives a job up. `is_repeat` means the same work failed before.
job_failed = Signal()


class SlowTask(Task):
    """A task that runs on a separate thread or queue, so that it holds up no others."""


def job_task(label: object, *, slow: bool = False) -> Callable[[Callable[[str], None]], Task]:
    """Declare a task that is enqueued as a job. Its owner reads the label if the job fails."""
    options: dict[str, Any] = {"label": label, "base": SlowTask if slow else Task}
    return cast(Callable[..., Task], shared_task(**options))


class TryLater(Exception):
    """A task cannot be done now, for a reason that is expected to pass."""


def enqueue(task: Task, subject: object, *, user: User | None, at_once: bool = False) -> None:
    """Record that `task(subject)` must run. Tasks are idempotent, so equal jobs merge.

    With `at_once`, it does not wait for the retry of an equal job that has failed.
    """
    identity = {"task": task.name, "subject": str(subject), "user": user}
    if at_once:
        Job.objects.filter(**identity, state=Job.State.WAITING).delete()
    # Updating locks the row, so no worker starts it before this transaction's work is visible.
    unstarted = Job.objects.filter(**identity, state__in=[Job.State.QUEUED, Job.State.WAITING])
    if unstarted.update(error=F("error")):
        transaction.on_commit(_wake_local_worker)  # It holds slow work back while more comes in.
        return
    job = Job.objects.create(**identity, reissue_at=_lease_end())
    transaction.on_commit(lambda: _announce(job.pk, job.task), robust=True)


def continue_later(task: Task, subject: object) -> None:
    """Queue a running job again for whoever awaits it, so that other jobs get their turn."""
    running = Job.objects.filter(task=task.name, subject=str(subject), state=Job.State.RUNNING)
    for user in {job.user for job in running} or {None}:
        enqueue(task, subject, user=user)


def debounce(task: Task, subject: object, *, user: User | None, by: timedelta) -> None:
    """Run the task once this much time has passed without another such call."""
    identity = {"task": task.name, "subject": str(subject), "user": user}
    later = {"state": Job.State.WAITING, "reissue_at": timezone.now() + by}
    if not Job.objects.filter(**identity, state=Job.State.WAITING).update(**later):
        Job.objects.create(**identity, **later)


def cancel(task: Task, subject: object) -> None:
    Job.objects.filter(task=task.name, subject=str(subject), state=Job.State.WAITING).delete()


def run(job_id: int) -> None:
    """Do one job, unless another worker has taken it."""
    row = Job.objects.filter(pk=job_id)
    claimed = row.filter(state=Job.State.QUEUED).update(
        state=Job.State.RUNNING, attempts=F("attempts") + 1, reissue_at=_lease_end()
    )
    if not claimed or (job := row.first()) is None:
        return
    # If it is issued again meanwhile, more work may have merged into it, and it must stay.
    row = row.filter(state=Job.State.RUNNING, attempts=job.attempts)
    try:
        with _lease_renewed(row):
            current_app.tasks[job.task].run(job.subject)
    except Exception as error:
        if outages.is_disk_full(error):
            health.note_full_disk()
        # Only the kind of error is kept, as its message could quote a user's text.
        kind = type(error).__name__
        if isinstance(error, TryLater):
            _retry_later(row, job, kind)
        elif outages.refusal_for(error):
            logger.warning("%s waits for the disk or the database: %s", job, error)
            _retry_later(row, job, kind)
        else:
            logger.exception("%s failed", job)
            _count_failure(row, job, kind)
    else:
        with transaction.atomic():
            row.delete()
            _earlier_failures(job).delete()


@contextmanager
def run_inline(task: Task, subject: object, *, user: User | None) -> Iterator[None]:
    """Hold a job while a command does its work. If the command dies, the sweep takes over."""
    identity = {"task": task.name, "subject": str(subject), "user": user}
    job = Job.objects.create(**identity, state=Job.State.RUNNING, reissue_at=_lease_end())
    row = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=0)
    with _lease_renewed(row):
        yield
    row.delete()


def run_queued(*, slow: bool | None = None) -> None:
    queued = Job.objects.filter(state=Job.State.QUEUED)
    if slow is not None:
        marked = [name for name, task in current_app.tasks.items() if isinstance(task, SlowTask)]
        queued = queued.filter(task__in=marked) if slow else queued.exclude(task__in=marked)
    while job := queued.first():
        run(job.pk)


def sweep(*, everything: bool = False) -> None:
    """Queue the jobs that were dropped, or have waited long enough, again.

    The only worker passes `everything` as it starts. That still spares the jobs that commands hold.
    """
    is_due = Q(reissue_at__lte=timezone.now())
    is_worker_job = ~Q(state=Job.State.RUNNING, attempts=0)
    unfinished = Job.objects.exclude(state=Job.State.FAILED)
    overdue = unfinished.filter(is_due | is_worker_job if everything else is_due)
    for job in list(overdue):
        row = overdue.filter(pk=job.pk)
        if job.state == Job.State.RUNNING and job.attempts >= SUSPECT_AFTER:
            _count_failure(row, job, "WorkerLost")
        elif row.update(state=Job.State.QUEUED, reissue_at=_lease_end()):
            _announce(job.pk, job.task)


def retry_now(rows: QuerySet[Job]) -> None:
    """Queue jobs that wait or have failed, with all of their tries ahead of them."""
    stopped = rows.filter(state__in=[Job.State.WAITING, Job.State.FAILED])
    stopped.update(state=Job.State.WAITING, failures=0, reissue_at=timezone.now())
    sweep()


def drop_old_failures() -> None:
    long_ago = timezone.now() - FAILED_KEPT
    Job.objects.filter(state=Job.State.FAILED, reissue_at__lt=long_ago).delete()


def pending_count(user: User) -> int:
    return user.jobs.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING]).count()


def failed_count(user: User) -> int:
    return user.jobs.filter(state=Job.State.FAILED).count()


def _retry_later(row: QuerySet[Job], job: Job, error: str) -> None:
    delay = min(FIRST_RETRY * 2 ** min(job.attempts - 1, 10), LONGEST_RETRY)
    retry_at = timezone.now() + delay
    row.update(state=Job.State.WAITING, reissue_at=retry_at, error=error, failures=job.failures)


@transaction.atomic
def _count_failure(row: QuerySet[Job], job: Job, error: str) -> None:
    job.failures += 1
    if job.failures < MAX_FAILURES:
        _retry_later(row, job, error)
    elif row.update(
        state=Job.State.FAILED, reissue_at=timezone.now(), error=error, failures=job.failures
    ):
        replaced, _by_model = _earlier_failures(job).delete()
        job_failed.send(Job, job=job, is_repeat=bool(replaced))


def _earlier_failures(job: Job) -> QuerySet[Job]:
    same = Job.objects.filter(task=job.task, subject=job.subject, user=job.user_id)
    return same.filter(state=Job.State.FAILED).exclude(pk=job.pk)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE)


@contextmanager
def _lease_renewed(row: QuerySet[Job]) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(settings.JOB_LEASE / RENEWALS_PER_LEASE):
            with suppress(DatabaseError), closing(connection):
                row.update(reissue_at=_lease_end())

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _wake_local_worker() -> None:
    for event in announced.values():
        event.set()


def _announce(job_id: int, task: str) -> None:
    from core.tasks import run_job

    if not settings.CELERY_BROKER_URL:
        _wake_local_worker()
        return
    is_slow = isinstance(current_app.tasks.get(task), SlowTask)
    queue = SLOW_QUEUE if is_slow else settings.CELERY_TASK_DEFAULT_QUEUE
    try:
        run_job.apply_async((job_id,), queue=queue, retry=False)
    except BrokerError as error:
        logger.warning("The broker is away, so a job waits for the sweep: %s", error)
