"""Opens the data folder, backup and archive that release 4c33bd2 wrote."""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from functools import cache
from pathlib import Path

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from worldream.operations import backups
from worldream.operations.tables import replace_rows

FIXTURE = Path(__file__).with_name("4c33bd2.tar.xz")


class Release:
    def __init__(self, folder):
        with tarfile.open(FIXTURE) as packed:
            packed.extractall(folder, filter="data")
        self.data_folder = folder / "data"
        self.backup, self.archive = folder / "backup.sqlite3", folder / "world.zip"
        # This copy stays as it is while a test upgrades the data folder.
        self.database = shutil.copy(self.data_folder / "worldream.sqlite3", folder / "original")
        self.facts = json.loads((folder / "facts.json").read_text())
        with backups.opened(self.database) as database:
            self.migrations = tuple(MigrationRecorder(database).applied_migrations())
        self.registry = _registry_after(self.migrations)

    @property
    def models(self):
        return self.registry.get_models(include_auto_created=True)

    def install(self):
        """Gives the test database the schema and the rows of the released data folder."""
        if connection.vendor == "sqlite":
            with (
                closing(sqlite3.connect(self.database)) as source,
                closing(sqlite3.connect(settings.DATABASES["default"]["NAME"])) as target,
            ):
                source.backup(target)
        else:
            self._install_in_postgresql()
        ContentType.objects.clear_cache()

    def _install_in_postgresql(self):
        with connection.cursor() as cursor:
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        order = dict.fromkeys(key for last in self.migrations for key in graph.forwards_plan(last))
        executor.migrate(None, plan=[(graph.nodes[key], False) for key in order])
        with backups.opened(self.database) as source, transaction.atomic():
            replace_rows(source=source, target=connection, registry=self.registry)
            # A PostgreSQL that the release had used would remember the ids of deleted rows too.
            with source.cursor() as counters, connection.cursor() as cursor:
                counters.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0")
                cursor.executemany(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", counters.fetchall()
                )


@cache
def _registry_after(migrations):
    """Returns the models as the release defined them."""
    return MigrationLoader(None).project_state(list(migrations)).apps
