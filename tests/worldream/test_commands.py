"""The command, run as a user runs it."""

import os
import re
import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import get_commands, load_command_class

from analysis.encoders.catalogue import ENGLISH
from benchmarks.server import COMMAND, running_server
from core.management.base import ServiceCommand
from tests.transfer import files
from worldream import cli

pytestmark = pytest.mark.one_database


@pytest.fixture
def new_env(tmp_path, monkeypatch):
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE")
    return {**os.environ, "WORLDREAM_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": ""}


@pytest.fixture
def env(new_env, migrated_folder):
    return new_env | {"WORLDREAM_DATA_DIR": migrated_folder}


def run(env, *arguments):
    return subprocess.run([*COMMAND, *arguments], env=env, text=True, capture_output=True)


def test_token_prints_the_token_alone(env):
    missing = run(env, "token", "ada")
    assert (missing.returncode, missing.stdout, "--create" in missing.stderr) == (1, "", True)
    assert re.fullmatch(r"wd_[\w-]{43}\n", run(env, "token", "ada", "--create").stdout)


def test_help_lists_every_management_command_and_makes_no_data_folder(new_env, tmp_path):
    listed = set(re.findall(r"^    ([\w-]+)", run(new_env, "--help").stdout, re.MULTILINE))
    assert not (tmp_path / "data").exists()
    ours = {
        name
        for name, app in get_commands().items()
        if isinstance(load_command_class(app, name), ServiceCommand)
    }
    assert {cli.MODULE_NAMES.get(name, name) for name in listed} == ours


def test_the_first_start_prints_a_setup_link_and_serves_styled_pages(new_env):
    with subprocess.Popen(
        [*COMMAND, "serve", "--port", "0"], env=new_env, text=True, stdout=-1
    ) as server:
        try:
            link = next(line.strip() for line in server.stdout if "/setup/" in line)
            address = link.partition("/setup/")[0]
            for url, expected in [
                (link, b"Create the administrator"),
                (f"{address}/healthz", b"ok"),
                (f"{address}/api/schema", b'"openapi"'),
                (f"{address}/static/worldream/base.css", b"--paper"),
            ]:
                with urllib.request.urlopen(url) as response:
                    assert expected in response.read()
        finally:
            server.terminate()
    assert server.returncode == 0


def test_mistakes_get_a_sentence_and_no_traceback(env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = run(env, "serve", "--port", str(taken.getsockname()[1]))
    unknown = run(env | {"WORLDREAM_EMBEDDER": "nonsense"}, "serve")
    assert ("Cannot listen" in busy.stderr, "Use one of: none" in unknown.stderr) == (True, True)
    assert "Traceback" not in busy.stderr + unknown.stderr


@pytest.mark.usefixtures("new_env")
def test_it_serves_when_the_embedder_cannot_be_downloaded(tmp_path, migrated_folder):
    offline = {"HF_HUB_OFFLINE": "1", "XDG_CACHE_HOME": str(tmp_path), "HOME": str(tmp_path)}
    with running_server(
        WORLDREAM_DATA_DIR=migrated_folder, WORLDREAM_EMBEDDER="", **offline
    ) as client:
        client.post("/api/worlds", {"title": "Vale"})
        client.post("/api/nodes", {"world": "vale", "kind": "character", "title": "Mira"})
        client.post("/api/nodes/mira/memories", {"content": "The heron flew."})
        client.wait_for_jobs()
        assert client.call("GET", "/api/status")["embedder_state"] == "unavailable"
        assert len(client.post("/api/nodes/mira/recall", {"query": "heron"})["results"]) == 1


def test_two_commands_can_start_at_once_on_a_new_data_folder(new_env):
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda name: run(new_env, "token", name, "--create"), ["ada", "bo"]))
    assert [(done.returncode, done.stderr) for done in runs] == [(0, "")] * 2


def test_memory_save_sleep_and_vector(multilingual, env, tmp_path):
    env |= {"WORLDREAM_EMBEDDER": ENGLISH.name}
    run(env, "token", "ada", "--create")
    (file := tmp_path / "talk.txt").write_text("Ich: Haha, schön dich zu sehen!\nKI: Ja.", "cp1252")
    assert "schön dich" in run(env, "memory-save", str(file), "--user", "ada").stdout
    assert "When they joke" in run(env, "sleep", "--user", "ada").stdout
    assert re.search(r"Humour +0\.53", run(env, "vector", "--user", "ada").stdout)
    missing = run(env, "vector", "--user", "ada", "--with", "nobody")
    assert (missing.returncode, "Traceback" in missing.stderr) == (1, False)


def test_import_export_and_unimport(env, tmp_path):
    (play := tmp_path / "harbour.txt").write_text(files.PLAY)
    run(env, "token", "ada", "--create")
    made = run(env, "import", str(play), "--user", "ada", "--world", "quay")
    assert ("Added to quay" in made.stdout, "Importing [####" in made.stderr) == (True, True)
    whose, dossier = ["--user", "ada", "--world", "quay", "--output"], tmp_path / "mira.md"
    run(env, "export", *whose, str(dossier), "--character", "mira")
    assert ("Alone at last" in dossier.read_text(), "sank" in dossier.read_text()) == (True, False)
    assert run(env, *made.stdout.split("worldream ")[-1].split()).returncode == 0
    assert run(env, "export", *whose, str(tmp_path / "gone.zip")).returncode == 1


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_load_no_django(new_env, option):
    done = run(new_env | {"PYTHONPROFILEIMPORTTIME": "1"}, option)
    assert ("worldream" in done.stdout, "argparse" in done.stderr) == (True, True)
    assert "django" not in done.stderr
