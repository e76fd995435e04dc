"""A world may hold more rows than SQLite binds variables in one statement.

These tests lower that limit, so that a thousand rows stand in for 33,000.
"""

import sqlite3

import pytest
from django.db import connection

from core import accounts, limits
from memories.models import Remembrance
from tests.conftest import PASSWORD, logged_in
from tests.transfer.conftest import download
from worlds.models import Node, World

VARIABLES = 999  # Django's own bulk inserts need this many.
ENTRIES = 1_000

pytestmark = pytest.mark.one_database


@pytest.fixture(autouse=True)
def _few_variables(db):
    if connection.vendor != "sqlite":
        yield
        return
    database = connection.connection
    usual = database.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, VARIABLES)
    yield
    database.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)


@pytest.fixture
def crowd(tale):
    """The slugs of as many characters as one entry may have for witnesses."""
    extras = Node.objects.bulk_create(
        Node(world_id=tale.id, kind="character", slug=f"extra-{n}", title=f"Extra {n}")
        for n in range(limits.NODES_PER_LIST - 1)
    )
    tale.add("faction", "Guild")  # This also ends the cache of the world's nodes.
    return ["mira", *(node.slug for node in extras)]


@pytest.fixture
def long_story(tale):
    lines = [{"body": f"Heron {n} flew.", "witnesses": ["mira"]} for n in range(ENTRIES)]
    tale.write("The story began.", "mira")
    for start in range(0, ENTRIES, limits.ENTRIES_PER_BATCH):
        tale.api.post(tale.at("saga", "/entries"), lines[start : start + limits.ENTRIES_PER_BATCH])


def remembrances(tale):
    return Remembrance.objects.filter(simulation__world=tale.id, simulation__slug=tale.run).count()


def test_an_entry_with_the_most_witnesses_is_written_read_and_changed(tale, crowd, pages):
    tale.api.put(tale.at("guild", "/members"), {"members": crowd})
    entry = tale.write("The bell rang for Erik.", *crowd)
    assert len(entry["memories"]) == len(tale.entries()[0]["witnesses"]) == len(crowd)
    memory = entry["memories"][0]["id"]
    assert len(tale.api.get(f"/memory-atoms/{memory}")["characters"]) == len(crowd)
    for page in [("story", "saga"), ("node", "guild"), ("secret", memory)]:
        assert "Extra 998" in pages.get(tale.url(*page)).text
    tale.api.patch(f"/entries/{entry['id']}", {"body": "The horn blew."})
    assert tale.texts("extra-998") == ["The horn blew."]
    tale.api.delete(f"/entries/{entry['id']}")
    assert remembrances(tale) == 0


def test_a_long_story_is_exported_forked_rewound_and_deleted(tale, long_story):
    [world] = tale.api.get("/account/data")["worlds"]
    assert len(world["worlds.turn"]) == ENTRIES + 1
    assert b"Heron 999 flew." in download(tale.api, tale.at("mira", "/export/dossier.md"))
    fork = tale.fork()
    fork.api.post(fork.of_world("/rewind"), {"to_turn": 1}, 200)
    assert (remembrances(fork), remembrances(tale)) == (1, ENTRIES + 1)
    tale.api.delete(tale.at("saga"))
    assert remembrances(tale) == 0


@pytest.mark.parametrize("way", ["world", "account", "admin"])
def test_a_world_with_many_remembrances_is_deleted(tale, crowd, way):
    tale.write("The bell rang.", *crowd)
    if way == "world":
        tale.api.delete(f"/worlds/{tale.id}")
    elif way == "account":
        tale.api.post("/account/delete", {"password": PASSWORD}, 204)
    else:
        root = logged_in(accounts.create_user(username="root", admin=True))
        root.post(f"/admin/worlds/world/{tale.id}/delete/", {"post": "yes"})
    assert not World.objects.filter(pk=tale.id).exists()
