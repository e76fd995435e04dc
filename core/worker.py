"""Stands in for Celery's worker and beat on a machine that has no broker."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from celery import current_app
from django.db import close_old_connections
from django.utils import timezone

from core import jobs

logger = logging.getLogger(__name__)

IDLE_SECONDS = 5  # how soon a job written by another process is noticed
COURTESY_SECONDS = 0.06  # a write is often followed at once by a query, which should not wait


class LocalWorker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="worker", daemon=True)
        self.last_runs: dict[str, datetime] = {}

    def run(self) -> None:
        # This is the only worker, so a job still marked as running was cut off.
        _survive(lambda: jobs.sweep(everything=True))
        slow_work = partial(_survive, partial(jobs.run_queued, slow=True))
        threading.Thread(target=_repeat, args=[slow_work, True], name="slow", daemon=True).start()
        _repeat(self.tick, False)

    def tick(self) -> None:
        for name, entry in current_app.conf.beat_schedule.items():
            last_run = self.last_runs.get(name)
            # Everything runs once at the start: a laptop is seldom on at three in the morning.
            if last_run is None or entry["schedule"].is_due(last_run).is_due:
                self.last_runs[name] = timezone.now()
                _survive(current_app.tasks[entry["task"]].run)
        _survive(partial(jobs.run_queued, slow=False))


def _repeat(work: Callable[[], None], is_slow: bool) -> None:
    while True:
        jobs.announced[is_slow].clear()
        close_old_connections()
        work()
        jobs.announced[is_slow].wait(IDLE_SECONDS)
        time.sleep(COURTESY_SECONDS)


def _survive(work: Callable[[], object]) -> None:
    try:
        work()
    except Exception:
        logger.exception("Background work failed")
