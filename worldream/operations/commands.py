"""`backup`, `restore` and `doctor`."""

from argparse import Namespace
from pathlib import Path

from django.db import DatabaseError

from core.errors import Invalid, Refusal
from worldream.operations import doctor as doctoring
from worldream.operations import expiry, restoring, snapshots


def backup(options: Namespace) -> str:
    path = Path(options.file or snapshots.new_path("backup"))
    if path.exists():
        raise Invalid(f"{path} exists. Choose another name.")
    if expiry.is_unasked(path):
        raise Invalid(f"A backup named {path.name} would expire. Choose another name.")
    try:
        snapshots.back_up(path)
    except (OSError, DatabaseError) as error:
        raise Invalid(f"Cannot write {path}: {_reason(error)}") from error
    return str(path)


def restore(options: Namespace) -> str:
    try:
        kept = restoring.restore(Path(options.file), replace=options.replace)
    except (OSError, DatabaseError) as error:
        detail = f"Cannot restore {options.file}, and nothing has changed: {_reason(error)}"
        raise Invalid(detail) from error
    return f"Restored {options.file}." + (f" What it replaced is in {kept}" if kept else "")


def doctor(options: Namespace) -> str:
    faults = 0
    for verdict, text in doctoring.examine():
        print(f"{verdict:8} {text}", flush=True)
        faults += verdict is doctoring.Verdict.FAULT
    if faults:
        raise Refusal(f"Faults: {faults}.")
    return "No faults."


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
