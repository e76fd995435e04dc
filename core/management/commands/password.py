from argparse import ArgumentParser, Namespace

from django.core.management import call_command

from core.management.base import ServiceCommand


class Command(ServiceCommand):
    help = "Ask for an account's new password, and set it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")

    def run(self, options: Namespace) -> None:
        call_command("changepassword", "--", options.user)
