from argparse import Namespace

from core.management.base import ServiceCommand, start_celery


class Command(ServiceCommand):
    help = "Start the periodic work through the broker. Run exactly one."

    def run(self, options: Namespace) -> None:
        start_celery("beat")
