"""Reports the progress of a long request, for another request to read.

It goes through the cache, because the work's own transaction shows nothing until it ends.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar
from uuid import UUID

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from core.batches import IDS_PER_QUERY, in_batches

T = TypeVar("T")

KEPT_SECONDS = 600

_watched: ContextVar[UUID | None] = ContextVar("watched", default=None)


class ProgressMiddleware:
    """Tracks the progress of a request that sends a UUID of its own choosing as `?progress=`."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        watch = None
        with suppress(ValueError):
            watch = UUID(request.GET.get("progress", ""))
        outer = _watched.set(watch)
        try:
            return self.get_response(request)
        finally:
            _watched.reset(outer)
            if watch:
                cache.delete(f"progress:{watch}")


def report(step: str, done: int, total: int) -> None:
    if watch := _watched.get():
        cache.set(f"progress:{watch}", {"step": step, "done": done, "total": total}, KEPT_SECONDS)


def in_steps(items: Sequence[T], step: str, size: int = IDS_PER_QUERY) -> Iterator[Sequence[T]]:
    for number, batch in enumerate(in_batches(items, size)):
        report(step, number * size, len(items))
        yield batch


def of(watch: UUID) -> dict[str, Any]:
    """Return a request's progress, which is 0 of 0 before it begins and after it ends."""
    return dict(cache.get(f"progress:{watch}", {"step": "", "done": 0, "total": 0}))
