"""Deletes the backups that were made unasked, a week after each was first seen.

A file's own date says nothing about that: an earlier release may have written it long ago.
"""

import json
import logging
import re
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from filelock import FileLock

from worldream.operations import backups as snapshots

logger = logging.getLogger(__name__)

KEPT = timedelta(days=7)
_UNASKED = re.compile(
    rf"({snapshots.BEFORE_UPGRADE}-0\d{{3}}|{snapshots.BEFORE_RESTORE}-\d{{8}}-\d{{6}}-\d{{6}})"
    r"\.sqlite3"
)


def is_unasked(path: Path) -> bool:
    """Whether this is a place and a name that Worldream gives to a backup of its own."""
    is_in_folder = path.parent.resolve() == snapshots.folder().resolve()
    return is_in_folder and bool(_UNASKED.fullmatch(path.name))


def expire_backups() -> None:
    """Note when new backups were seen, and delete those whose week is over."""
    if not any(map(is_unasked, snapshots.folder().glob("*"))):
        return
    try:
        with FileLock(settings.DATA_DIR / "backups.lock"):
            _expire(settings.DATA_DIR / "backups-seen.json")
    except OSError as error:  # A full disk must not keep every command from starting.
        logger.warning("Old backups could not be expired: %s", error)


def _expire(record: Path) -> None:
    backups = sorted(filter(is_unasked, snapshots.folder().iterdir()))
    upgrades = [path for path in backups if path.name.startswith(snapshots.BEFORE_UPGRADE)]
    known, now, seen = _read(record), timezone.now(), {}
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


def _read(record: Path) -> dict[str, datetime]:
    """If the record is lost or damaged, every backup begins a new week."""
    try:
        stored = json.loads(record.read_text())
        return {name: datetime.fromisoformat(when) for name, when in stored.items()}
    except (FileNotFoundError, ValueError):
        return {}
