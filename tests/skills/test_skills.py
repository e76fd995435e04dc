from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.api import Api
from tests.tale import START, Tale
from tests.worldream.test_pages import hidden_fields


@pytest.fixture
def german(api):
    tale = Tale(api, language="de")
    tale.add("place", "Königliche Akademie", slug="königliche_akademie")
    return tale


def applied(check):
    return [(modifier["name"], modifier["amount"]) for modifier in check["modifiers"]]


def test_every_field_comes_back_and_can_be_sent_again(german):
    primary = {
        "level": 8,
        "level_text": "Meister",
        "category": "combat",
        "subskills": {"Duellieren": "Experte", "Formationen": 4},
        "learned_from": "@erik",
        "learned_at": "@königliche_akademie",
        "training_years": 10,
        "last_used": START,
        "conditions": {"injured": -2, "angry": 1},
    }
    learning = {"progress": 15, "teacher": "@ash", "started": START, "blocked_by": None}
    german.learn("mira", "Schwertkampf", **primary)
    german.learn("mira", "Klettern", level_text="Fortgeschritten")
    german.learn("mira", "Magie", next_milestone="Schweben", **learning)
    listed = german.api.get(german.at("mira", "/skills"))
    (sword, _climbing), [magic] = listed["primary"], listed["learning"]
    assert (primary.items() <= sword.items(), learning.items() <= magic.items()) == (True, True)
    assert listed["total_skill_points"] == 11
    for skill in (sword, magic):
        assert german.api.put(german.at_skill("mira", skill["name"]), skill) == skill


@pytest.mark.parametrize(
    "name", ["Sword fighting", "Über-Fährten", "剑法", "Read/Write", "C# 100%?"]
)
def test_any_name_works_in_an_address(tale, name):
    tale.learn("mira", name, level=1)
    assert tale.learn("mira", f" {name.upper()} ", 409)["code"] == "name_taken"
    assert tale.train("mira", name.lower(), progress=5)["progress"] == 5
    assert tale.check("mira", name)["skill"] == name
    assert tale.api.patch(tale.at_skill("mira", name), {"level": 6})["level_text"] == "expert"
    tale.api.delete(tale.at_skill("mira", name))
    tale.api.get(tale.at_skill("mira", name), 404)


def test_training_graduates_carries_over_and_leaves_linked_memories(tale):
    tale.learn("mira", "Levitation", learned_from="erik")
    first = tale.train("mira", "Levitation", progress=70, experience_gained="A feather rose.")
    assert (first["level"], first["progress"], first["graduated"]) == (None, 70, False)
    second = tale.train("mira", "Levitation", progress=45, teacher="ash")
    assert (second["level"], second["progress"], second["graduated"]) == (1, 15, True)
    lesson = tale.memory("mira", {"id": first["memory_id"]})
    assert lesson["content"] == "Mira practised Levitation with Erik. A feather rose."
    assert (lesson["skills"], "@erik" in lesson["involved"]) == (["Levitation"], True)
    route = tale.at_skill("mira", "Levitation", "/memories")
    assert [m["id"] for m in tale.api.get(route)["results"]] == [second["memory_id"], lesson["id"]]
    tale.process("mira", "2100-01-01")
    [lasting] = tale.api.get(route)["results"]
    assert (lasting["category"], "has now learned" in lasting["content"]) == ("skill", True)


def test_a_blocked_skill_cannot_be_trained(tale):
    tale.learn("mira", "Reading", blocked_by="No book")
    refusal = tale.train("mira", "Reading", 409)
    assert (refusal["code"], "No book" in refusal["detail"], tale.held("mira")) == (
        "blocked",
        True,
        [],
    )
    tale.api.patch(tale.at_skill("mira", "Reading"), {"blocked_by": None})
    assert tale.train("mira", "Reading")["progress"] == 10


