from argparse import ArgumentParser, Namespace

from core import accounts
from core.management.base import ServiceCommand
from core.pages import link_to


class Command(ServiceCommand):
    help = "Print a link that sets an account's password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")

    def run(self, options: Namespace) -> str:
        return link_to(accounts.password_reset_path(accounts.user_named(options.user)))
