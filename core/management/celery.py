from celery import current_app
from django.conf import settings
from django.core.management import CommandError
from django.db import connection


def start_celery(*arguments: str) -> None:
    """Run one of Celery's own commands in this process."""
    if not settings.CELERY_BROKER_URL:
        raise CommandError(
            "Set CELERY_BROKER_URL. Without a broker, `worldream serve` does this work itself."
        )
    connection.close()  # No forked process may inherit the connection.
    getattr(connection, "close_pool", lambda: None)()
    current_app.start(list(arguments))
