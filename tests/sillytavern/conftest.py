"""Runs the real SillyTavern on loopback, with the extension installed and a scripted model."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from io import StringIO
from pathlib import Path
from urllib.request import urlopen

import pytest
from django.core.management import call_command

from tests.browser.conftest import chromium  # noqa: F401
from tests.sillytavern.tavern import Tavern

START_SECONDS = 180  # Its first start builds its own scripts.
# It must not reach out for models or updates.
CONFIG = {
    "browserLaunch": {"enabled": False},
    "enableDownloadableTokenizers": False,
    "extensions": {"enabled": True, "autoUpdate": False, "models": {"autoDownload": False}},
}


@pytest.fixture(scope="session")
def sillytavern(tmp_path_factory):
    """Yields its address, and the folder of its one account."""
    folder, script = tmp_path_factory.mktemp("tavern"), Path(os.environ["SILLYTAVERN"], "server.js")
    (folder / "config.yaml").write_text(json.dumps(CONFIG))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    places = ["--configPath", folder / "config.yaml", "--dataRoot", folder / "data"]
    command = ["node", script.resolve(), "--port", str(port), *places]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            wait_for(address := f"http://127.0.0.1:{port}", process, folder / "log")
            call_command("sillytavern", folder, stdout=StringIO())
            home = folder / "data/default-user"
            shutil.copy(home / "settings.json", home / "first-settings.json")
            yield address, home
        finally:
            process.kill()


def wait_for(address, process, log):
    until = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < until:
        with suppress(OSError), urlopen(address):
            return
        time.sleep(0.3)
    pytest.fail(log.read_text()[-2000:])


@pytest.fixture
def tavern(sillytavern, chromium, live_server, api, model, settings):  # noqa: F811
    """A SillyTavern with no cards, in which the user has just entered the address and a token."""
    settings.LLM_URL = ""  # Only SillyTavern knows of the model.
    address, home = sillytavern
    for name in ("characters", "chats", "groups", "group chats"):
        shutil.rmtree(home / name)
        (home / name).mkdir()
    chosen = json.loads((home / "first-settings.json").read_text())
    chosen |= {"firstRun": False, "username": "Robin", "main_api": "openai"}
    chosen["oai_settings"] |= {
        "chat_completion_source": "custom",
        "custom_url": model.url,
        "custom_model": "tiny",
    }
    chosen["textgenerationwebui_settings"] |= {
        "type": "generic",
        "server_urls": {"generic": model.url},
    }
    (home / "settings.json").write_text(json.dumps(chosen))
    context, errors = chromium.new_context(viewport={"width": 1100, "height": 900}), []
    context.route(
        lambda url: "//127.0.0.1" not in url and "//localhost" not in url,
        lambda route: route.abort(),
    )
    page = context.new_page()
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: "worldream" in str(error.stack) and errors.append(error))
    opened = Tavern(page, address, model, api, live_server.url)
    yield opened
    context.close()
    assert errors == []
