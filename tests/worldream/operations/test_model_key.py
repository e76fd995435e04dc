"""The language model's key is plain text in no database and no new backup."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from core import accounts
from core.llm import connection as model_server
from core.llm.connection import Connection
from tests.conftest import logged_in
from tests.memories.test_curation import tables_holding
from tests.model_server import KEY, scripted_server
from worldream.operations import backups, doctor, restore, upgrades


def files_holding(text, folder):
    """Looks through a folder, and through the test database's own files on SQLite."""
    database = Path(connection.settings_dict["NAME"])
    files = [*folder.rglob("*"), *database.parent.glob(f"{database.name}*")]
    return [file.name for file in files if file.is_file() and text.encode() in file.read_bytes()]


@pytest.mark.django_db(transaction=True)
def test_a_stored_key_is_in_no_table_and_no_backup(tmp_path):
    model_server.connect(Connection("http://model.invalid/v1", "tiny", KEY))
    backups.back_up(tmp_path / "backup")
    assert (list(tables_holding(KEY)), files_holding(KEY, tmp_path)) == ([], [])
    assert model_server.current().key == KEY


def test_an_upgrade_leaves_the_released_key_nowhere(released_installation):
    release, key = released_installation, released_installation.facts["model_key"]
    (release.data_folder / "worldream.sqlite3").unlink()  # The test database stands in for it.
    upgrades.migrate()
    assert (list(tables_holding(key)), files_holding(key, release.data_folder)) == ([], [])
    if connection.vendor == "sqlite":
        # The earlier release can still restore the upgrade's backup, and this one reads its key.
        [kept] = (release.data_folder / "backups").iterdir()
        assert schema_of(kept) == schema_of(release.database)
        model_server.connect(None)
        restore.restore(kept, replace=True)
    assert model_server.current().key == key


def schema_of(file):
    with closing(sqlite3.connect(file)) as database:
        tables = database.execute("SELECT sql FROM sqlite_master")
        return {*tables, *database.execute("SELECT app, name FROM django_migrations")}


def test_a_key_that_cannot_be_decrypted_is_asked_for_again(tale, settings):
    administrator = accounts.create_user(username="root", admin=True)
    with scripted_server() as server:
        model_server.connect(Connection(server.url, "tiny", KEY))
        settings.SECRET_KEY = "the secret key of another installation"
        root, asked_again = logged_in(administrator), "enter the key again"
        assert asked_again in root.get("/language-model/").text
        assert asked_again in root.post("/language-model/", {"test": ""}).text
        faults = [text for verdict, text in doctor.examine() if verdict is doctor.Severity.FAULT]
        assert [asked_again in text for text in faults] == [True]
        refusal = tale.api.post(tale.at("mira", "/generate"), {"prompt": "Hello?"}, 502)
        assert (refusal["code"], asked_again in refusal["detail"]) == ("model_key", True)
        for stream in (False, True):
            chat = {"model": "vale/mira", "messages": [{"role": "user", "content": "Hello?"}]}
            answer = tale.api.client.post(
                "/v1/chat/completions", chat | {"stream": stream}, "application/json"
            )
            assert (answer.status_code, asked_again in answer.text) == (502, True)
        form = {"url": server.url, "model": "tiny"}
        assert root.post("/language-model/", form).status_code == 400
        assert server.asked == []

        page = root.post("/language-model/", form | {"key": KEY}).text
        assert ("It works" in page, asked_again in page) == (True, False)
        assert {call["key"] for call in server.asked} == {f"Bearer {KEY}"}
