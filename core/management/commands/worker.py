import os
from argparse import ArgumentParser, Namespace

from core.management.base import ServiceCommand, between, start_celery


class Command(ServiceCommand):
    help = "Do the background work that a broker hands out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", default=2, type=between(1, 256), help="default: 2")
        parser.add_argument("--quick", action="store_true", help="leave imports and model calls")

    def run(self, options: Namespace) -> None:
        queues = ["--queues", "worldream"] if options.quick else []
        name = f"--hostname=worldream-{os.getpid()}@%h"  # Several may run on one machine.
        concurrency = f"--concurrency={options.concurrency}"
        start_celery("worker", name, concurrency, "--without-mingle", *queues)
