"""The `worldream` program, which hands each command on to an app's management command."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence

from worldream import __version__

# They are listed here so that `worldream --help` needs neither Django nor a data folder.
COMMANDS = {
    "serve": "serve pages, API and background work",
    "worker": "do background work that a broker hands out",
    "beat": "start periodic work through the broker; run one",
    "mcp": "serve MCP on standard input and output",
    "sillytavern": "install the extension into SillyTavern",
    "token": "print a new API token",
    "invite": "print a link that creates one account",
    "reset": "print a link that sets an account's password",
    "password": "set an account's password",
    "import": "import a card, lorebook, chat, text, table or world",
    "export": "write a world's archive, or one character",
    "unimport": "take an import back",
    "memory-save": "save a conversation to a relationship",
    "sleep": "condense a relationship's conversations into its layers",
    "vector": "print where a relationship stands",
    "backup": "write the whole database to one file",
    "restore": "put a backup in place of the database",
    "doctor": "check the settings, services and data",
}
MODULE_NAMES = {"import": "import_file", "memory-save": "memory_save"}


def main(arguments: Sequence[str] | None = None) -> None:
    options = parse(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal may know only ASCII.
    from django.core.management import CommandError

    from core import outages
    from worldream.operations import upgrades

    try:
        if options.handler.needs_upgrade:
            upgrades.prepare_database()
        if (output := options.handler.handle(**vars(options))) is not None:
            print(output, flush=True)
    except CommandError as error:
        sys.exit(str(error))
    except BrokenPipeError:  # The reader has stopped, as `| head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if outages.is_disk_full(error):
            sys.exit(f"The disk is full. Make room, and try again. ({error})")
        if outages.is_database_unavailable(error):
            sys.exit(f"The database is busy or away. Try again soon. ({error})")
        raise


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Find the command, load it, and return its options, with the command itself as `handler`."""
    root = argparse.ArgumentParser(prog="worldream", description="Memory for story characters.")
    root.add_argument("--version", action="version", version=f"worldream {__version__}")
    commands = root.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose, add_help=False)
    chosen, rest = root.parse_known_args(arguments)
    load_django()
    from django.core.management import get_commands, load_command_class

    module = MODULE_NAMES.get(chosen.command, chosen.command)
    handler = load_command_class(get_commands()[module], module)
    parser = argparse.ArgumentParser(f"worldream {chosen.command}", description=handler.help)
    parser.set_defaults(handler=handler)
    handler.add_arguments(parser)  # type: ignore[arg-type]
    return parser.parse_args(rest, chosen)


def load_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    gc.set_threshold(50_000, 20, 20)  # By default, it looks for cycles many times in each request.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "worldream.settings")
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
