"""A full disk, a database that is busy or away, and a plain error each get their own answer."""

import errno
import shutil
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest import mock

import httpx2
import psycopg
import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection, transaction
from django.test import Client
from django.utils import timezone
from waitress import wasyncore

from chats.page import local_chat
from chats.page.views import STREAM
from core import tokens
from core.models import ModelCall
from tests.model_server import streams
from worldream import cli, server
from worlds import access

NO_SPACE = OSError(errno.ENOSPC, "No space left on device")


def lenient(client):
    client.raise_request_exception = False
    return client


def health():
    answer = lenient(Client()).get("/healthz")
    return answer.status_code, answer.json()["status"]


@contextmanager
def full_database():
    """Has the database itself report a full disk when a world is stored."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            grow = "INSERT INTO filler VALUES (zeroblob(50000000))"
            cursor.execute("CREATE TABLE filler (bytes)")
            cursor.execute(f"CREATE TRIGGER fill BEFORE INSERT ON worlds_world BEGIN {grow}; END")
            cursor.execute("PRAGMA max_page_count = 1")  # This means the size that it has now.
            undo = ["PRAGMA max_page_count = 1000000000", "DROP TRIGGER fill", "DROP TABLE filler"]
        else:
            cursor.execute(
                "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql"
                " AS 'BEGIN RAISE disk_full; END';"
                "CREATE TRIGGER fill BEFORE INSERT ON worlds_world EXECUTE FUNCTION fill()"
            )
            undo = ["DROP FUNCTION fill CASCADE"]
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            for statement in undo:
                cursor.execute(statement)


@pytest.mark.django_db(transaction=True)
def test_a_full_database_says_so_and_fails_the_health_check(api, pages):
    assert health() == (200, "ok")
    with full_database():
        answer = lenient(api.client).post("/api/worlds", {"title": "Vale"}, "application/json")
        assert (answer.status_code, answer.json()["code"]) == (507, "disk_full")
        page = lenient(pages).post("/demo/")
        assert (page.status_code, "disk is full" in page.text) == (507, True)
        assert health() == (503, "disk_full")
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        assert health() == (200, "ok")


def test_an_upload_to_a_full_disk_says_so(api, pages):
    file = SimpleUploadedFile("play.txt", b"MIRA: Hello.")
    real_open = Path.open

    def open_on_full_disk(path, *args, **kwargs):
        if path.suffix == ".import":
            raise NO_SPACE
        return real_open(path, *args, **kwargs)

    with mock.patch.object(Path, "open", open_on_full_disk):
        answer = lenient(api.client).post("/api/imports", b"MIRA: Hello.", "text/plain")
        page = lenient(pages).post("/imports/", {"file": file})
        with pytest.raises(SystemExit, match="disk is full"):
            cli.main(["import", __file__, "--user", "owner"])
    assert (answer.status_code, answer.json()["code"]) == (507, "disk_full")
    assert (page.status_code, "disk is full" in page.text) == (507, True)


def test_a_streamed_reply_that_cannot_be_stored_says_so(tale, pages, model):
    chat = local_chat.say(
        local_chat.LocalChat(access.visit(tale.api.user, tale.world), tale.node("mira")), "Hi."
    )
    model.script.append(streams("Hello."))
    with mock.patch.object(ModelCall, "save", side_effect=NO_SPACE):
        answer = pages.post(chat.url, {"reply": "again"}, headers={"Accept": STREAM})
        assert b"disk is full" in answer.getvalue()


def test_a_gateway_stream_whose_lines_cannot_be_stored_says_so(tale, model):
    def fill_disk(execute, sql, *rest):
        if sql.startswith('INSERT INTO "worlds_turn"'):
            raise OperationalError("database or disk is full")
        return execute(sql, *rest)

    model.script.append(streams("Hello."))
    chat = {"model": "vale/mira", "messages": [{"role": "user", "content": "Hi."}], "stream": True}
    with connection.execute_wrapper(fill_disk):
        answer = lenient(tale.api.client).post("/v1/chat/completions", chat, "application/json")
        assert b'"code": "disk_full"' in answer.getvalue()


def test_the_health_check_notices_a_full_disk_before_any_write_fails(db):
    usage = shutil.disk_usage(".")._replace(free=4096)
    with mock.patch("shutil.disk_usage", return_value=usage):
        assert health() == (503, "disk_full")
    assert health() == (200, "ok")


def test_a_mistake_in_a_query_is_no_busy_database(api):
    # Both databases report these as an OperationalError.
    mistakes = {
        "sqlite": "SELECT * FROM no_such_table",
        "postgresql": "DO 'BEGIN RAISE statement_too_complex; END'",
    }

    def run_instead(execute, sql, params, many, context):
        return execute(mistakes[connection.vendor], None, many, context)

    with transaction.atomic():
        with connection.execute_wrapper(run_instead):
            answer = lenient(api.client).get("/api/worlds")
        transaction.set_rollback(True)
    assert (answer.status_code, answer.json()["code"]) == (500, "server_error")
    assert "Retry-After" not in answer


@pytest.mark.django_db(transaction=True)
def test_a_held_lock_makes_writers_busy_and_leaves_the_health_check_alone(api):
    api.get("/worlds")  # This notes the token's use, which is a write.
    if connection.vendor == "sqlite":
        other = sqlite3.connect(connection.settings_dict["NAME"])
        hold, hurry = "BEGIN IMMEDIATE", "PRAGMA busy_timeout = 1"
    else:
        other = psycopg.connect(**connection.get_connection_params())
        hold, hurry = "LOCK TABLE worlds_world", "SET lock_timeout = 1"
    with closing(other), closing(connection), connection.cursor() as cursor:
        other.execute(hold)
        cursor.execute(hurry)
        answer = lenient(api.client).post("/api/worlds", {"title": "Vale"}, "application/json")
        assert (answer.status_code, answer["Retry-After"]) == (503, "30")
        assert health() == (200, "ok")
        if connection.vendor == "postgresql":
            cursor.execute("RESET lock_timeout")


@pytest.mark.parametrize("is_silent", [False, True])
def test_the_health_check_fails_while_postgresql_is_away(db, monkeypatch, is_silent):
    if connection.vendor != "postgresql":
        pytest.skip("Set TEST_DATABASE_URL to a PostgreSQL server.")
    with socket.socket() as stand_in:
        stand_in.bind(("127.0.0.1", 0))
        if is_silent:
            stand_in.listen()
        monkeypatch.setitem(connection.settings_dict, "HOST", "127.0.0.1")
        monkeypatch.setitem(connection.settings_dict, "PORT", stand_in.getsockname()[1])
        assert health() == (503, "unavailable")


@pytest.fixture
def web(transactional_db, monkeypatch):
    """A client of the real web server, which has one thread for ordinary requests."""
    monkeypatch.setattr(server, "THREADS", 1)
    listening = server.create("127.0.0.1", 0)
    thread = threading.Thread(target=listening.run, daemon=True)
    thread.start()
    address = f"http://127.0.0.1:{listening.effective_port}"
    with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
        yield client
    listening.task_dispatcher.shutdown()
    listening.trigger.pull_trigger(partial(wasyncore.close_all, listening._map))
    thread.join()


@pytest.mark.one_database
def test_the_health_check_answers_while_every_thread_waits(web):
    is_waiting, may_go_on = threading.Event(), threading.Event()

    def wait_for_the_database(secret):
        is_waiting.set()
        may_go_on.wait()

    with (
        mock.patch.object(tokens, "digest_of", wait_for_the_database),
        ThreadPoolExecutor() as pool,
    ):
        stuck = pool.submit(web.get, "/api/worlds", headers={"Authorization": "Bearer any"})
        try:
            assert is_waiting.wait(60)
            assert (web.get("/healthz").status_code, stuck.done()) == (200, False)
        finally:
            may_go_on.set()


@pytest.mark.one_database
def test_a_request_that_the_web_server_cannot_spool_says_so(web):
    with mock.patch("waitress.buffers.TempfileBasedBuffer.newfile", side_effect=NO_SPACE):
        answer = web.post("/api/imports", content=bytes(2**21))
    assert (answer.status_code, answer.json()["code"]) == (507, "disk_full")
