"""Brings the database up to date, which every command does first."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from worldream.operations import snapshots

BEFORE = "before-upgrade"
NEWER = "The database has migrations that this Worldream does not know. Is it from a newer release?"
ADVISORY_LOCK = 0x576F726C64  # any number that nothing else in the database locks


def missing_migrations(database: BaseDatabaseWrapper) -> int:
    executor = MigrationExecutor(database)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def is_from_a_newer_release(database: BaseDatabaseWrapper) -> bool:
    loader = MigrationExecutor(database).loader
    return not loader.applied_migrations.keys() <= loader.disk_migrations.keys()


def migrate(*, thorough: bool = False) -> None:
    """If `thorough`, also makes the permissions that an interrupted migration did not get to."""
    with _alone():
        if is_from_a_newer_release(connection):
            raise CommandError(NEWER)
        is_behind, kept = missing_migrations(connection) > 0, None
        if is_behind and connection.vendor == "sqlite" and connection.introspection.table_names():
            # Named by its schema, so that retrying a failed upgrade cannot push the good one out.
            applied = MigrationRecorder(connection).applied_migrations()
            snapshots.back_up(kept := snapshots.new_path(BEFORE, f"{len(applied):04}"))
            print(f"Upgrading the database. As it was, it is in {kept}", file=sys.stderr)
        if is_behind or thorough:
            call_command("migrate", verbosity=0, interactive=False)
        if kept:
            snapshots.prune(BEFORE)


@contextmanager
def _alone() -> Iterator[None]:
    """Several commands may start at once, and with PostgreSQL on several machines."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