@pytest.mark.parametrize(
    ("given", "field"),
    [
        ({"level": 11}, "level"),
        ({"level": 0}, "level"),
        ({"level": 2, "level_text": "Meister"}, "level_text"),
        ({"progress": 100}, "progress"),
        ({"category": "cooking"}, "category"),
        ({"teacher": "nobody"}, "teacher"),
        ({"subskills": {"Duel": "so-so"}}, "subskills"),
        ({"conditions": {"injured": "a bit"}}, "conditions.injured"),
        ({"name": " "}, "name"),
    ],
)
def test_bad_input_names_its_field(tale, given, field):
    refusal = tale.api.post(tale.at("mira", "/skills"), {"name": "Fencing", **given}, 400)
    assert (list(refusal["fields"]), tale.node("mira").skills.count()) == ([field], 0)


@pytest.mark.django_db(transaction=True)
def test_trainings_at_once_all_count(tale):
    tale.learn("mira", "Rowing")

    def train(client):
        try:
            for _ in range(4):
                client.put(tale.at_skill("mira", "Rowing", "/train"), {"progress": 7})
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(train, [Api(tale.api.user) for _ in range(4)]))
    skill = tale.skill("mira", "Rowing")
    assert (skill["level"], skill["progress"], len(tale.held("mira"))) == (1, 12, 16)


@pytest.mark.parametrize(
    ("dark", "high"), [("darkness", "height > 10m"), ("Dunkelheit", "Höhe > 10m")]
)
@pytest.mark.parametrize(("state", "fact"), [("darkness", "height"), ("Dunkelheit", "Höhe")])
def test_night_vision_and_fear_of_heights(german, dark, high, state, fact):
    german.learn("mira", "Wahrnehmung", level=9)
    german.learn("mira", "Klettern", level=5, conditions={"injured": -2})
    german.condition("mira", "Nachtsicht", dark, "+2 Wahrnehmung")
    german.condition("mira", "Höhenangst", high, "-4 Klettern, -2 Konzentration")
    seeing = german.check("mira", "Wahrnehmung", states=[state])
    assert (seeing["effective_level"], applied(seeing)) == (10, [("Nachtsicht", 2)])
    assert seeing["effective_level_text"] == "Großmeister"
    assert german.check("mira", "Klettern", facts={fact: 12})["effective_level"] == 1
    assert german.check("mira", "Klettern", facts={fact: 10})["effective_level"] == 5
    assert german.check("mira", "Klettern")["missing_facts"] == [high.split()[0].lower()]
    german.states("mira", "verletzt")
    worst = german.check("mira", "Klettern", facts={fact: "12 m"})
    assert (worst["effective_level"], applied(worst)) == (0, [("injured", -2), ("Höhenangst", -4)])
    assert german.check("mira", "Klettern", states=[])["effective_level"] == 5
    assert applied(german.check("mira", "Konzentration", facts={fact: 12})) == [("Höhenangst", -2)]
    german.check("mira", "Fliegen", 404)


def test_a_subskill_shares_its_skills_modifiers(tale):
    tale.learn("mira", "Fencing", level=8, category="combat", subskills={"Duels": "expert"})
    tale.condition("mira", "Temper", "angry", "+1 combat, -3 Riding and Duels")
    tale.condition("mira", "Drink", "drunk", "-1 on all checks")
    assert tale.check("mira", "Fencing", states=["angry", "drunk"])["effective_level"] == 8
    assert tale.check("mira", "Duels", states=["angry", "drunk"])["effective_level"] == 3


def test_what_cannot_be_read_is_kept_as_a_note(tale):
    tale.learn("mira", "Rowing", level=3)
    note = tale.condition("mira", "Moonstruck", "whenever the moon looks too large", "+2 Rowing")
    assert (note["computed"], note["not_computed"]) == (False, ["trigger"])
    check = tale.check("mira", "Rowing")
    assert (check["effective_level"], check["not_computed"]) == (3, ["Moonstruck"])
    route = tale.at("mira", "/skill-conditions/moonstruck")
    assert tale.api.patch(route, {"trigger": "full moon"})["computed"]
    assert tale.check("mira", "Rowing", states=["Full moon"])["effective_level"] == 5
    tale.api.delete(route)
    assert tale.api.get(tale.at("mira", "/skills"))["conditions"] == []


