from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.db import DatabaseError

from core.errors import Invalid
from core.management.base import ServiceCommand
from worldream.operations import restore, upgrades


class Command(ServiceCommand):
    help = "Put a backup in place of the database."
    needs_upgrade = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE")
        parser.add_argument("--replace", action="store_true", help="even if it has accounts")

    def run(self, options: Namespace) -> str:
        # No backup expires here, since the one to be restored may be due.
        upgrades.prepare_database(expire_backups=False)
        try:
            kept = restore.restore(Path(options.file), replace=options.replace)
        except (OSError, DatabaseError) as error:
            reason = getattr(error, "strerror", None) or error
            detail = f"Cannot restore {options.file}, and nothing has changed: {reason}"
            raise Invalid(detail) from error
        return f"Restored {options.file}." + (f" What it replaced is in {kept}" if kept else "")
