"""Finds out, within seconds and without the write lock, whether the server can do its work."""

import logging
import shutil
import threading
import time
from contextlib import closing, suppress
from enum import StrEnum
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import DatabaseError, ProgrammingError, connection

from core import outages

logger = logging.getLogger(__name__)

LEAST_FREE_BYTES = 2**20
TIMEOUT = 3  # PostgreSQL has this many seconds to answer.
FULL_SECONDS = 30  # The disk counts as full for this many seconds after a write has failed.
_LAST_FULL = "disk-was-full-at"


class Health(StrEnum):
    OK = "ok"
    DISK_FULL = "disk_full"
    UNAVAILABLE = "unavailable"


def note_full_disk() -> None:
    """Record that a write found the disk full. Only this reveals a quota or PostgreSQL's disk."""
    cache.set(_LAST_FULL, time.time(), timeout=None)


def check() -> Health:
    last_full = cache.get(_LAST_FULL)
    if (last_full and time.time() - last_full < FULL_SECONDS) or _lacks_room(settings.DATA_DIR):
        return Health.DISK_FULL
    if connection.vendor == "sqlite":
        health = _check_sqlite()
    else:
        health = _check_postgresql(must_write=bool(last_full))
    if last_full and health is Health.OK:
        cache.delete(_LAST_FULL)
    return health


def _lacks_room(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < LEAST_FREE_BYTES


def _check_sqlite() -> Health:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except DatabaseError as error:
        return _health_after(error)
    is_full = _lacks_room(Path(connection.settings_dict["NAME"]).parent)
    return Health.DISK_FULL if is_full else Health.OK


def _check_postgresql(*, must_write: bool) -> Health:
    """Probe PostgreSQL on a new connection, because the pool would wait two minutes for one.

    The probe runs on another thread, as a server can also fall silent after connecting.
    """
    database: Any = connection
    connect, reporting = database.Database.connect, database.wrap_database_errors
    parameters = database.get_connection_params() | {"connect_timeout": TIMEOUT}
    # The table is never committed. Making it shows that there is room again.
    probe = "CREATE TEMPORARY TABLE probe AS SELECT 1" if must_write else "SELECT 1"
    answers: SimpleQueue[Health] = SimpleQueue()

    def ask() -> None:
        try:
            # After a ProgrammingError it has answered, but this role may make no temporary table.
            with suppress(ProgrammingError), reporting, closing(connect(**parameters)) as direct:
                direct.execute(probe)
            answers.put(Health.OK)
        except DatabaseError as error:
            answers.put(_health_after(error))

    threading.Thread(target=ask, name="health", daemon=True).start()
    try:
        return answers.get(timeout=TIMEOUT)
    except Empty:
        return Health.UNAVAILABLE


def _health_after(error: DatabaseError) -> Health:
    logger.warning("The health check failed: %s", error)
    return Health.DISK_FULL if outages.is_disk_full(error) else Health.UNAVAILABLE
