"""The `worldream` command. Django is loaded only once a command needs it."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from worldream import __version__

EVERY_INTERFACE = {"0.0.0.0", "::"}  # noqa: S104
EXPORTS = ["card.png", "card.json", "world-info.json", "dossier.md", "memories.csv"]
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

    add_exchange_commands(commands)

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
        command.set_defaults(run=partial(printed, "relations.commands"), command=name)
    return root


def add_exchange_commands(commands: Any) -> None:
    importing = commands.add_parser(
        "import", help="import a card, lorebook, chat, text, table or world"
    )
    importing.add_argument("file", metavar="FILE")
    importing.add_argument("--preview", action="store_true", help="show it, and store nothing")
    importing.add_argument("--choices", metavar="FILE", help="corrections to the preview, as JSON")
    importing.add_argument("--format", choices=["prose", "play", "csv"], help="if it is misjudged")
    exporting = commands.add_parser("export", help="write a world's archive, or one character")
    exporting.add_argument("--output", required=True, metavar="FILE")
    exporting.add_argument("--character", metavar="SLUG")
    exporting.add_argument("--format", choices=EXPORTS, help="default: by the output's ending")
    exporting.add_argument("--as-of-turn", type=int, metavar="NUMBER")
    undoing = commands.add_parser("unimport", help="take an import back")
    undoing.add_argument("id", metavar="ID")
    for name, command in {"import": importing, "export": exporting, "unimport": undoing}.items():
        command.add_argument("--user", required=True)
        command.set_defaults(run=partial(printed, "worldream.exchange.commands"), command=name)
    for command in (importing, exporting):
        command.add_argument("--world", required=command is exporting, metavar="SLUG")
        command.add_argument("--simulation", help="default: main")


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


def printed(module: str, options: argparse.Namespace) -> None:
    prepare()
    from core.errors import Refusal

    try:
        print(import_module(module).run(options), flush=True)
    except Refusal as refusal:
        sys.exit(refusal.detail)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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
