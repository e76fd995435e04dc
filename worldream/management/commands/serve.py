import os
from argparse import ArgumentParser, Namespace

from django.conf import settings

from core.management.base import ServiceCommand, between
from worldream.operations import upgrades

EVERY_INTERFACE = {"0.0.0.0", "::"}  # noqa: S104


class Command(ServiceCommand):
    help = "Serve the pages and the API and, without a broker, do the background work."
    needs_upgrade = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", default=8000, type=between(0, 65535), help="default: 8000")

    def run(self, options: Namespace) -> None:
        if not settings.PUBLIC_URL and "WORLDREAM_HOSTS" not in os.environ:
            settings.ALLOWED_HOSTS.append("*" if options.host in EVERY_INTERFACE else options.host)
        upgrades.prepare_database(thorough=True)
        from worldream import server  # It builds the application, so the checks must pass first.

        server.serve(options.host, options.port)
