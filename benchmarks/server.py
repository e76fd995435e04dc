"""Runs a real server on a scratch data folder, and provides a client for it."""

import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from worldream.cli import load_django

COMMAND = [sys.executable, "-m", "worldream"]
LOG_IN = """
from worldream.cli import load_django; load_django()
from django.test import Client; from core.models import User
(browser := Client()).force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
print(f"sessionid={browser.session.session_key}")
"""


class Client:
    def __init__(self, port: int, token: str, pid: int, env: dict[str, str]) -> None:
        self.pid, self.env = pid, env
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=600)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def another(self) -> "Client":
        """Return a client with a connection of its own, for another thread."""
        token = self.headers["Authorization"].removeprefix("Bearer ")
        return Client(self.connection.port, token, self.pid, self.env)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        payload = None if body is None else json.dumps(body).encode()
        self.connection.request(method, quote(path, safe="/?=&"), payload, self.headers)
        response = self.connection.getresponse()
        answer = response.read()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path}: {response.status} {answer.decode()}")
        return json.loads(answer) if answer else None

    def post(self, path: str, body: Any) -> Any:
        return self.call("POST", path, body)

    def page(self, path: str) -> bytes:
        self.connection.request("GET", path, headers={"Cookie": self.cookie})
        if (response := self.connection.getresponse()).status != 200:
            raise RuntimeError(f"GET {path}: {response.status}")
        return response.read()

    @cached_property
    def cookie(self) -> str:
        command = [sys.executable, "-c", LOG_IN]
        return subprocess.check_output(command, env=self.env, text=True).strip()

    def wait_for_jobs(self) -> None:
        while self.call("GET", "/api/status")["pending_jobs"]:
            time.sleep(0.05)

    def wait_for_embedder(self) -> None:
        while (state := self.call("GET", "/api/status")["embedder_state"]) == "loading":
            time.sleep(0.05)
        if state == "unavailable":
            raise RuntimeError("The embedder could not be downloaded.")

    def peak_megabytes(self) -> float:
        """Return the most memory that the server has used. This works only on Linux."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def scratch_environment(**variables: str) -> dict[str, str]:
    """Return an environment that has no rate limit and inherits no database or broker."""
    own = {"DATABASE_URL": "", "CELERY_BROKER_URL": "", "WORLDREAM_REQUESTS_PER_MINUTE": "0"}
    return {**os.environ, **own, **variables}


@contextmanager
def running_server(**variables: str) -> Iterator[Client]:
    with tempfile.TemporaryDirectory() as folder:
        env = scratch_environment(**{"WORLDREAM_DATA_DIR": folder, **variables})
        create = [*COMMAND, "token", "bench", "--create"]
        token = subprocess.check_output(create, env=env, text=True).strip()
        serve = [*COMMAND, "serve", "--port", "0"]
        with subprocess.Popen(serve, env=env, text=True, stdout=subprocess.PIPE) as process:
            try:
                greeting = process.stdout.readline() if process.stdout else ""
                client = Client(int(re.findall(r":(\d+)/", greeting)[0]), token, process.pid, env)
                with closing(client.connection):
                    yield client
            finally:
                process.terminate()


def set_up_django(folder: str, **variables: str) -> None:
    """Set Django up in this process, on a scratch data folder."""
    os.environ.update(WORLDREAM_DATA_DIR=folder, DATABASE_URL="", CELERY_BROKER_URL="", **variables)
    load_django()
    from worldream.operations.upgrades import prepare_database

    prepare_database()
