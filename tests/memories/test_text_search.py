"""A text is stored with `@slug` and shown with the node's name. Either one finds it."""

import pytest

from tests.conftest import logged_in


@pytest.fixture
def told(tale, stranger):
    tale.add("character", "Jörn Vik", slug="keeper")
    tale.add("character", "Oda", slug="keepers-wife")
    for text in ("I met @keeper at dusk.", "Jörn Vik sang.", "@keepers-wife left."):
        tale.forget("mira", tale.remember("mira", text))
    stranger.add("character", "Zebra", slug="keeper")
    return tale


def test_the_archive_finds_a_name_however_it_is_written(told, pages):
    both = ["I met @keeper at dusk.", "Jörn Vik sang."]
    for words, expected in [
        ("Jörn Vik", both),
        ("JÖRN", both),
        ("@keeper", both),
        ("met Jörn Vik at", both[:1]),
        ("met @keeper at", both[:1]),
        ("Oda", ["@keepers-wife left."]),
        ("Zebra", []),
    ]:
        cards = pages.get(told.url("memory-archive", "mira"), {"words": words}).context["cards"]
        assert sorted(card.memory.text for card in cards) == expected, words


def test_the_admin_finds_a_name_however_it_is_written(told, owner):
    told.write("Then @keeper waved.", "erik")
    told.believe("mira", "He owes @keeper a boat.")
    owner.is_staff = owner.is_superuser = True
    owner.save()
    desk = logged_in(owner)
    for page, words, count in [
        ("memories/memoryatom", "Vik", 3),
        ("memories/remembrance", "Vik dusk", 1),
        ("memories/event", "@keeper sang", 1),
        ("memories/memoryatom", "Zebra", 0),
        ("worlds/turn", "Vik", 1),
        ("claims/claim", '"Jörn Vik"', 1),
    ]:
        found = desk.get(f"/admin/{page}/", {"q": words}).context["cl"].result_list
        assert len(found) == count, (page, words)


def test_the_cast_is_found_by_a_handle(told, pages):
    found = pages.get(told.url("world"), {"q": "@keepers"}).context["page"]
    assert [node.title for node in found] == ["Oda"]
