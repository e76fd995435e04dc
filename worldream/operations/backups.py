"""Writes backups. A backup is one SQLite file, whichever database it is of."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from core.encryption import encrypt_if_plain
from worldream.operations.tables import replace_rows

# The kinds of backup that are made unasked.
BEFORE_UPGRADE, BEFORE_RESTORE = "before-upgrade", "before-restore"


def back_up(path: Path) -> None:
    """Of one instant, while others go on writing. The file appears once it is whole."""
    with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        draft = Path(drafts, "backup")
        draft.touch(mode=0o600)
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                cursor.execute("VACUUM INTO %s", [str(draft)])
            _encrypt_model_key(draft)
        else:
            _copy_from_postgresql(draft)
        draft.replace(path)


def folder() -> Path:
    return Path(settings.DATA_DIR / "backups")


def new_path(kind: str, mark: str = "") -> Path:
    folder().mkdir(mode=0o700, exist_ok=True)
    return folder() / f"{kind}-{mark or f'{timezone.now():%Y%m%d-%H%M%S-%f}'}.sqlite3"


@contextmanager
def opened(path: Path) -> Iterator[BaseDatabaseWrapper]:
    alias, described = uuid4().hex, {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    whole = connections.configure_settings({"default": described})["default"]
    connections[alias] = DatabaseWrapper(whole, alias)
    try:
        with closing(connections[alias]) as database:
            yield database
    finally:
        del connections[alias]


def migrate(database: BaseDatabaseWrapper) -> None:
    call_command("migrate", database=database.alias, verbosity=0, interactive=False)


def _encrypt_model_key(path: Path) -> None:
    """Before its first upgrade, a database still has the key as plain text.

    The schema stays as it is, so that the earlier release can restore this backup.
    """
    with closing(sqlite3.connect(path, isolation_level=None)) as backup:
        if backup.execute("PRAGMA table_info(core_modelserver)").fetchall():
            backup.create_function("encrypt", 1, encrypt_if_plain)
            backup.executescript(
                "PRAGMA secure_delete=ON; PRAGMA journal_mode=MEMORY;"
                "UPDATE core_modelserver SET key = encrypt(key)"
            )


def _copy_from_postgresql(path: Path) -> None:
    with opened(path) as copy:
        _create_tables(copy)
        with transaction.atomic(), transaction.atomic(copy.alias), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            replace_rows(source=connection, target=copy)


def _create_tables(copy: BaseDatabaseWrapper) -> None:
    """As migrating would leave them, in a fraction of its time."""
    with copy.schema_editor() as editor:
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
    for app, name in MigrationRecorder(connection).applied_migrations():
        MigrationRecorder(copy).record_applied(app, name)
