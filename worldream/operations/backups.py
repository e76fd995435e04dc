"""Writes and expires backups. A backup is one SQLite file, whichever database it is of."""

import json
import logging
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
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
from filelock import FileLock

from core.database import snapshot
from core.encryption import encrypt_if_plain
from worldream.operations.tables import replace_rows

logger = logging.getLogger(__name__)

# These kinds of backup are made automatically, and expire.
BEFORE_UPGRADE, BEFORE_RESTORE = "before-upgrade", "before-restore"
KEPT = timedelta(days=7)
_AUTOMATIC = rf"({BEFORE_UPGRADE}-0\d{{3}}|{BEFORE_RESTORE}-\d{{8}}-\d{{6}}-\d{{6}})\.sqlite3"


def back_up(path: Path) -> None:
    """Write a consistent backup while others go on writing. The file appears once it is whole."""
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
    """Encrypt the model's key, which a database has as plain text before its first upgrade.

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
        with snapshot(), transaction.atomic(copy.alias):
            replace_rows(source=connection, target=copy)


def _create_tables(copy: BaseDatabaseWrapper) -> None:
    """Create the tables as migrating would leave them, in a fraction of its time."""
    with copy.schema_editor() as editor:
        for model in apps.get_models():
            if not model._meta.proxy:
                editor.create_model(model)
    for app, name in MigrationRecorder(connection).applied_migrations():
        MigrationRecorder(copy).record_applied(app, name)


def is_automatic(path: Path) -> bool:
    """Return whether the path has the folder and the name of an automatic backup."""
    return path.parent.resolve() == folder().resolve() and bool(re.fullmatch(_AUTOMATIC, path.name))


def expire_backups() -> None:
    """Delete each automatic backup a week after it was first seen, as its own date may be old."""
    if not any(map(is_automatic, folder().glob("*"))):
        return
    try:
        with FileLock(settings.DATA_DIR / "backups.lock"):
            _expire(settings.DATA_DIR / "backups-seen.json")
    except OSError as error:  # A full disk must not keep every command from starting.
        logger.warning("Old backups could not be expired: %s", error)


def _expire(record: Path) -> None:
    backups = sorted(filter(is_automatic, folder().iterdir()))
    upgrades = [path for path in backups if path.name.startswith(BEFORE_UPGRADE)]
    known, now, seen = _read_first_seen(record), timezone.now(), {}
    for path in backups:
        # A backup that is written again under the same name begins a new week.
        identity = f"{path.name} {path.stat().st_mtime_ns}"
        first_seen = known.get(identity, now)
        if now - first_seen >= KEPT and path not in upgrades[-1:]:
            path.unlink()
        else:
            seen[identity] = first_seen
    if seen != known:
        record.write_text(json.dumps({name: when.isoformat() for name, when in seen.items()}))


def _read_first_seen(record: Path) -> dict[str, datetime]:
    """Return when each backup was first seen. If the record is lost, each begins a new week."""
    try:
        stored = json.loads(record.read_text())
        return {name: datetime.fromisoformat(when) for name, when in stored.items()}
    except (FileNotFoundError, ValueError):
        return {}
