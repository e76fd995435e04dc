from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction

BULK_CACHE_KILOBYTES = 128 * 1024


def truncate_wal_on_commit() -> None:
    """Once this commits, empty SQLite's log, which would go on holding what was deleted."""
    transaction.on_commit(_empty_write_ahead_log, robust=True)


def _empty_write_ahead_log() -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def large_page_cache() -> Iterator[None]:
    """Enlarge SQLite's page cache for a bulk write, which touches much of each index."""
    if connection.vendor != "sqlite":
        yield
        return
    with _pragma("cache_size", -BULK_CACHE_KILOBYTES):
        yield


def release_connection() -> None:
    """Before a long wait, give the pool's connection back. The next query takes another."""
    if getattr(connection, "pool", None) and not connection.in_atomic_block:
        connection.close()


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as it is at one moment, while writers go on."""
    if connection.in_atomic_block:
        yield
        return
    database: Any = connections[DEFAULT_DB_ALIAS]
    with ExitStack() as stack, database.cursor() as cursor:
        if database.vendor == "sqlite":  # Any other transaction takes the write lock at once.
            stack.callback(setattr, database, "transaction_mode", database.transaction_mode)
            database.transaction_mode = "DEFERRED"
        stack.enter_context(transaction.atomic())
        if database.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def write_unless_busy(write: Callable[[], object]) -> None:
    """Make a write that can as well be left for later, without waiting for SQLite's lock."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        write()
        return
    with _pragma("busy_timeout", 0), suppress(OperationalError):
        write()


@contextmanager
def _pragma(name: str, value: int) -> Iterator[None]:
    """Change one of SQLite's settings for a while."""
    with connection.cursor() as cursor:
        [usual] = cursor.execute(f"PRAGMA {name}").fetchone()
        cursor.execute(f"PRAGMA {name}={value}")
        try:
            yield
        finally:
            if not connection.needs_rollback:
                cursor.execute(f"PRAGMA {name}={usual}")
