"""Tracks the downloads that this process is making, for other threads to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(eq=False)
class Download:
    model: str
    total: int  # bytes
    done: int = 0

    def advance_to(self, done: int) -> None:
        """Record progress. It never goes back, because several counters may report on one file."""
        self.done = min(max(self.done, done), self.total)


_running: list[Download] = []


def running() -> list[Download]:
    return list(_running)


@contextmanager
def tracked(model: str, total: int) -> Iterator[Download]:
    _running.append(download := Download(model, total))
    try:
        yield download
    finally:
        _running.remove(download)
