"""Installs it as a user would. That takes a package index, so `make test` leaves this out."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.test_manual import ROOT, follow
from worldream import __version__

pytestmark = pytest.mark.installation


def run(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, text=True, stdout=-1).stdout


def committed_copy(folder):
    """Of the files as they are now, committed or not."""
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    git = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@example.org"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "All"]):
        run(*git, *command, cwd=folder)
    return folder


def test_the_wheel_and_the_repository_each_install_and_do_the_main_job(tmp_path):
    programs, pins = tmp_path / "env/bin", ["--constraint", ROOT / "constraints.txt"]
    uv = [sys.executable, "-m", "uv", "--quiet", "--native-tls"]  # many times faster than pip
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", programs / "python"]
    source = committed_copy(tmp_path / "source")
    run(*uv, "build", "--wheel", "--out-dir", tmp_path, source, cwd=tmp_path)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as packed:
        assert not [name for name in packed.namelist() if name.startswith(("tests", "benchmarks"))]
    run(*uv, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(*uv, "pip", "install", "--python", programs / "python", *pins, wheel, cwd=tmp_path)
    follow([ROOT / "docs/tutorial.md"], programs, tmp_path / "from-the-wheel")

    run(*pip, "uninstall", "--yes", "worldream", cwd=tmp_path)
    run(*pip, "install", *pins, f"git+{source.as_uri()}", cwd=tmp_path)
    assert run(programs / "worldream", "--version", cwd=tmp_path) == f"worldream {__version__}\n"
    follow([ROOT / "README.md"], programs, tmp_path / "from-git")
