"""Records the removals that the first release made, as far as its data shows them."""

import hashlib
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

from django.conf import settings
from django.db import migrations
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

# A row of these is missing only because it was meant to go. Their ids are never given out twice.
COUNTED = ["core.User", "core.ApiToken", "worlds.Invitation", "profiles.Profile"]


def record_earlier_removals(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database, removal = schema_editor.connection, apps.get_model("core", "Removal")
    users = apps.get_model("core", "User").objects.using(database.alias)
    joined = users.order_by("pk").values_list("pk", "date_joined")
    accounts = {pk: fingerprint(pk, date) for pk, date in joined}
    if not accounts:
        return
    # A backup that has the oldest account is of this installation, and so has the same ids.
    oldest = accounts[min(accounts)]
    records = [
        removal(kind="missing_row", account=oldest, key=f"{label}:{pk}")
        for label in COUNTED
        for pk in missing_ids(apps.get_model(label), database)
    ]
    erased = apps.get_model("worlds", "Turn").objects.using(database.alias)
    records += [
        removal(kind="memory_of_entry", account=accounts[owner], key=str(pk))
        for pk, owner in erased.filter(memory_erased=True).values_list(
            "pk", "simulation__world__owner"
        )
    ]
    removal.objects.using(database.alias).bulk_create(records)


def fingerprint(user_id: int, date_joined: datetime) -> str:
    text = f"{user_id} {date_joined.astimezone(UTC).isoformat()}"
    return hashlib.sha256(text.encode()).hexdigest()


def missing_ids(model: Any, database: BaseDatabaseWrapper) -> list[int]:
    table = model._meta.db_table
    present = set(model.objects.using(database.alias).values_list("pk", flat=True))
    given_out = set(range(1, last_id_given_out(table, database) + 1))
    return sorted(given_out - present - ids_displaced_by_restores(table))


def last_id_given_out(table: str, database: BaseDatabaseWrapper) -> int:
    query = {
        "sqlite": "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s",
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id')::regclass)",
    }
    with database.cursor() as cursor:
        cursor.execute(query[database.vendor], [table])
        return cursor.fetchone()[0] or 0


def ids_displaced_by_restores(table: str) -> set[int]:
    """A row that an older backup was restored over is missing too, but nobody deleted it."""
    ids: set[int] = set()
    for path in (settings.DATA_DIR / "backups").glob("before-restore-*.sqlite3"):
        with (
            suppress(sqlite3.DatabaseError),
            closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as backup,
        ):
            ids.update(pk for (pk,) in backup.execute(f"SELECT id FROM {table}"))  # noqa: S608
    return ids


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_encrypt_model_key"),
        ("profiles", "0001_initial"),
        ("worlds", "0001_initial"),
    ]

    operations = [migrations.RunPython(record_earlier_removals)]
