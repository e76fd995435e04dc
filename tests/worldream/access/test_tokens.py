from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from core.models import ApiToken
from tests.api import Api
from tests.conftest import PASSWORD
from tests.tale import Tale

SIGN_IN = {"username": "owner", "password": PASSWORD}


def test_a_token_expires(owner):
    soon = timezone.now() + timedelta(hours=1)
    api = Api(owner, expires_at=soon)
    api.get("/worlds")
    with time_machine.travel(soon):
        assert api.get("/worlds", 401)["code"] == "authentication_failed"
        # A phone that signs in again may still be sending it.
        assert api.post("/tokens", SIGN_IN)["expires_at"] is None
    refusal = Api().post("/tokens", SIGN_IN | {"expires_at": "2001-01-01T00:00Z"}, 400)
    assert list(refusal["fields"]) == ["expires_at"]


def test_one_worlds_token_sees_that_world_alone(tale, owner, model):
    other = Tale(tale.api, "moor")
    other.write("A grouse.", "mira")
    said = {"session_id": "one", "messages": [{"role": "user", "content": "Hello."}]}
    for path in ("assistant/sessions", f"mira/sessions?world={other.id}"):
        tale.api.post(f"/relations/{path}", said)
    api = Api(owner, world_id=tale.world.pk)
    assert [world["slug"] for world in api.get("/worlds")["results"]] == ["vale"]
    assert {node["world"] for node in api.get("/nodes")["results"]} == {"vale"}
    assert api.get("/nodes/mira")["world"] == "vale"  # with no rival for the slug
    assert api.get("/relations")["results"] == []
    for relationship in owner.relationships.all():
        api.get(f"/relations/{relationship.pk}", 404)
    assert api.get("/relations/assistant", 403)["code"] == "confined_token"
    api.post("/nodes", {"world": "moor", "kind": "place", "title": "Inn"}, 404)
    listed = api.client.get("/v1/models").json()["data"]
    assert sorted(each["id"] for each in listed) == ["vale/ash", "vale/erik", "vale/mira"]
    answers = [
        api.client.post("/v1/chat/completions", said | {"model": name}, "application/json")
        for name in ("vale/mira", "moor/mira", "assistant")
    ]
    assert [answer.status_code for answer in answers] == [200, 404, 403]


def test_a_token_goes_with_its_world(tale):
    issued = Api().post("/tokens", SIGN_IN | {"world": "vale", "read_only": True})
    assert (issued["world"], issued["read_only"]) == (tale.id, True)
    tale.api.delete("/worlds/vale")
    assert not ApiToken.objects.filter(pk=issued["id"]).exists()


def test_the_page_makes_a_limited_token(tale, stranger, pages):
    wanted = {"name": "Game", "world": tale.id, "days": "30", "read_only": "on"}
    token = pages.post("/account/tokens/", wanted).context["issued"].token
    assert (str(token.world_id), token.read_only) == (tale.id, True)
    assert (token.expires_at - timezone.now()).days == 29
    assert pages.post("/account/tokens/", wanted | {"world": stranger.id}).status_code == 400


def test_each_account_has_an_allowance_for_each_minute(api, stranger, settings):
    settings.REQUESTS_PER_MINUTE = 3
    with time_machine.travel("2031-01-01 12:00:45 +0000", tick=False) as clock:
        answers = [api.send("GET", "/status") for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert (answers[-1]["Retry-After"], answers[-1].json()["code"]) == ("15", "throttled")
        assert api.client.get("/v1/models").json()["error"]["type"] == "rate_limit_error"
        stranger.api.get("/status")
        clock.shift(15)
        api.get("/status")


@pytest.mark.parametrize("route", ["/api/tokens", "/login/", "/admin/login/"])
def test_one_address_cannot_try_name_after_name(owner, settings, route):
    settings.SIGN_INS_PER_MINUTE = 3
    options = {"content_type": "application/json"} if "api" in route else {}

    def attempt(number, address):
        client = Client(REMOTE_ADDR=address, HTTP_X_FORWARDED_FOR=f"192.0.2.{number}")
        return client.post(route, {"username": f"user{number}", "password": "x"}, **options)

    with time_machine.travel("2031-01-01 12:00:00 +0000", tick=False):
        answers = [attempt(number, "192.0.2.100") for number in range(4)]
        assert [answer.get("Retry-After") for answer in answers] == [None, None, None, "60"]
        assert attempt(5, "192.0.2.200").status_code != 429


def test_no_companion_tells_one_worlds_token_of_the_profiles(tale, owner, model):
    tale.api.put("/v1/memories/user", {"occupation": "zorblax", "avoid_topics": ["zorblax"]})
    said = {"session_id": "one", "messages": [{"role": "user", "content": "What is my job?"}]}
    tale.api.post("/relations/mira/sessions", said)

    def learned(api):
        api.client.post("/v1/chat/completions", said | {"model": "vale/mira"}, "application/json")
        names = ("mira", owner.relationships.get().pk)
        parts = ("", "/context", "/vector", "/layers", "/sessions")
        answers = [api.get(f"/relations/{name}{part}") for name in names for part in parts]
        return ["zorblax" in str(each) for each in (answers, model.asked[-1])]

    assert learned(Api(owner, world_id=tale.world.pk)) == [False, False]
    assert learned(tale.api) == [True, True]
