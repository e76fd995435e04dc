from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from uuid import UUID

from django.utils.translation import gettext as _

from core.errors import NotFound
from core.models import User
from transfer.imports import lifecycle
from transfer.management.base import TransferCommand, undo_now


class Command(TransferCommand):
    help = "Take an import back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID")
        super().add_arguments(parser)

    def run_for(self, user: User, options: Namespace) -> Iterator[str]:
        try:
            import_id = UUID(options.id)
        except ValueError:
            raise NotFound from None
        undo_now(lifecycle.find(user, import_id))
        yield _("Taken back.")
