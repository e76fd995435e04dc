"""The base class and helpers that the management commands of every app share."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from celery import current_app
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection

from core.errors import Refusal


class ServiceCommand(BaseCommand):
    """A command that calls services. It prints what `run` returns, or why a service refused."""

    requires_system_checks: list[str] = []
    # The `worldream` program first brings the database up to date, unless this is False.
    needs_upgrade = True

    def handle(self, *args: Any, **options: Any) -> str | None:
        try:
            return self.run(Namespace(**options))
        except Refusal as refusal:
            raise CommandError(refusal.detail) from refusal

    def run(self, options: Namespace) -> str | None:
        raise NotImplementedError


def between(least: int, most: int) -> Callable[[str], int]:
    """Return an argument type for the whole numbers in this range."""

    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise ArgumentTypeError(f"give a number from {least} to {most}")
        return int(text)

    return number


def start_celery(*arguments: str) -> None:
    """Run one of Celery's own commands in this process."""
    if not settings.CELERY_BROKER_URL:
        raise CommandError(
            "Set CELERY_BROKER_URL. Without a broker, `worldream serve` does this work itself."
        )
    connection.close()  # No forked process may inherit the connection.
    getattr(connection, "close_pool", lambda: None)()
    current_app.start(list(arguments))
