"""Walks every route inside a world, so that a new one is covered without being listed."""

import pytest
from django.apps import apps
from django.test import Client

from tests.api import Api
from tests.conftest import logged_in
from tests.worldream.routes import API, DOWNLOADS, PAGES, filled, furnish

READING_POSTS = {
    "recall": {"query": "heron"},
    "context": {"situation": ""},
    "reactions": {"situation": ""},
    "check": {},
}


def everything():
    models = (
        model for model in apps.get_models() if model._meta.app_label not in ("core", "sessions")
    )
    return {model: list(model.objects.order_by("pk").values()) for model in models}


def api_calls(tale, values):
    for route, view in API:
        for method in {"get", "post", "put", "patch", "delete"} & set(dir(view.cls)):
            yield method.upper(), filled(route, values, tale).removeprefix("/api"), route


@pytest.mark.parametrize(("who", "status"), [("anonymous", 401), ("stranger", 404)])
def test_outsiders_get_nothing_from_the_api(tale, stranger, who, status):
    values, caller = furnish(tale), stranger.api if who == "stranger" else Api()
    before = everything()
    for method, path, _route in api_calls(tale, values):
        assert caller.send(method, path, {}).status_code == status, (method, path)
    assert everything() == before


def test_a_viewer_reads_the_api_and_cannot_write(tale, member):
    values, viewer = furnish(tale), member("viewer")
    before = everything()
    for method, path, route in api_calls(tale, values):
        body = READING_POSTS.get(route.rpartition("/")[2])
        expected = 200 if method == "GET" or body is not None else 403
        assert viewer.send(method, path, body).status_code == expected, (method, path)
    viewer.post("/nodes", {"world": "vale", "kind": "place", "title": "Inn"}, 403)
    assert everything() == before


def test_outsiders_and_viewers_change_nothing_through_pages(tale, stranger, member):
    values = furnish(tale)
    visitors = [Client(), logged_in(stranger.api.user), logged_in(member("viewer").user)]
    before = everything()
    for route, _view in PAGES:
        address = filled(route, values, tale)
        anonymous, outsider, viewer = (visitor.post(address) for visitor in visitors)
        assert anonymous.url.startswith("/login/"), address
        assert (outsider.status_code, viewer.status_code) in [(404, 403), (405, 405)], address
        assert visitors[1].get(address).status_code in (404, 405), address
        assert visitors[2].get(address, follow=True).status_code in (200, 403, 405), address
    assert everything() == before


def test_lists_hold_nothing_of_a_strangers(tale, stranger, pages):
    assert [world["id"] for world in tale.api.get("/worlds")["results"]] == [tale.id]
    assert len(tale.api.get("/nodes")["results"]) == 4
    assert tale.recall("mira", "xylophone") == []
    assert "/w/stranger/" not in pages.get("/").text


def test_another_worlds_things_cannot_be_named_in_a_request(tale, stranger):
    stranger.add("character", "Spy")
    theirs = stranger.held("mira")[0]
    tale.api.post(tale.at("saga", "/entries"), {"body": "Hi.", "witnesses": ["spy"]}, 400)
    tale.api.post(
        tale.at("mira", "/memories"), {"content": "x", "linked_memories": [theirs["id"]]}, 400
    )
    tale.api.get(tale.at("mira", f"/memories/{theirs['id']}"), 404)
    tale.api.post("/nodes", {"world": stranger.id, "kind": "place", "title": "Inn"}, 404)
    assert tale.entries() == tale.held("mira") == []


def test_a_download_takes_one_who_may_read_the_whole_world(tale, stranger, member):
    values, player = furnish(tale), member("editor").user
    tale.api.put("/worlds/vale/members/editor", {"role": "player", "character": "mira"})
    users = [stranger.api.user, player, member("viewer").user]
    assert len(DOWNLOADS) == 3
    for route, _view in DOWNLOADS:
        answers = [v.get(filled(route, values, tale)) for v in (Client(), *map(logged_in, users))]
        assert [answer.status_code for answer in answers] == [302, 404, 403, 200]
        assert answers[-1].getvalue()
