"""Helpers for the tasks that call the model. They run after the rule-based result is stored."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from celery import Task
from django.conf import settings
from django.utils.translation import gettext as _

from core import jobs
from core.errors import Conflict
from core.llm import connection
from core.llm.connection import Connection
from core.llm.failures import ModelFailure
from core.models import User

TRIES = 3  # An item gets this many tries when the fault may lie with that item.
TIME_LIMIT_SECONDS = 60  # After this many seconds, a task makes no further call.
T = TypeVar("T")


def server() -> Connection | None:
    return None if settings.LLM_REPLIES_ONLY else connection.current()


def required() -> Connection:
    """Return the model for work that a user asks for, or refuse if it may not be used for that."""
    if settings.LLM_REPLIES_ONLY:
        raise Conflict(_("The language model is set to write replies only."), code="replies_only")
    return connection.required()


def enqueue(task: Task, subject: object, *, user: User | None) -> None:
    if server():
        jobs.enqueue(task, subject, user=user, at_once=True)


def within_time_limit(items: Iterable[T]) -> Iterator[T]:
    """Yield at least one item, and more until time is up, because a long job holds up others."""
    until = time.monotonic() + TIME_LIMIT_SECONDS
    for item in items:
        yield item
        if time.monotonic() > until:
            return


@contextmanager
def retry_on_outage() -> Iterator[None]:
    """Have the job wait while the model is away. Any other failure uses up one of its tries."""
    try:
        yield
    except ModelFailure as failure:
        if failure.is_outage:
            raise jobs.TryLater from None
        raise
