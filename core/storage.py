from django.db import connection, transaction


def forget_deleted_pages() -> None:
    """Once this commits, empty SQLite's log, which would go on holding what was deleted."""
    transaction.on_commit(_empty_write_ahead_log, robust=True)


def _empty_write_ahead_log() -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
