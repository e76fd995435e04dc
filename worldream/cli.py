"""The `worldream` command. Django is loaded only once a command needs it."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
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
    try:
        options.run(options)
    except Exception as error:
        from core import outages

        if outages.is_disk_full(error):
            sys.exit(f"The disk is full. Make room, and try again. ({error})")
        if outages.is_database_unavailable(error):
            sys.exit(f"The database is busy or away. Try again soon. ({error})")
        raise


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(prog="worldream", description="Memory for story characters.")
    root.add_argument("--version", action="version", version=f"worldream {__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND", dest="command")
    add_serving_commands(commands)
    add_account_commands(commands)
    add_exchange_commands(commands)
    add_relationship_commands(commands)
    add_operating_commands(commands)
    return root


def add_serving_commands(commands: Any) -> None:
    command = commands.add_parser("serve", help="serve pages, API and background work")
    command.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    command.add_argument(
        "--port", default=8000, type=between(0, 65535), help="default: %(default)s"
    )
    command.set_defaults(run=serve)

    command = commands.add_parser("worker", help="do background work that a broker hands out")
    command.add_argument("--concurrency", default=2, type=between(1, 256), help="default: 2")
    command.add_argument("--quick", action="store_true", help="leave imports and model calls")
    command.set_defaults(run=worker)

    command = commands.add_parser("beat", help="start periodic work through the broker; run one")
    command.set_defaults(run=lambda options: celery("beat"))

    command = commands.add_parser("mcp", help="serve MCP on standard input and output")
    command.description = "It acts as the user whose API token is in WORLDREAM_TOKEN."
    command.set_defaults(run=mcp)


def add_account_commands(commands: Any) -> None:
    command = commands.add_parser("token", help="print a new API token")
    command.add_argument("user", metavar="USER")
    command.add_argument("--create", action="store_true", help="make the account if it is missing")
    command.add_argument("--name", default="Command line", help="what the token is for")
    command.add_argument("--read-only", action="store_true", help="it can change nothing")
    command.add_argument("--world", metavar="SLUG", help="the one world that it opens")
    command.add_argument("--days", type=between(1, 36500), help="after which it expires")
    command.set_defaults(run=printed("worldream.account.commands.token"))

    command = commands.add_parser("invite", help="print a link that creates one account")
    command.set_defaults(run=printed("worldream.account.commands.invite"))

    command = commands.add_parser("reset", help="print a link that sets an account's password")
    command.add_argument("user", metavar="USER")
    command.set_defaults(run=printed("worldream.account.commands.reset"))

    command = commands.add_parser("password", help="set an account's password")
    command.add_argument("user", metavar="USER")
    command.set_defaults(run=password)


def add_operating_commands(commands: Any) -> None:
    command = commands.add_parser("backup", help="write the whole database to one file")
    command.add_argument("file", nargs="?", metavar="FILE", help="default: in the data folder")
    command.set_defaults(run=printed("worldream.operations.commands.backup"))

    command = commands.add_parser("restore", help="put a backup in place of the database")
    command.add_argument("file", metavar="FILE")
    command.add_argument("--replace", action="store_true", help="even if it has accounts")
    # The backup that it is given may be one that is due to expire.
    keeping_backups = partial(prepare, expire_backups=False)
    command.set_defaults(run=printed("worldream.operations.commands.restore", keeping_backups))

    command = commands.add_parser("doctor", help="check the settings, services and data")
    command.set_defaults(run=printed("worldream.operations.commands.doctor", load_django))


def add_relationship_commands(commands: Any) -> None:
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
        command.set_defaults(run=printed("relations.commands.run"))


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
    for command in (importing, exporting, undoing):
        command.add_argument("--user", required=True)
        command.set_defaults(run=printed("worldream.exchange.commands.run"))
    for command in (importing, exporting):
        command.add_argument("--world", required=command is exporting, metavar="SLUG")
        command.add_argument("--simulation", help="default: main")


def between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"give a number from {least} to {most}")
        return int(text)

    return number


def serve(options: argparse.Namespace) -> None:
    answers_to = "*" if options.host in EVERY_INTERFACE else options.host
    if not os.environ.get("WORLDREAM_URL"):
        os.environ.setdefault("WORLDREAM_HOSTS", answers_to)
    prepare(thorough=True)
    from worldream import server

    server.serve(options.host, options.port)


def worker(options: argparse.Namespace) -> None:
    queues = ["--queues", "worldream"] if options.quick else []
    name = f"--hostname=worldream-{os.getpid()}@%h"  # several may run on one machine
    celery("worker", name, f"--concurrency={options.concurrency}", "--without-mingle", *queues)


def celery(*arguments: str) -> None:
    if not os.environ.get("CELERY_BROKER_URL"):
        sys.exit(
            "Set CELERY_BROKER_URL. Without a broker, `worldream serve` does this work itself."
        )
    prepare()
    from django.db import connection

    from worldream.celery import app

    connection.close()  # no forked process may inherit it
    getattr(connection, "close_pool", lambda: None)()
    app.start(list(arguments))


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
        sys.exit("WORLDREAM_TOKEN is unknown here, expired or revoked. Is the data folder right?")
    server_for(secret).run()


def printed(function: str, set_up: Callable[[], None] | None = None) -> Callable[[Any], None]:
    def run(options: argparse.Namespace) -> None:
        (set_up or prepare)()
        from django.utils.module_loading import import_string

        from core.errors import Refusal

        try:
            print(import_string(function)(options), flush=True)
        except Refusal as refusal:
            sys.exit(refusal.detail)
        except BrokenPipeError:  # as after `| head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    return run


def load_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    gc.set_threshold(50_000, 20, 20)  # by default, it looks for cycles many times in each request
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "worldream.settings")
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(str(error))


def prepare(*, thorough: bool = False, expire_backups: bool = True) -> None:
    """Load Django and bring the database up to date."""
    load_django()
    from django.core.management import CommandError, call_command
    from django.db import DatabaseError

    from core import outages
    from worldream.operations import expiry, upgrades

    try:
        call_command("check", tags=["worldream"], stdout=io.StringIO())
        upgrades.migrate(thorough=thorough)
    except CommandError as error:
        sys.exit(str(error))
    except DatabaseError as error:
        if outages.is_disk_full(error):
            raise
        sys.exit(f"Cannot open the database: {error}")
    if expire_backups:
        expiry.expire_backups()
