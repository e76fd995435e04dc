"""What can be checked of the SillyTavern extension without SillyTavern."""

import json
import re
from io import StringIO
from itertools import count

import pytest
from django.core.management import CommandError, call_command

from chats.management.commands.sillytavern import EXTENSION


@pytest.mark.parametrize("given", [".", "data"])
def test_the_command_installs_and_updates_it(tmp_path, given):
    (tmp_path / "data/default-user").mkdir(parents=True)
    for _again in range(2):
        call_command("sillytavern", tmp_path / given, stdout=StringIO())
    installed = tmp_path / "data/default-user/extensions/worldream"
    manifest = json.loads((installed / "manifest.json").read_text())
    assert all(
        (installed / name).is_file() for name in (manifest["js"], *manifest["i18n"].values())
    )


def test_another_folder_is_refused_and_left_alone(tmp_path):
    with pytest.raises(CommandError, match="Start SillyTavern once"):
        call_command("sillytavern", tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("language", ["de", "zh"])
def test_every_text_is_translated(language):
    def key(text):
        numbers = count()
        return re.sub(r"\$\{.*?\}", lambda _value: f"${{{next(numbers)}}}", text)

    source = "".join(file.read_text(encoding="utf-8") for file in EXTENSION.glob("*.js"))
    translated = json.loads((EXTENSION / f"{language}.json").read_text(encoding="utf-8"))
    assert set(translated) == set(map(key, re.findall(r"\bt`([^`]+)`", source)))