def test_a_check_records_the_use_only_when_an_editor_asks(tale, member):
    tale.move_clock(START)
    tale.learn("mira", "Rowing", level=3)
    member("viewer").post(tale.at_skill("mira", "Rowing", "/check"), {"record": True}, 403)
    tale.check("mira", "Rowing")
    assert tale.skill("mira", "Rowing")["last_used"] is None
    tale.check("mira", "Rowing", record=True)
    assert (tale.skill("mira", "Rowing")["last_used"], tale.held("mira")) == (START, [])
    tale.check("mira", "Rowing", record=True, note="She crossed the bay.")
    assert tale.texts("mira") == ["Mira used Rowing. She crossed the bay."]


def test_an_entry_that_shows_a_skill_in_use_counts_until_it_is_retconned(tale):
    for who in ("mira", "erik"):
        tale.learn(who, "Climbing", level=3)
    entry = tale.write("@mira climbed the tower, and Erik waited.", "mira", "erik")
    tale.write("Mira climbed a cloud.", "mira", event_type="dreamed", timestamp="1203-05-08")
    tale.write("Mira climbed the roof.", "mira", speaker="erik")
    assert [tale.skill(who, "Climbing")["last_used"] for who in ("mira", "erik")] == [START, None]
    assert tale.memory("mira", entry["memories"][0])["skills"] == ["Climbing"]
    assert tale.memory("erik", entry["memories"][0])["skills"] == []
    tale.api.patch(f"/entries/{entry['id']}", {"body": "I climbed the tower.", "speaker": "erik"})
    assert [tale.skill(who, "Climbing")["last_used"] for who in ("mira", "erik")] == [None, START]
    tale.api.delete(f"/entries/{entry['id']}")
    assert tale.skill("erik", "Climbing")["last_used"] is None


def test_skills_as_of_an_earlier_turn(tale):
    tale.write("One.", "mira")
    tale.learn("mira", "Rowing", teacher="erik")
    tale.write("Two.", "mira", timestamp="1203-05-09")
    tale.train("mira", "Rowing", progress=130, teacher="ash")
    tale.learn("mira", "Flying", level=9)
    for query in ("as_of_turn=1", "as_of=1203-05-08"):
        then = tale.api.get(tale.at("mira", "/skills", query))
        [rowing] = then["learning"]
        assert (then["primary"], rowing["progress"], rowing["teacher"]) == ([], 0, "@erik")
        assert rowing["last_used"] is None


def test_relevant_skills_join_the_context(tale):
    tale.learn("mira", "Climbing", level=6, conditions={"injured": -2})
    tale.learn("mira", "Baking", level=9)
    tale.learn("erik", "Climbing", level=10)
    tale.states("mira", "injured")
    text = tale.context("mira", "They must climb the cliff.")["text"]
    assert "Skills:\n- Climbing: expert (6 of 10); now 4, for injured (-2)\n" in text
    assert ("Baking" in text, "grandmaster" in text) == (False, False)
    assert "Skills:" not in tale.context("mira", "A quiet talk.", states=[])["text"]


def test_training_before_the_story_does_not_outrank_a_use_in_it(tale):
    tale.learn("mira", "Climbing")
    assert tale.train("mira", "Climbing")["last_used"]
    entry = tale.write("Mira climbed the wall.", "mira")
    assert tale.skill("mira", "Climbing")["last_used"] == START
    tale.api.put(f"/memory-atoms/{entry['memories'][0]['id']}/characters", {"characters": ["erik"]})
    assert tale.skill("mira", "Climbing")["last_used"] is None


def test_a_stale_form_leaves_the_lists_that_it_did_not_edit(tale, pages):
    address = tale.url("skill-edit", "mira", tale.learn("mira", "Rowing", level=2)["id"])
    opened = hidden_fields(pages.get(address))
    tale.api.patch(tale.at_skill("mira", "Rowing"), {"cues": ["oar"], "subskills": {"Sculling": 3}})
    typed = {"name": "Rowing", "level": 5, "progress": 0, "modifiers-name": "tired"}
    pages.post(address, opened | typed | {"modifiers-value": "-1"})
    skill = tale.skill("mira", "Rowing")
    assert (skill["level"], skill["conditions"]) == (5, {"tired": -1})
    assert (skill["cues"], skill["subskills"]) == (["oar"], {"Sculling": 3})
