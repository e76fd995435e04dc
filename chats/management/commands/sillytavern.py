import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.core.management import CommandError
from platformdirs import user_data_path

import chats
from core.management.base import ServiceCommand

EXTENSION = Path(chats.__file__).with_name("sillytavern")


class Command(ServiceCommand):
    help = "Install Worldream's extension into SillyTavern, or update it."
    needs_upgrade = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder",
            nargs="?",
            type=Path,
            help="SillyTavern's folder or its data folder. Leave it out if you start it with npx.",
        )
        parser.add_argument("--user", default="default-user", help="the SillyTavern account")

    def run(self, options: Namespace) -> str:
        folder = (options.folder or user_data_path("SillyTavern", appauthor=False)).expanduser()
        # On Windows, npx keeps the data one folder further down.
        roots = (folder, folder / "data", folder / "Data" / "data")
        if (
            home := next(
                (root / options.user for root in roots if (root / options.user).is_dir()), None
            )
        ) is None:
            raise CommandError(
                f"{folder} has no SillyTavern account {options.user}. Start SillyTavern once, "
                "and name the folder that has its config.yaml."
            )
        target = home / "extensions" / "worldream"
        try:
            shutil.copytree(EXTENSION, target, dirs_exist_ok=True)
        except OSError as error:
            raise CommandError(f"Cannot write to {target}: {error}") from error
        return (
            f"Installed in {target}.\n"
            "Reload SillyTavern, open Extensions > Worldream, and enter the address and a token."
        )
