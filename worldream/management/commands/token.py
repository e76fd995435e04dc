from argparse import ArgumentParser, Namespace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from core import accounts, tokens
from core.management.base import ServiceCommand, between
from worlds import access


class Command(ServiceCommand):
    help = "Print a new API token, and nothing else, for a script to read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument(
            "--create", action="store_true", help="make the account if it is missing"
        )
        parser.add_argument("--name", default="Command line", help="what the token is for")
        parser.add_argument("--read-only", action="store_true", help="it can change nothing")
        parser.add_argument("--world", metavar="SLUG", help="the one world that it opens")
        parser.add_argument("--days", type=between(1, 36500), help="after which it expires")

    @transaction.atomic
    def run(self, options: Namespace) -> str:
        if options.create and accounts.find_user(options.user) is None:
            accounts.create_user(username=options.user)
        user = accounts.user_named(options.user, hint="Add --create to make it.")
        return tokens.issue_token(
            user=user,
            name=options.name,
            read_only=options.read_only,
            world_id=access.find_world(user, options.world).pk if options.world else None,
            expires_at=options.days and timezone.now() + timedelta(options.days),
        ).secret
