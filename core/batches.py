"""Splits work into batches, to bound the memory that it takes or to report its progress.

A query needs no batches for its own sake: `core.sqlite3` lets a list of ids be of any length.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

IDS_PER_QUERY = 900


def in_batches(items: Sequence[T], size: int = IDS_PER_QUERY) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
