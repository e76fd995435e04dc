import pytest

from memories.models import Event, MemoryAtom, Remembrance
from tests.tale import Tale
from worlds.models import Turn, World


def test_a_new_world_has_an_unset_story_clock(api):
    world = api.post(
        "/worlds", {"slug": "night-city", "title": "Night City", "language": "zh-Hans"}
    )
    assert (world["language"], world["clock"], world["now"]) == ("zh", "story", None)
    assert world["forgetting"] is True
    assert (
        api.post("/worlds", {"slug": "Night-City", "title": "Again"}, 409)["code"] == "slug_taken"
    )


@pytest.mark.parametrize("slug", ["königliche_akademie", "诸葛亮", "guard-1"])
def test_slugs_may_be_in_any_script(tale, slug):
    tale.add("place", "Somewhere", slug=slug)
    assert tale.api.get(f"/nodes/{slug}")["slug"] == tale.api.get(f"/nodes/@{slug}")["slug"] == slug


def test_a_missing_slug_is_made_from_the_title(tale):
    assert [tale.add("character", title)["slug"] for title in ("Mira", "???")] == [
        "mira-2",
        "character",
    ]


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"slug": "a b"}, "slug"),
        ({"kind": "dragon"}, "kind"),
        ({"subtype": "container"}, "subtype"),
        ({"title": " "}, "title"),
        ({"aliases": ["x"] * 101}, "aliases"),
    ],
)
def test_a_bad_node_names_the_field(tale, given, field):
    node = {"world": "vale", "kind": "character", "title": "Oda", **given}
    assert list(tale.api.post("/nodes", node, 400)["fields"]) == [field]


def test_nodes_are_filtered_and_paged(tale):
    first = tale.api.get("/nodes?world=vale&kind=character&limit=2")
    rest = tale.api.get(first["next"].partition("/api")[2])
    assert [node["slug"] for node in first["results"] + rest["results"]] == ["ash", "erik", "mira"]
    assert rest["next"] is None


def test_a_slug_in_two_worlds_needs_the_world_named(tale):
    Tale(tale.api, "moor")
    refusal = tale.api.get("/nodes/mira/memories", 409)
    assert all(slug in refusal["detail"] for slug in ("vale", "moor"))
    assert tale.api.get("/nodes/mira?world=moor")["world"] == "moor"


def test_a_users_own_world_wins_over_a_shared_one_of_the_same_slug(tale, stranger):
    stranger.api.put("/worlds/vale/members/owner", {"role": "viewer"})
    assert tale.api.get("/worlds/vale")["owner"] == "owner"
    assert tale.api.get(f"/worlds/{stranger.id}")["owner"] == "stranger"


def test_members_come_and_go(tale, member):
    editor = member("editor")
    editor.post("/nodes", {"world": "vale", "kind": "place", "title": "Mill"})
    editor.patch("/worlds/vale", {"title": "Mine"}, 403)
    editor.put("/worlds/vale/members/stranger", {"role": "editor"}, 403)
    assert editor.get("/worlds/vale/members")["results"] == [
        {"username": "editor", "role": "editor", "character": None, "simulation": None}
    ]
    tale.api.delete("/worlds/vale/members/editor")
    editor.get("/nodes/mill", 404)


def test_renaming_a_speaker_renames_their_lines(tale):
    tale.write("I have the key.", "erik", speaker="mira")
    tale.recall("erik", "key")
    tale.api.patch(tale.at("mira"), {"title": "Mirabel"})
    assert tale.recall("erik", "Mirabel") == ["Mirabel: I have the key."]


def test_deleting_a_character_takes_what_they_alone_remembered(tale):
    tale.write("Both saw the heron.", "mira", "erik")
    tale.remember("mira", "A private thought.")
    tale.api.delete(tale.at("mira"))
    assert [str(atom) for atom in tale.world.main.atoms.all()] == ["Both saw the heron."]
    assert tale.texts("erik") == ["Both saw the heron."]


def test_deleting_a_story_takes_its_memories(tale):
    tale.write("Both saw the heron.", "mira", "erik")
    assert tale.recall("mira", "heron")
    tale.api.delete(tale.at("saga"))
    assert (tale.recall("mira", "heron"), tale.tiers("mira")["stats"]["total_memories"]) == ([], 0)


def test_deleting_a_world_leaves_nothing_of_it(tale, stranger):
    tale.write("Both saw the heron.", "mira", "erik")
    tale.api.delete("/worlds/vale")
    assert [model.objects.count() for model in (World, Turn, Event, MemoryAtom)] == [1, 1, 1, 1]
    assert Remembrance.objects.count() == len(stranger.entries()[0]["memories"])
