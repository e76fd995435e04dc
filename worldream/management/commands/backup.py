from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.db import DatabaseError

from core.errors import Invalid
from core.management.base import ServiceCommand
from worldream.operations import backups


class Command(ServiceCommand):
    help = "Write the whole database to one file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", metavar="FILE", help="default: in the data folder")

    def run(self, options: Namespace) -> str:
        path = Path(options.file or backups.new_path("backup"))
        if path.exists():
            raise Invalid(f"{path} exists. Choose another name.")
        if backups.is_automatic(path):
            raise Invalid(f"A backup named {path.name} would expire. Choose another name.")
        try:
            backups.back_up(path)
        except (OSError, DatabaseError) as error:
            reason = getattr(error, "strerror", None) or error
            raise Invalid(f"Cannot write {path}: {reason}") from error
        return str(path)
