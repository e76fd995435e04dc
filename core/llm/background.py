"""What the tasks that ask the model have in common. The rules' result is stored before they run."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from celery import Task
from django.conf import settings

from core import jobs
from core.llm import connection
from core.llm.client import ModelFailure
from core.llm.connection import Connection
from core.models import User

TRIES = 3  # for one item, when the fault may lie with that item
STINT = 60  # seconds, after which a task asks no further question
T = TypeVar("T")


def server() -> Connection | None:
    return None if settings.LLM_REPLIES_ONLY else connection.current()


def enqueue(task: Task, subject: object, *, user: User | None) -> None:
    if server():
        jobs.enqueue(task, subject, user=user, at_once=True)


def for_a_while(items: Iterable[T]) -> Iterator[T]:
    """The first always. A job that runs for too long counts as dropped, and holds up others."""
    until = time.monotonic() + STINT
    for item in items:
        yield item
        if time.monotonic() > until:
            return


@contextmanager
def tried_again() -> Iterator[None]:
    """Have the job wait while the model is away. Any other failure uses up one of its tries."""
    try:
        yield
    except ModelFailure as failure:
        if failure.is_outage:
            raise jobs.TryLater from None
        raise
