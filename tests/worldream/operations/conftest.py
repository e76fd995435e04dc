"""Real processes on a database of their own, of the make that the suite is running on."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2
import psycopg
import pytest
import redis
import time_machine
from django.conf import global_settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection

from benchmarks.server import COMMAND
from tests.api import Calls
from tests.conftest import needed
from tests.worldream.operations.released import Release
from worldream.operations import backups, upgrades

POSTGRESQL = os.environ.get("TEST_DATABASE_URL", "")
PATIENCE = 120  # seconds, after which something counts as never


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.1)
    return found


class Remote(Calls):
    def __init__(self, address, token):
        headers = {"Authorization": f"Bearer {token}"}
        self.client = httpx2.Client(
            base_url=address, headers=headers, timeout=PATIENCE, trust_env=False
        )

    def send(self, method, path, body=None, **headers):
        given = {"content": body} if isinstance(body, bytes) else {"json": body}
        return self.client.request(method, f"/api{path}", headers=headers, **given)

    def settle(self):
        until(lambda: self.get("/status")["pending_jobs"] == 0)


class Installation:
    def __init__(self, folder, database, cleanup):
        self.folder, self.cleanup = Path(folder), cleanup
        self.env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "tests.worldream.operations.fatal_settings",
            "WORLDREAM_DATA_DIR": str(folder),
            "DATABASE_URL": database,
            "WORLDREAM_JOB_LEASE": "3",
        }

    def run(self, *arguments, status=0):
        command = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.env, text=True, capture_output=True, start_new_session=True
        )
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done
        return (done.stdout + done.stderr if status else done.stdout).strip()

    def start(self, *arguments):
        process = subprocess.Popen(
            [*COMMAND, *arguments], env=self.env, text=True, stdout=-1, start_new_session=True
        )
        self.cleanup.callback(kill, self.cleanup.enter_context(process))
        return process

    def serve(self, token):
        process = self.start("serve", "--port", "0")
        api = Remote(process.stdout.readline().split()[3], token)
        self.cleanup.callback(api.client.close)
        return process, api

    @contextmanager
    def die_at(self, sql, *, skip=0, after_commit=False):
        """The first process to run such a statement is killed, with all of its children."""
        order, draft = self.folder / "die-at.json", self.folder / "draft.json"
        draft.write_text(json.dumps({"sql": sql, "skip": skip, "after_commit": after_commit}))
        draft.replace(order)
        with suppress(httpx2.TransportError):
            yield
        until(lambda: not order.exists())


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def new_postgresql(cleanup):
    if not POSTGRESQL:
        pytest.skip("Set TEST_DATABASE_URL to a PostgreSQL server.")
    name = f"worldream_{uuid4().hex}"
    server = cleanup.enter_context(psycopg.connect(POSTGRESQL, autocommit=True))
    server.execute(f"CREATE DATABASE {name}")
    cleanup.callback(server.execute, f"DROP DATABASE {name} WITH (FORCE)")
    parts = urlsplit(POSTGRESQL)
    return f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}"


@pytest.fixture
def installation(request, migrated_folder, cleanup):
    database = request.getfixturevalue("new_postgresql") if POSTGRESQL else ""
    return Installation(migrated_folder, database, cleanup)


@pytest.fixture
def release(transactional_db, settings, tmp_path):
    """The release's files, with its secret key, on the day when it wrote them."""
    release = Release(tmp_path / "release")
    settings.DATA_DIR = release.data_folder
    settings.FILE_UPLOAD_TEMP_DIR = release.data_folder / "uploads"
    settings.SECRET_KEY = (release.data_folder / "secret-key").read_text()
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    with time_machine.travel(release.facts["written_at"]):
        yield release
    ContentType.objects.clear_cache()


@pytest.fixture
def released_installation(release):
    """The test database is the release's, and has not been upgraded yet."""
    release.install()
    yield release
    if upgrades.missing_migrations(connection):  # The tests that follow need today's schema.
        backups.migrate(connection)


class Broker:
    """A Redis of the test's own, since it is going to be killed."""

    def __init__(self, cleanup):
        self.cleanup, self.program = cleanup, needed(shutil.which("redis-server"), "Install Redis.")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = cleanup.enter_context(redis.Redis(port=self.port, host="127.0.0.1"))

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            [self.program, *options], stdout=subprocess.DEVNULL, start_new_session=True
        )
        self.cleanup.callback(kill, self.process)
        until(self._answers)

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()
