"""No container is started. These hold the files against the product that they describe."""

import json
import re
from pathlib import Path

import yaml

from worldream import cli

ROOT = Path(__file__).parents[3]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text())
OURS = {name: service for name, service in COMPOSE["services"].items() if "build" in service}


def test_each_command_exists():
    default = json.loads(re.search("^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    commands = [default, *(service["command"] for service in OURS.values())]
    parsed = [cli.parse(command) for command in commands]
    assert [options.command for options in parsed] == ["serve", "serve", "worker", "beat"]
    assert f"EXPOSE {parsed[0].port}" in DOCKERFILE
    assert OURS["web"]["ports"] == [f"127.0.0.1:8000:{parsed[1].port}"]


def test_each_setting_is_one_that_is_read_and_names_a_service_that_is_there():
    source = "".join(
        (ROOT / "worldream" / f).read_text() for f in ("settings.py", "environment.py")
    )
    data = re.search(r"WORLDREAM_DATA_DIR=(\S+)", DOCKERFILE)[1]
    for service in OURS.values():
        given = service["environment"]
        assert [name for name in given if f'"{name}"' not in source] == []
        urls = (given["DATABASE_URL"], given["CELERY_BROKER_URL"])
        assert {re.search(r"(\w+)/\w+$", url)[1] for url in urls} == service["depends_on"].keys()
        assert service["depends_on"].keys() <= COMPOSE["services"].keys()
        assert service["volumes"] == [f"data:{data}"]  # the secret key and uploads are shared
