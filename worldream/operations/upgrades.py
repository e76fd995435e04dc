"""Brings the database up to date, which every command does first."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from core import outages
from core.database import truncate_wal_on_commit
from worldream.operations import backups

NEWER = "The database has migrations that this Worldream does not know. Is it from a newer release?"
ADVISORY_LOCK = 0x576F726C64  # Any number will do that nothing else in the database locks.


def missing_migrations(database: BaseDatabaseWrapper) -> int:
    executor = MigrationExecutor(database)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def is_from_a_newer_release(database: BaseDatabaseWrapper) -> bool:
    loader = MigrationExecutor(database).loader
    return not loader.applied_migrations.keys() <= loader.disk_migrations.keys()


def prepare_database(*, thorough: bool = False, expire_backups: bool = True) -> None:
    """Check the settings, bring the database up to date, and delete the backups that are due."""
    call_command("check", tags=["worldream"], stdout=io.StringIO())
    try:
        migrate(thorough=thorough)
    except DatabaseError as error:
        if outages.is_disk_full(error):
            raise
        raise CommandError(f"Cannot open the database: {error}") from error
    if expire_backups:
        backups.expire_backups()


def migrate(*, thorough: bool = False) -> None:
    """Apply missing migrations. `thorough` also makes permissions that an aborted run missed."""
    with _migration_lock():
        if is_from_a_newer_release(connection):
            raise CommandError(NEWER)
        is_behind = missing_migrations(connection) > 0
        if is_behind and connection.vendor == "sqlite" and connection.introspection.table_names():
            print(f"Upgrading the database. As it was, it is in {_back_up()}", file=sys.stderr)
        if is_behind or thorough:
            call_command("migrate", verbosity=0, interactive=False)
        if is_behind:
            truncate_wal_on_commit()
        _unfinished_upgrade().unlink(missing_ok=True)


def _back_up() -> Path:
    """Return the backup from before this upgrade, which is named by its number of migrations.

    An upgrade that failed halfway keeps its first backup, as no release could use a later one.
    """
    applied = MigrationRecorder(connection).applied_migrations()
    path = backups.new_path(backups.BEFORE_UPGRADE, f"{len(applied):04}")
    marker = _unfinished_upgrade()
    if marker.exists() and (first := path.parent / marker.read_text()).is_file() and first < path:
        return first
    backups.back_up(path)
    marker.write_text(path.name)
    return path


def _unfinished_upgrade() -> Path:
    """Return the file that holds the backup's name while an upgrade is unfinished."""
    return Path(settings.DATA_DIR / "unfinished-upgrade")


@contextmanager
def _migration_lock() -> Iterator[None]:
    """Hold the migration lock, as several commands may start at once, even on several machines."""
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
