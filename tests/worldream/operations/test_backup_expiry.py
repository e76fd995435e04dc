"""Backups that nobody asked for expire a week after they are first seen."""

import os
import shutil
from datetime import timedelta
from unittest import mock

import pytest
import time_machine
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from core.worker import LocalWorker
from tests.worldream.operations.conftest import Installation
from worldream.operations import upgrades

pytestmark = pytest.mark.one_database

EXPIRING = {"before-restore-20200101-120000-000000.sqlite3", "before-upgrade-0030.sqlite3"}
LASTING = {
    "before-upgrade-0031.sqlite3",
    "backup-20200101-120000-000000.sqlite3",
    "before-upgrade-of-my-own.sqlite3",
}


def plant(folder, names):
    """Writes backups whose files are years old."""
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).touch()
        os.utime(folder / name, (1e9, 1e9))


def test_the_week_counts_from_the_first_sight_of_each(db, settings, tmp_path):
    settings.DATA_DIR, folder = tmp_path, tmp_path / "backups"

    def left_after(days):
        with time_machine.travel(timezone.now() + timedelta(days)):
            LocalWorker().tick()
        return {path.name for path in folder.iterdir()}

    plant(folder, EXPIRING | LASTING)
    assert left_after(0) == EXPIRING | LASTING
    plant(folder, later := {"before-restore-20190101-120000-000000.sqlite3"})
    assert left_after(6.9) == EXPIRING | LASTING | later
    assert left_after(7.1) == LASTING | later
    assert left_after(400) == LASTING


def test_commands_expire_backups_but_restore_spares_the_one_that_it_is_given(
    migrated_folder, cleanup, settings
):
    installation = Installation(migrated_folder, "", cleanup)
    settings.DATA_DIR = installation.folder
    overdue = installation.folder / "backups" / min(EXPIRING)
    overdue.parent.mkdir()
    assert "expire" in installation.run("backup", overdue, status=1)
    shutil.copy(installation.folder / "worldream.sqlite3", overdue)
    with time_machine.travel(timezone.now() - timedelta(days=8)):
        LocalWorker().tick()
    installation.run("restore", overdue)
    installation.run("invite")
    assert not overdue.exists()


def test_an_upgrade_that_fails_halfway_keeps_the_backup_from_before_it(released_installation):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL is the operator's to back up.")

    def fail_halfway(*args, **kwargs):
        call_command("migrate", "core", "0002", verbosity=0)
        raise OSError("The power is cut.")

    with (
        mock.patch.object(upgrades, "call_command", fail_halfway),
        pytest.raises(OSError, match="power"),
    ):
        upgrades.migrate()
    upgrades.migrate()
    [kept] = (released_installation.data_folder / "backups").iterdir()
    assert kept.name == f"before-upgrade-{len(released_installation.migrations):04}.sqlite3"
