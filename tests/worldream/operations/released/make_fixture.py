"""Has a release write the fixture that `test_released_data.py` opens.

Run it against a checkout of that release, whose code and test helpers it uses:

    git worktree add ../release 4c33bd2
    PYTHONPATH=../release python tests/operations/released/make_fixture.py 4c33bd2.tar.xz

The backup is written first. A token, an account and a memory are then removed, so the data
folder is a later state of the same installation.
"""

import json
import os
import sys
import tarfile
import tempfile
from datetime import timedelta
from pathlib import Path

import django

PASSWORD = "a-long-password"


def main(output):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(
            DJANGO_SETTINGS_MODULE="worldream.settings",
            WORLDREAM_DATA_DIR=str(folder / "data"),
            WORLDREAM_HOSTS="testserver",
            DATABASE_URL="",
        )
        django.setup()
        write_installation(folder)
        with tarfile.open(output, "w:xz") as packed:
            for path in sorted(folder.rglob("*")):
                if path.is_file() and path.suffix != ".lock":
                    packed.add(path, path.relative_to(folder), filter=without_owner)


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def write_installation(folder):
    from django.db import connection
    from django.utils import timezone

    from core import accounts, tokens
    from core.llm import connection as model_server
    from tests.api import Api
    from tests.exchange.conftest import download
    from tests.model_server import KEY, scripted_server
    from tests.tale import Tale
    from worldream.operations import snapshots, upgrades

    upgrades.migrate()
    accounts.issue_setup_key()
    owner = accounts.create_user(username="owner", password=PASSWORD, admin=True)
    leaver = Api(accounts.create_user(username="leaver"))
    accounts.create_user(username="stranger", password=PASSWORD)
    tale = Tale(Api(owner))
    write_story(tale)
    with scripted_server() as server:
        model_server.connect(model_server.Connection(server.url, "tiny", KEY))
        write_with_model(tale, server)
    # The port of the scripted server means nothing elsewhere.
    model_server.connect(model_server.Connection("http://model.invalid/v1", "tiny", KEY))
    upload = write_imports(tale)
    write_account_records(tale)
    Tale(leaver, "moor").write("The leaver buried a quokka.", "mira")
    erased = tale.write("The vault opens to the word zorblax.", "mira")["memories"][0]
    revoked = tokens.issue_token(user=owner, name="revoked")
    fork = tale.fork()
    fork.add("character", "Nell", simulation="fork")
    fork.fork("twig")

    (folder / "world.zip").write_bytes(download(tale.api, f"/worlds/{tale.id}/archive"))
    snapshots.back_up(folder / "backup.sqlite3")

    tokens.revoke_token(user=owner, token_id=revoked.token.pk)
    leaver.post("/account/delete", {"password": "leaver"}, 204)
    tale.api.delete(f"/memory-atoms/{erased['id']}")
    connection.close()
    facts = {
        "written_at": timezone.now().isoformat(),
        "password": PASSWORD,
        "token": tale.api.headers["Authorization"].removeprefix("Bearer "),
        "revoked_token": revoked.secret,
        "model_key": KEY,
        "world": tale.id,
        "upload": upload,
    }
    (folder / "facts.json").write_text(json.dumps(facts, indent=1))


def write_story(tale):
    from tests.worldream.routes import furnish

    found = furnish(tale, "The heron flew over the mill. Grüße, 米拉 🦩")
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"], "place": "mill"})
    secret = tale.write("Erik hid the silver key in the well.", "erik")
    tale.tell("erik", secret["memories"][0], "mira")
    slip = tale.write("The silver key is in the well.", speaker="ash", type="dialog")
    dismissal = {"memory_id": secret["memories"][0]["id"], "action": "dismiss"}
    tale.api.post(f"/entries/{slip['id']}/continuity", dismissal, 204)
    tale.write("The tower door is locked.", "mira")
    tale.write("The tower door is not locked.", "mira")
    scored = f"/relationships/erik/scenes/{found['scene_id']}"
    tale.api.put(tale.at("mira", scored), {"signals": {"trust": 0.9}})
    tale.api.put(tale.at("mira", "/situation"), {"situation": "At dusk.", "involved": ["erik"]})
    quest = tale.quests("mira")[0]
    tale.decide("mira", quest, "accept")
    tale.decide("mira", quest, "complete", outcome="She found the flock.")
    tale.move_clock("1203-05-20")
    seen = tale.write("Ash paid for everyone's supper.", "mira")["memories"]
    tale.believe("mira", "Ash is generous.", about="ash", pro=seen)
    tale.api.put(f"/worlds/{tale.id}/members/stranger", {"role": "viewer"})


def write_with_model(tale, server):
    """Chats through the gateway, which leaves a job waiting, and has a quest worded."""
    from core import jobs
    from core.models import Job
    from tests.gateway.conftest import Chatting
    from tests.model_server import answers
    from worldream import tasks

    tale.learn("mira", "Diving", blocked_by="fear of water")
    server.script += [answers(title="Diving", hook="Mira wants to learn diving.")] * 5
    tasks.pitch_quests(f"{tale.world.main.pk.hex}{tale.node('mira').pk.hex}")
    server.script.clear()
    chat = Chatting(tale, server)
    chat.send(">My sister keeps bees.", reply="How many hives?")
    tasks.save_idle_chat(Job.objects.filter(task__endswith="save_idle_chat").last().subject)
    chat.send(">My sister keeps bees.", "How many hives?", ">Seven.", reply="That is a lot.")
    jobs.run_queued(slow=False)


def write_imports(tale):
    """Imports a card, and returns the id of an upload that still waits in its preview."""
    from core import jobs
    from core.models import Job
    from tests.exchange import files
    from tests.exchange.conftest import upload

    upload(tale.api, files.card_png())
    jobs.run(Job.objects.get(task__endswith="carry_on_import").pk)
    play = b"MIRA: The ferry leaves at dawn.\nERIK: Then I will row.\nMIRA: Good.\nERIK: Yes.\n"
    return upload(tale.api, play, "world=vale&preview=true")["id"]


def write_account_records(tale):
    from axes.models import AccessAttempt, AccessAttemptExpiration, AccessFailureLog, AccessLog
    from django.contrib.auth.models import Group, Permission
    from django.test import Client
    from django.utils import timezone

    from core import accounts

    curator = accounts.find_user("stranger")
    curator.groups.add(Group.objects.get(name="Curators"))
    curator.user_permissions.add(Permission.objects.get(codename="view_turn"))
    browser = Client()
    browser.post("/login/", {"username": "stranger", "password": "wrong"})
    browser.post("/login/", {"username": "owner", "password": PASSWORD})
    browser.post("/admin/auth/group/add/", {"name": "Readers"})
    place = {"world": tale.id, "kind": "place", "title": "Ford"}
    tale.api.send("POST", "/nodes", place, **{"Idempotency-Key": "ford"})
    # The release's settings leave these three tables of django-axes empty.
    AccessLog.objects.create(username="owner")
    AccessFailureLog.objects.create(username="stranger")
    AccessAttemptExpiration.objects.create(
        access_attempt=AccessAttempt.objects.get(), expires_at=timezone.now() + timedelta(hours=1)
    )


if __name__ == "__main__":
    main(sys.argv[1])
