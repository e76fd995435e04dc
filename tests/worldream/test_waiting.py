"""Reading neither waits for a writer nor holds one up."""

import io
import json
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from tests.tale import Tale
from transfer.archive import format as archive
from transfer.archive.writer import pack

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_tokens_first_read_is_answered_while_another_user_writes(api):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite has one lock.")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other, closing(connection):
        other.execute("BEGIN IMMEDIATE")
        connection.cursor().execute("PRAGMA busy_timeout = 1000")
        assert api.get("/worlds")["results"] == []
        assert api.user.tokens.get().last_used_at is None
    api.get("/worlds")
    assert api.user.tokens.get().last_used_at


def test_a_write_during_a_download_goes_through_and_stays_out_of_it(api):
    tale = Tale(api)
    tale.write("The lamp is lit.", "mira")

    def write():
        with closing(connection):
            return tale.write("The lamp is out.", "mira")

    class Interrupted(io.BytesIO):
        def write(self, data):
            if not written:
                written.append(pool.submit(write).result(timeout=30))
            return super().write(data)

    with ThreadPoolExecutor(1) as pool:
        written, file = [], Interrupted()
        pack(world=tale.world, user=api.user, file=file)
    with zipfile.ZipFile(file) as packed:
        texts = b"".join(map(packed.read, packed.namelist()))
        assert json.loads(packed.read(archive.MANIFEST))["rows"]
    assert b"is lit" in texts
    assert b"is out" not in texts
    assert len(tale.entries()) == 2
