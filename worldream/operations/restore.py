"""Puts a backup in place of all that the database holds, in one transaction."""

import shutil
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F, Max
from django.utils import timezone

from core.database import large_page_cache, truncate_wal_on_commit
from core.errors import Conflict, Invalid
from core.models import Job, Removal, User
from memories.models import Mind, Remembrance
from worldream.operations import backups, upgrades
from worldream.operations.credentials import Credentials
from worldream.operations.removals import apply_removals
from worldream.operations.tables import lock_tables, replace_rows

DEADLOCK, TRIES = "40P01", 5


def restore(path: Path, *, replace: bool) -> Path | None:
    """Restore a backup, and return the path of a new backup of what it replaced."""
    is_in_use = User.objects.exists()
    if is_in_use and not replace:
        raise Conflict("This database has accounts. Add --replace to put the backup in its place.")
    with _copy_of(path) as backup:
        has_records = Removal._meta.db_table in backup.introspection.table_names()
        if upgrades.missing_migrations(backup):
            backups.migrate(backup)
        if kept := backups.new_path(backups.BEFORE_RESTORE) if is_in_use else None:
            backups.back_up(kept)
        for tries_left in reversed(range(TRIES)):
            try:
                _swap(backup, has_records=has_records)
                break
            except OperationalError as error:  # A request may lock the tables in another order.
                if not tries_left or getattr(error.__cause__, "sqlstate", None) != DEADLOCK:
                    raise
    backups.expire_backups()
    return kept


@contextmanager
def _copy_of(path: Path) -> Iterator[BaseDatabaseWrapper]:
    """Open a copy, so that migrating never writes to the backup itself."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as folder:
        copy = Path(shutil.copyfile(path, Path(folder, "backup")))
        if (log := path.with_name(f"{path.name}-wal")).exists():  # It is a data folder's database.
            shutil.copyfile(log, Path(folder, "backup-wal"))
        _require_intact(copy, shown_as=path)
        with backups.opened(copy) as backup:
            if upgrades.is_from_a_newer_release(backup):
                raise Invalid(f"{path} is from a newer Worldream. Upgrade this one first.")
            yield backup


def _require_intact(path: Path, shown_as: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as database:
            [verdict] = database.execute("PRAGMA quick_check(1)").fetchone()
            database.execute("SELECT 1 FROM worlds_world, django_migrations LIMIT 1")
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise Invalid(f"{shown_as} is no backup of Worldream, or is damaged: {verdict}")


@large_page_cache()
@transaction.atomic
def _swap(backup: BaseDatabaseWrapper, *, has_records: bool) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    lock_tables(database)  # Otherwise a token could be revoked after the removals are read.
    removals, credentials = list(Removal.objects.all()), Credentials()
    latest = Remembrance.objects.aggregate(revision=Max("revision"))["revision"]
    replace_rows(source=backup, target=database)
    ContentType.objects.clear_cache()
    if latest:  # This makes running processes read every memory again.
        Remembrance.objects.update(revision=F("revision") + latest)
        Mind.objects.update(version=uuid.uuid4(), epoch=uuid.uuid4())
    in_progress = Job.objects.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])
    in_progress.update(reissue_at=timezone.now())
    apply_removals(removals, backup_has_records=has_records)
    credentials.apply()
    truncate_wal_on_commit()
