from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone

from core.models import ApiToken, IdempotencyRecord
from core.tasks import drop_old_records
from tests.api import Api, schema
from tests.conftest import PASSWORD
from tests.database import everything
from tests.transfer import files
from tests.worldream.routes import filled, furnish

SAID = {"session_id": "two", "messages": [{"role": "user", "content": "Hello."}]}
BELIEF = {"subject": "ash", "category": "other", "statement": "He sings", "stance": "believes"}
CREATING = {
    "/api/worlds": {"title": "Moor"},
    "/api/nodes": {"world": "vale", "kind": "place", "title": "Inn"},
    "/api/tokens": {"username": "owner", "password": PASSWORD},
    "/api/memory-atoms": {"summary": "A comet.", "characters": [{"character": "mira"}]},
    "/api/worlds/{slug}/knowledge": {"content": "Salt is dear."},
    "/api/worlds/{slug}/simulations": {"slug": "third"},
    "/api/worlds/{slug}/plot-secrets": {"text": "Ash sings."},
    "/api/nodes/{slug}/quests": {"title": "Find the heron"},
    "/api/nodes/{slug}/claims": BELIEF,
    "/api/nodes/{slug}/entries": [{"body": "Rain."}, {"body": "Rain."}],
    "/api/nodes/{slug}/knowledge": {"content": "Knock twice."},
    "/api/nodes/{slug}/memories": {"content": "A comet."},
    "/api/nodes/{slug}/memories/{memory_id}/tell": {"listeners": ["ash"]},
    "/api/nodes/{slug}/skill-conditions": {"name": "Wet", "trigger": "rain", "effect": "-1"},
    "/api/nodes/{slug}/skills": {"name": "Rowing"},
    "/api/nodes/{slug}/split": {"title": "Mirna"},
    "/api/relations/{counterpart}/memory-save": SAID | {"session_id": "three"},
    "/api/relations/{counterpart}/sessions": SAID,
}


def keyed(api, path, body, key="one"):
    return api.send("POST", path, body, **{"Idempotency-Key": key})


def test_every_creating_post_can_be_sent_twice(tale):
    posts = {path: ways["post"] for path, ways in schema()["paths"].items() if "post" in ways}
    creating = {path for path, post in posts.items() if "201" in post["responses"]}
    assert creating == {*CREATING, "/api/imports"}
    values = furnish(tale)
    for template, body in CREATING.items():
        route = template[1:].replace("{", "<handle:").replace("}", ">")
        path = filled(route, values, tale).removeprefix("/api")
        first = keyed(tale.api, path, body, template)
        before, second = everything(), keyed(tale.api, path, body, template)
        assert (first.status_code, second.status_code) == (201, 201), first.text
        assert (second.json(), second["Idempotent-Replayed"]) == (first.json(), "true")
        assert everything() == before
        assert "Idempotency-Key" in [each["name"] for each in posts[template]["parameters"]]
    assert ApiToken.objects.filter(name="API client").count() == 1


def test_an_upload_can_be_sent_twice(api, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path

    def upload(text):
        headers = {"Idempotency-Key": "one"}
        return api.client.post("/api/imports", text, "application/octet-stream", headers=headers)

    assert upload(files.PLAY).json() == upload(files.PLAY).json()
    assert upload(files.PROSE).json()["code"] == "idempotency_key_reused"
    assert list(tmp_path.iterdir()) == [api.user.imports.get().path]


def test_a_key_is_one_users_for_one_request_and_one_day(api, stranger):
    assert keyed(api, "/worlds", {"title": ""}).status_code == 400  # which does not use it up
    first = keyed(api, "/worlds", {"title": "Moor"}).json()
    assert keyed(api, "/worlds", {"title": "Fen"}).status_code == 409
    assert keyed(stranger.api, "/worlds", {"title": "Moor"}).json()["id"] != first["id"]
    assert keyed(api, "/worlds", {"title": "Fen"}, "k" * 256).status_code == 400
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        drop_old_records()
    assert keyed(api, "/worlds", {"title": "Fen"}).status_code == 201


def test_a_receipt_is_no_copy_of_the_text_and_no_way_past_the_checks(tale, member):
    editor, asked = member("editor"), (tale.at("mira", "/memories"), {"content": "A zorblax."})
    keyed(editor, *asked)
    assert b"zorblax" not in bytes(IdempotencyRecord.objects.get().sealed)
    tale.api.delete("/worlds/vale/members/editor")
    assert keyed(editor, *asked).status_code == 404


def test_wrong_passwords_are_counted_with_a_key_too(owner):
    wrong = {"username": "owner", "password": "wrong"}
    assert [keyed(Api(), "/tokens", wrong).status_code for _ in range(11)][-1] == 429


@pytest.mark.django_db(transaction=True)
def test_retries_that_overlap_write_once(tale):
    def retry(api):
        try:
            return keyed(api, tale.at("saga", "/entries"), {"body": "Rain."}).json()["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(retry, [Api(tale.api.user) for _ in range(6)]))
    assert [entry["id"] for entry in tale.entries()] == list(ids)
