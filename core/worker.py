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

IDLE_SECONDS = 5  # A job that another process wrote is noticed within this time.
START_DELAY_SECONDS = 0.06  # A query often follows a write at once, and should not have to wait.
# Slow work shares the interpreter with the requests. It waits a while for a pause in them.
PAUSE_SECONDS, MAX_DELAY_SECONDS = 0.15, 10


class LocalWorker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="worker", daemon=True)
        self.last_runs: dict[str, datetime] = {}

    def run(self) -> None:
        # This is the only worker, so a job still marked as running was cut off.
        _log_errors(lambda: jobs.sweep(everything=True))
        slow_work = partial(_log_errors, partial(jobs.run_queued, slow=True))
        threading.Thread(target=_loop, args=[slow_work, True], name="slow", daemon=True).start()
        _loop(self.tick, False)

    def tick(self) -> None:
        for name, entry in current_app.conf.beat_schedule.items():
            last_run = self.last_runs.get(name)
            # Everything runs once at the start: a laptop is seldom on at three in the morning.
            if last_run is None or entry["schedule"].is_due(last_run).is_due:
                self.last_runs[name] = timezone.now()
                _log_errors(current_app.tasks[entry["task"]].run)
        _log_errors(partial(jobs.run_queued, slow=False))


def _loop(work: Callable[[], None], is_slow: bool) -> None:
    while True:
        jobs.announced[is_slow].clear()
        close_old_connections()
        work()
        jobs.announced[is_slow].wait(IDLE_SECONDS)
        if is_slow:
            wait_for_a_pause(jobs.announced[is_slow])
        else:
            time.sleep(START_DELAY_SECONDS)


def wait_for_a_pause(announced: threading.Event) -> None:
    until = time.monotonic() + MAX_DELAY_SECONDS
    while announced.is_set() and time.monotonic() < until:
        announced.clear()
        time.sleep(PAUSE_SECONDS)


def _log_errors(work: Callable[[], object]) -> None:
    try:
        work()
    except Exception:
        logger.exception("Background work failed")
