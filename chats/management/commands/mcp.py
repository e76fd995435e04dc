import os
from argparse import Namespace

from django.core.management import CommandError

from chats.mcp.tools import server_for
from core import tokens
from core.management.base import ServiceCommand


class Command(ServiceCommand):
    help = "Serve MCP on standard input and output, as the owner of WORLDREAM_TOKEN."

    def run(self, options: Namespace) -> None:
        if not (secret := os.environ.get("WORLDREAM_TOKEN", "").strip()):
            raise CommandError(
                "Set WORLDREAM_TOKEN to an API token. `worldream token USER` prints one."
            )
        if tokens.authenticate_token(secret) is None:
            raise CommandError(
                "WORLDREAM_TOKEN is unknown here, expired or revoked. Is the data folder right?"
            )
        server_for(lambda: secret).run()
