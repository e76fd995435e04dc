"""Every route and page, as everyone who might come by, against the table in `routes.txt`."""

import re
from pathlib import Path
from uuid import uuid4

import pytest
from django.db import transaction
from django.test import Client

from core import accounts
from tests.api import Api
from tests.conftest import PASSWORD, logged_in
from tests.database import everything
from tests.tale import Tale
from tests.transfer import files
from tests.worldream.routes import READING_POSTS, filled, furnish, patterns
from transfer.imports import lifecycle
from transfer.models import Card
from worlds.services import members

RANKS = ["anonymous", "stranger", "player", "viewer", "editor", "owner", "administrator"]
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
ROUTES = {route: view for route, view in patterns() if not re.match(r"\^?admin/", route)}
WORLD = "w/<str:owner>/<str:world>/"


def name_of(route):
    return "/" + re.sub(r"<\w+:", "<", route.replace(WORLD, "w/*/"))


def methods_of(view):
    is_api = hasattr(view, "cls")
    return [m for m in METHODS if hasattr(view.cls, m.lower())] if is_api else ["GET", "POST"]


def read_table():
    lines = Path(__file__).with_name("routes.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line and not line.startswith("#"))
    return {name: dict(cell.split("=") for cell in cells) for name, *cells in rows}


TABLE = read_table()


def calls():
    for route, view in ROUTES.items():
        for method, least in TABLE[name_of(route)].items():
            yield route, view, method, least


@pytest.fixture
def values(tale, owner, settings, tmp_path):
    settings.FILE_UPLOAD_TEMP_DIR, settings.OPEN_REGISTRATION = tmp_path, True
    settings.SIGN_INS_PER_MINUTE = 0
    found = furnish(tale)
    Card.objects.create(node=tale.node("mira"), data={}, portrait=files.picture())
    prose = lifecycle.receive(user=owner, name="mill.md", chunks=[files.PROSE.encode()], choices={})
    accounts.create_user(username="guest")
    guest = members.set_member(world=tale.world, username="guest", role="viewer")
    return found | {
        "username": "guest",
        "member_id": guest.pk,
        "user_id": guest.user_id,
        "token_id": owner.tokens.get().pk,
        "import_id": prose.source.pk,
        "node_id": tale.node("mira").pk,
        "watch": uuid4(),
    }


def address_of(route, values, tale):
    if route.startswith("^"):
        return "/" + re.sub(r"[\^$]|/\?", "", route)
    if route.startswith("setup/"):
        return f"/setup/{accounts.issue_setup_key()}/"
    if route.startswith("reset/"):
        return accounts.password_reset_path(accounts.find_user("guest"))
    if route.startswith("join/"):
        return members.invite(by=None).path
    if route.startswith("people/invitations/"):
        values = values | {"invitation_id": members.invite(by=None).invitation.pk}
    if "continuity/<" in route:
        values = values | {"entry_id": tale.world.main.turns.exclude(speaker=None).first().pk}
    if "beliefs/" in route:
        values = values | {"action": "give-up"}
    return "/" + route if "<" not in route and "atoms" not in route else filled(route, values, tale)


def send(caller, view, method, address, tale):
    if not hasattr(view, "cls"):
        response = caller.generic(method, address)
    else:
        body = READING_POSTS.get(address.partition("?")[0].rpartition("/")[2], {})
        if address == "/api/nodes":
            body = {"world": tale.id, "kind": "place", "title": "Inn"}
        if address.endswith("completions"):
            body = {"model": f"{tale.id}/mira", "messages": [{"role": "user", "content": "Hi."}]}
        response = getattr(caller, method.lower())(
            address, **({} if method == "GET" else {"data": body}), content_type="application/json"
        )
    if response.streaming:
        response.getvalue()  # which closes its file
    return response


def outcome_of(response):
    """A 400 or a 409 is about what was sent, so the caller was let in."""
    assert response.status_code < 500
    if response.status_code == 401 or response.get("Location", "").startswith("/login/?next="):
        return "log in"
    return {403: "forbidden", 404: "unknown", 405: "no such method"}.get(response.status_code, "in")


def allowed_outcomes(who, least):
    if least == "-":
        return {"no such method", "log in"} if who == "anonymous" else {"no such method"}
    if RANKS.index(who) >= RANKS.index(least):
        return {"in"}
    if who == "anonymous":
        return {"log in"}
    if least == "administrator":
        return {"forbidden"}
    return {"unknown"} if who == "stranger" else {"forbidden", "unknown"}


def walk(tale, values, caller_for, expected):
    """What is let in is rolled back. What is not must have changed nothing."""
    before, wrong = everything(), []
    for route, view, method, least in calls():
        if (outcomes := expected(route, view, method, least)) is None:
            continue
        with transaction.atomic():
            address = address_of(route, values, tale)
            outcome = outcome_of(send(caller_for(view), view, method, address, tale))
            transaction.set_rollback(outcome == "in" or route.startswith(("people/inv", "join/")))
        if outcome not in outcomes:
            wrong.append((method, name_of(route), outcome))
    assert wrong == []
    assert everything() == before


def test_every_route_has_an_expectation_for_each_of_its_methods():
    assert {name: list(cells) for name, cells in TABLE.items()} == {
        name_of(route): methods_of(view) for route, view in ROUTES.items()
    }


@pytest.mark.parametrize("who", RANKS[:-1])
@pytest.mark.one_database
def test_each_role_gets_as_far_as_the_table_says(tale, stranger, values, model, who):
    user = {"anonymous": None, "stranger": stranger.api.user, "owner": tale.api.user}.get(who)
    if who in ("player", "viewer", "editor"):
        user = accounts.create_user(username=who, password=PASSWORD)
        character = tale.node("mira") if who == "player" else None
        members.set_member(world=tale.world, username=who, role=who, character=character)
    api, browser = Api(user).client, logged_in(user) if user else Client()
    session = browser.cookies.output(header="")

    def caller_for(view):
        browser.cookies.load(session)  # as it may have logged out
        return api if hasattr(view, "cls") else browser

    walk(tale, values, caller_for, lambda *call: allowed_outcomes(who, call[-1]))


def test_a_read_only_token_changes_nothing(tale, values, model):
    def expected(route, view, method, least):
        if hasattr(view, "cls") and method != "GET" and least != "anonymous":
            is_reading = route.rpartition("/")[2] in (*READING_POSTS, "generate") or "mcp" in route
            return {"in" if is_reading else "forbidden"}
        return None

    client = Api(tale.api.user, read_only=True).client
    walk(tale, values, lambda view: client, expected)
    assert client.get("/api/nodes/mira/memories").status_code == 200


def test_another_worlds_token_opens_nothing_of_this_world_or_the_account(tale, values, model):
    lists = ("api/status", "api/progress/<uuid:watch>", "api/worlds", "api/nodes", "api/relations")

    def expected(route, view, method, least):
        if hasattr(view, "cls") and least != "anonymous":
            is_list = method == "GET" and (route in lists or "models" in route)
            # An MCP client may connect. Each tool checks the token's world itself.
            return {"in"} if is_list or "mcp" in route else {"forbidden", "unknown"}
        return None

    client = Api(tale.api.user, world_id=Tale(tale.api, "moor").world.pk).client
    walk(tale, values, lambda view: client, expected)


def test_no_page_takes_a_post_from_another_site(tale, values):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(tale.api.user, "django.contrib.auth.backends.ModelBackend")

    def expected(route, view, method, least):
        return {"forbidden"} if method == "POST" and not hasattr(view, "cls") else None

    walk(tale, values, lambda view: browser, expected)
    assert browser.get("/api/worlds").status_code == 401  # the API knows no cookies


def test_lists_hold_nothing_of_a_strangers(tale, stranger, pages):
    assert [world["id"] for world in tale.api.get("/worlds")["results"]] == [tale.id]
    assert len(tale.api.get("/nodes")["results"]) == 4
    assert tale.recall("mira", "xylophone") == []
    assert "/w/stranger/" not in pages.get("/").text
