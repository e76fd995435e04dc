"""Tells a full disk, and a database that is busy or away, from a fault in the program."""

import errno
import sqlite3
from collections.abc import Iterator

from django.db import OperationalError
from django.utils.translation import gettext as _

from core.errors import DiskFull, Refusal, Unavailable

# A database that cannot even be opened gives no code for this, so its words are what counts.
NO_SPACE_MESSAGES = ("database or disk is full", "No space left on device", "Disk quota exceeded")
POSTGRESQL_DISK_FULL = "53100"
# These mean a lost connection, a deadlock, too many connections, a lock timeout or a shutdown.
POSTGRESQL_TRANSIENT = ("08", "40", "53300", "55P03", "57P")
SQLITE_TRANSIENT = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def refusal_for(error: BaseException | None) -> Refusal | None:
    """Return what to tell the user if this error is an outage, and None if it is a fault."""
    if is_disk_full(error):
        return DiskFull()
    if is_database_unavailable(error):
        busy = Unavailable(_("The database is busy or away. Try again soon."))
        busy.headers = {"Retry-After": "30"}
        return busy
    return None


def is_disk_full(error: BaseException | None) -> bool:
    """Return whether the error or a cause of it is a full disk. Cleaning up often fails too."""
    return any(map(_reports_full_disk, _with_causes(error)))


def is_database_unavailable(error: BaseException | None) -> bool:
    if not isinstance(error, OperationalError):
        return False
    if code := getattr(error.__cause__, "sqlite_errorcode", None):
        return code & 0xFF in SQLITE_TRANSIENT
    # An error without a code means that the database gave no answer at all.
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(POSTGRESQL_TRANSIENT)


def _reports_full_disk(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, OperationalError | sqlite3.OperationalError) and (
        getattr(error.__cause__, "sqlstate", None) == POSTGRESQL_DISK_FULL
        # This is how SQLite fails to make the index of its log on a full disk.
        or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_IOERR_SHMSIZE
        or any(message in str(error) for message in NO_SPACE_MESSAGES)
    )


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
