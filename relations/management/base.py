from argparse import ArgumentParser, Namespace

from core import accounts
from core.management.base import ServiceCommand
from relations.companions import find_relationship
from relations.models import Relationship


class RelationshipCommand(ServiceCommand):
    """A command about one user's relationship with their assistant or with a character."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", required=True)
        parser.add_argument(
            "--with",
            dest="counterpart",
            default="assistant",
            help="a character; default: %(default)s",
        )
        parser.add_argument("--world", help="the character's, if several have one of that name")
        parser.add_argument("--simulation", help="default: main")

    def run(self, options: Namespace) -> str:
        user = accounts.user_named(options.user)
        where = {"world": options.world, "simulation": options.simulation}
        return self.run_for(find_relationship(user, options.counterpart, **where), options)

    def run_for(self, relationship: Relationship, options: Namespace) -> str:
        raise NotImplementedError
