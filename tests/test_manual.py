"""Runs the manual's `sh` and `python` examples, and checks their `# prints:` and `# never:`."""

import os
import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.conftest import needed
from tests.model_server import KEY, scripted_server
from tests.transfer import files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FIRST = ["tutorial.md", "README.md"]  # the others go on in the worlds that these make
PRELUDE = """set -euo pipefail
curl() { command curl --fail-with-body "$@"; }
"""


def examples(page):
    for kind, text in re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S):
        if not text.startswith("make "):
            yield text if kind == "sh" else f"python - <<'END'\n{text}END\n"


@contextmanager
def serving(programs, folder, model):
    env = {n: v for n, v in os.environ.items() if not n.startswith(("DJANGO_", "PYTHONPATH"))} | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "WORLDREAM_DATA_DIR": str(folder / "data"),
        "DATABASE_URL": "",
        "WORLDREAM_LLM_URL": model.url,
        "WORLDREAM_LLM_MODEL": "tiny",
        "WORLDREAM_LLM_KEY": KEY,
        "WORLDREAM_LLM_REPLIES_ONLY": "1",
    }
    command = [programs / "worldream", "serve", "--port", "0"]
    with subprocess.Popen(command, env=env, cwd=folder, text=True, stdout=-1) as server:
        try:
            yield server.stdout.readline().split()[3].removeprefix("http://").strip("/"), env
        finally:
            server.terminate()


def follow(pages, programs, folder):
    """With the `worldream` that is among these programs, far from the source."""
    needed(shutil.which("curl") and shutil.which("bash"), "Install curl and bash.")
    folder.mkdir(exist_ok=True)
    (folder / "othello.txt").write_text(files.PLAY.replace("MIRA", "IAGO").replace("Mira", "Iago"))
    blocks = [block for page in pages for block in examples(page)]
    script = PRELUDE + "\nprintf '\\0'\n".join(blocks).replace(".venv/bin/", "")
    with scripted_server() as model, serving(programs, folder, model) as (address, env):
        command = ["bash", "-c", script.replace("127.0.0.1:8000", address)]
        done = subprocess.run(command, env=env, cwd=folder, text=True, capture_output=True)
        assert done.returncode == 0, done.stdout[-500:] + done.stderr[-1500:]
        for block, output in zip(blocks, done.stdout.split("\0"), strict=True):
            for kind, text in re.findall("# (prints|never): (.*)", block):
                assert (text in output) is (kind == "prints"), output
        page = fetch(address, "/login/", **{"Accept-Language": "de"})
        assert "Anmelden" in page
        for path in re.findall('"(/static/[^"]+)"', page + fetch(address, "/api/docs")):
            assert fetch(address, path)
        assert "--paper" in fetch(address, "/static/worldream/base.css")


def fetch(address, path, **headers):
    request = urllib.request.Request(f"http://{address}{path}", headers=headers)
    with urllib.request.urlopen(request) as response:
        return response.read().decode()


@pytest.mark.one_database
def test_every_example_does_what_it_says(tmp_path):
    first = [page for name in FIRST for page in PAGES if page.name == name]
    follow(dict.fromkeys(first + PAGES), Path(sys.executable).parent, tmp_path)


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall("^#+ (.*)", page.read_text(), re.M)
        return {"", *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings)}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert target.suffix != ".md" or anchor in anchors(target), (page.name, path, anchor)


def test_every_setting_is_described():
    source = "".join(
        (ROOT / "worldream" / f).read_text() for f in ("settings.py", "environment.py")
    )
    described = set(re.findall(r"`(\w+)`", (ROOT / "docs/running.md").read_text()))
    assert set(re.findall(r'"(WORLDREAM_\w+)"', source)) <= described
