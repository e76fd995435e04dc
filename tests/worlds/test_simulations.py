import pytest

from core.errors import NotFound
from memories.services import aging_runs


def second(tale):
    tale.api.post("/worlds/vale/simulations", {"slug": "tuesday"})
    return "simulation=tuesday"


def test_each_simulation_has_its_own_turns_clock_memories_and_beliefs(tale):
    tale.write("In main.", "mira")
    tale.believe("mira", "He is tall.")
    there = second(tale)
    entry = tale.api.post(
        tale.at("saga", "/entries", there),
        {"body": "Elsewhere.", "witnesses": ["mira"], "timestamp": "1500-01-01"},
    )
    assert (entry["sequence"], tale.texts("mira", there), tale.claims("mira", there)) == (
        1,
        ["Elsewhere."],
        [],
    )
    assert tale.texts("mira") == ["In main."]
    assert [run["now"][:4] for run in tale.api.get("/worlds/vale/simulations")["results"]] == [
        "1203",
        "1500",
    ]
    assert (
        tale.believe("mira", "He was there.", pro=entry["memories"], status=400)["code"]
        == "evidence_not_remembered"
    )


def test_a_subject_is_inherited_from_the_world_or_the_simulations_own(tale):
    there = second(tale)
    tale.add("object", "Crate", simulation="tuesday")
    claim = {"subject": "crate", "category": "state", "statement": "It is locked."}
    assert tale.api.post(tale.at("mira", "/claims"), claim, 400)["code"] == "subject_not_visible"
    tale.api.post(tale.at("mira", "/claims", there), claim)
    tale.api.post(tale.at("mira", "/claims", there), claim | {"subject": "erik"})


def test_only_another_simulation_than_main_can_be_deleted(tale):
    there = second(tale)
    tale.api.post(tale.at("saga", "/entries", there), {"body": "Hi.", "witnesses": ["mira"]})
    assert (
        tale.api.post("/worlds/vale/simulations", {"slug": "tuesday"}, 409)["code"] == "slug_taken"
    )
    assert tale.api.delete("/worlds/vale/simulations/main", status=409)["code"] == "main_simulation"
    tale.api.delete("/worlds/vale/simulations/tuesday")
    tale.api.get(tale.at("mira", "/memories", there), 404)


def test_pages_stay_in_the_simulation_of_their_address(tale, pages):
    there = second(tale)
    story = "/w/owner/vale~tuesday/stories/saga/"
    page = pages.post(
        story, {"type": "narration", "body": "@erik waved.", "witnesses": "mira"}, follow=True
    )
    assert (tale.texts("mira", there), tale.texts("mira")) == (["@erik waved."], [])
    assert page.text.count('"/w/owner/vale/') == 1  # the switcher's link
    assert '"/w/owner/vale/stories/saga/"' in page.text


def test_a_simulation_deleted_meanwhile_is_not_found(tale):
    second(tale)
    stale = tale.world.simulations.get(slug="tuesday")
    tale.api.delete("/worlds/vale/simulations/tuesday")
    with pytest.raises(NotFound):
        aging_runs.move_clock(simulation=stale, to=0)
