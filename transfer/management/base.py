from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from core import accounts, outages
from core.errors import Invalid
from core.management.base import ServiceCommand
from core.models import User
from transfer.imports.lifecycle import Importing


class TransferCommand(ServiceCommand):
    """A command that imports or exports for one user."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True)

    def run(self, options: Namespace) -> str:
        try:
            return "\n".join(self.run_for(accounts.user_named(options.user), options))
        except OSError as error:
            if outages.is_disk_full(error):
                raise
            raise Invalid(f"{error.filename}: {error.strerror}") from error

    def run_for(self, user: User, options: Namespace) -> Iterator[str]:
        """Do the work, and yield the lines to print."""
        raise NotImplementedError


def undo_now(importing: Importing) -> None:
    with importing.holding_job():
        importing.take_back(in_background=False)
        importing.run(lambda done, total: None)
