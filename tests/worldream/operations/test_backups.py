import sqlite3
from contextlib import closing
from unittest import mock

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from core import accounts
from core.errors import Invalid
from tests.tale import Tale
from tests.worldream.operations.conftest import Installation
from tests.worldream.routes import furnish
from worldream.operations import backups, invariants, restore, upgrades

pytestmark = pytest.mark.django_db(transaction=True)
RENEWED = {"remembrance": {"revision"}, "mind": {"version", "epoch"}, "job": {"reissue_at"}}


@pytest.fixture(autouse=True)
def _own_folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def whole_database():
    return {
        model: [
            {k: v for k, v in row.items() if k not in RENEWED.get(model._meta.model_name, ())}
            for row in model._base_manager.order_by("pk").values()
        ]
        for model in apps.get_models(include_auto_created=True)
    }


def test_a_restore_brings_back_every_row_and_keeps_what_it_replaces(tale, tmp_path):
    furnish(tale, "Grüße, 米拉 🦩")
    tale.move_clock("1204-01-01")
    before = whole_database()
    backups.back_up(file := tmp_path / "backup")
    tale.api.delete("/worlds/vale")
    later = accounts.create_user(username="later")
    kept = restore.restore(file, replace=True)
    assert (whole_database(), list(invariants.breaches())) == (before, [])
    assert accounts.create_user(username="latest").pk > later.pk
    with closing(sqlite3.connect(kept)) as replaced:
        assert ("later",) in replaced.execute("SELECT username FROM core_user").fetchall()


@pytest.mark.parametrize("harm", ["text", "empty", "cut", "newer"])
def test_a_bad_backup_changes_nothing(owner, tmp_path, harm):
    backups.back_up(file := tmp_path / "backup")
    if harm == "newer":
        with closing(sqlite3.connect(file, isolation_level=None)) as backup:
            backup.execute(
                "INSERT INTO django_migrations VALUES (999, 'core', '9999_x', '2031-01-01')"
            )
    else:
        file.write_bytes({"text": b"Hello", "empty": b"", "cut": file.read_bytes()[:50_000]}[harm])
    before = whole_database()
    with pytest.raises(Invalid, match="newer" if harm == "newer" else "no backup"):
        restore.restore(file, replace=True)
    assert whole_database() == before


def make_older(path):
    """As it was before one of Django's own migrations."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("DELETE FROM django_migrations WHERE app = 'sessions'")
        database.execute("DROP TABLE django_session")


def test_an_older_backup_is_migrated_on_its_way_in(tale, tmp_path):
    backups.back_up(file := tmp_path / "backup")
    make_older(file)
    untouched = file.read_bytes()
    tale.api.delete("/worlds/vale")
    restore.restore(file, replace=True)
    assert (tale.api.get("/worlds/vale")["id"], file.read_bytes()) == (tale.id, untouched)


def test_sqlite_is_backed_up_before_a_migration_however_often_that_fails(owner, tmp_path):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL is the operator's to back up.")
    upgrades.migrate()
    assert not (tmp_path / "backups").exists()
    make_older(connection.settings_dict["NAME"])
    with mock.patch.object(upgrades, "call_command", side_effect=OSError):
        for _ in range(2):
            with pytest.raises(OSError):  # noqa: PT011
                upgrades.migrate()
    upgrades.migrate()
    [kept] = (tmp_path / "backups").iterdir()
    with backups.opened(kept) as backup:
        assert [upgrades.missing_migrations(each) for each in (backup, connection)] == [1, 0]


def test_both_commands_work_while_it_serves(installation):
    _server, api = installation.serve(installation.run("token", "ada", "--create"))
    tale = Tale(api)
    entry = tale.write("The ring holds a ruby.", "mira")
    file = installation.run("backup")
    api.patch(f"/entries/{entry['id']}", {"body": "The ring holds a sapphire."})
    tale.write("The ring is lost.", "mira")
    assert len(tale.recall("mira", "ring")) == 2  # which the server's index now holds
    installation.run("restore", file, "--replace")
    assert tale.recall("mira", "ring") == ["The ring holds a ruby."]
    tale.write("The ring is sold.", "mira")
    assert tale.recall("mira", "sold") == ["The ring is sold."]


def test_moving_from_sqlite_to_postgresql(new_postgresql, tmp_path, cleanup):
    installation = Installation(tmp_path, "", cleanup)
    token = installation.run("token", "ada", "--create")
    server, api = installation.serve(token)
    tale = Tale(api)
    memory = tale.write("Erik hid the key in the well.", "mira", "ash")["memories"][0]
    tale.believe("mira", "He is sly", pro=[memory])
    tale.learn("mira", "Rowing", level=2)
    tale.fork().move_clock("1204-01-01")
    api.put("/v1/memories/user", {"occupation": "Glasbläserin"})

    def known():
        [world] = (stored := tale.api.get("/account/data"))["worlds"]
        rows = {(table, row["id"]): row for table in world for row in world[table]}
        return rows, stored["profiles"], tale.context("mira", "key")

    before = known()
    server.terminate()
    file = installation.run("backup", tmp_path / "move.sqlite3")
    installation.env["DATABASE_URL"] = new_postgresql
    installation.run("restore", file)
    tale.api = installation.serve(token)[1]
    assert known() == before
    assert tale.write("Life goes on.", "mira")["sequence"] == 2
    assert "--replace" in installation.run("restore", file, status=1)


def test_a_database_from_a_newer_release_is_not_opened(db):
    (recorder := MigrationRecorder(connection)).record_applied("core", "9999_future")
    try:
        with pytest.raises(CommandError, match="newer release"):
            upgrades.migrate()
    finally:
        recorder.record_unapplied("core", "9999_future")
