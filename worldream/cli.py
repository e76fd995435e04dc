"""The `worldream` command. Django is loaded only once a command needs it."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from worldream import __version__

EVERY_INTERFACE = {"0.0.0.0", "::"}  # noqa: S104
RELATIONSHIP_COMMANDS = {
    "memory-save": "save a conversation to a relationship",
    "sleep": "condense a relationship's conversations into its layers",
    "vector": "print where a relationship stands",
}


def main(arguments: Sequence[str] | None = None) -> None:
    options = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a terminal that knows only ASCII
    options.run(options)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="worldream", description="Memory for story characters.")
    root.add_argument("--version", action="version", version=f"worldream {__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("serve", help="serve pages, API and background work")
    command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    command.add_argument("--port", default=8000, type=port, help="default: %(default)s")
    command.set_defaults(run=serve)

    command = commands.add_parser("token", help="print a new API token")
    command.add_argument("user", metavar="USER")
    command.add_argument("--create", action="store_true", help="make the account if it is missing")
    command.add_argument("--name", default="Command line", help="what the token is for")
    command.set_defaults(run=token)

    command = commands.add_parser("password", help="set an account's password")
    command.add_argument("user", metavar="USER")
    command.set_defaults(run=password)

    command = commands.add_parser("mcp", help="serve MCP on standard input and output")
    command.description = "It acts as the user whose API token is in WORLDREAM_TOKEN."
    command.set_defaults(run=mcp)

    for name, purpose in RELATIONSHIP_COMMANDS.items():
        command = commands.add_parser(name, help=purpose)
        if name == "memory-save":
            command.add_argument(
                "file", metavar="FILE", help="a transcript, or - for standard input"
            )
            command.add_argument("--session-id", default="", help="saving it again replaces it")
        command.add_argument("--user", required=True)
        command.add_argument(
            "--with",
            dest="counterpart",
            default="assistant",
            help="a character; default: %(default)s",
        )
        command.add_argument("--world", help="the character's, if several have one of that name")
        command.add_argument("--simulation", help="default: main")
        command.set_defaults(run=relationship, command=name)
    return root


def port(text: str) -> int:
    if not 0 <= (number := int(text)) <= 65535:
        raise argparse.ArgumentTypeError("a port is between 0 and 65535")
    return number


def serve(options: argparse.Namespace) -> None:
    answers_to = "*" if options.host in EVERY_INTERFACE else options.host
    os.environ.setdefault("WORLDREAM_HOSTS", answers_to)
    prepare()
    from worldream import server

    server.serve(options.host, options.port)


def token(options: argparse.Namespace) -> None:
    prepare()
    from core import accounts, tokens
    from core.errors import Refusal

    try:
        user = accounts.find_user(options.user)
        if user is None and not options.create:
            sys.exit(f"There is no account named {options.user}. Add --create to make it.")
        user = user or accounts.create_user(username=options.user)
        print(tokens.issue_token(user=user, name=options.name).secret)
    except Refusal as refusal:
        sys.exit(refusal.detail)


def password(options: argparse.Namespace) -> None:
    prepare()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["worldream", "changepassword", "--", options.user])


def mcp(options: argparse.Namespace) -> None:
    if not (secret := os.environ.get("WORLDREAM_TOKEN", "").strip()):
        sys.exit("Set WORLDREAM_TOKEN to an API token. `worldream token USER` prints one.")
    prepare()
    from core import tokens
    from worldream.gateway.tools import server_for

    if tokens.authenticate_token(secret) is None:
        sys.exit("WORLDREAM_TOKEN is unknown here, or has been revoked. Is the data folder right?")
    server_for(secret).run()


def relationship(options: argparse.Namespace) -> None:
    prepare()
    from core.errors import Refusal
    from relations import commands

    try:
        print(commands.run(options))
    except Refusal as refusal:
        sys.exit(refusal.detail)


def prepare() -> None:
    """Load Django and bring the database up to date."""
    import django
    from django.conf import settings
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import CommandError, call_command
    from django.db import OperationalError
    from filelock import FileLock

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "worldream.settings")
    try:
        django.setup()
        with FileLock(settings.DATA_DIR / "migrate.lock"):  # two commands may start at once
            call_command("migrate", verbosity=0, interactive=False, skip_checks=False)
    except (CommandError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"Cannot open the database: {error}")
