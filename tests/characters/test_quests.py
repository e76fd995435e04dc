import pytest

from analysis.meaning.rating import Rating
from core import jobs
from tests.memories.test_curation import tables_holding
from tests.tale import Tale

FIRE = "The fire killed her sister."


def cited(quest):
    return [(source["kind"], source["id"]) for source in quest["sources"]]


def test_each_kind_of_hook_cites_its_sources(rated, tale):
    rated["The password is secretly heron."] = Rating(7, themes=["secret"])
    trauma = tale.remember("mira", FIRE, tags=["trauma"])
    secret = tale.write("The password is secretly heron.", "mira", "erik")["memories"][0]
    purse = tale.remember("mira", "Ash had a purse.")
    doubt = tale.believe("mira", "Ash was bribed.", about="ash", stance="suspects", pro=[purse])
    sides = [tale.believe("mira", f"Erik {verb} figs.") for verb in ("loves", "hates")]
    tale.believe("mira", "Erik is tall.")
    skill = tale.learn("mira", "Reading", blocked_by="No book")
    tale.learn("mira", "Rowing")
    hooks = {quest["kind"]: quest for quest in tale.quests("mira")}
    assert {kind: sorted(cited(quest)) for kind, quest in hooks.items()} == {
        "trauma": [("memory", trauma["id"])],
        "secret": [("memory", secret["id"])],
        "doubt": [("claim", doubt["id"]), ("memory", purse["id"])],
        "conflict": sorted(("claim", side["id"]) for side in sides),
        "skill": [("skill", skill["id"])],
    }
    assert (FIRE in hooks["trauma"]["hook"], "No book" in hooks["skill"]["hook"]) == (True, True)
    assert tale.quests("mira") == list(hooks.values())
    assert tale.quests("ash") == []


def test_a_secret_that_many_share_is_no_hook(rated, tale):
    rated[None] = Rating(7, themes=["secret"])
    tale.add("character", "Oda")
    entry = tale.write("The password is secretly heron.", "mira", "erik", "ash", "oda")
    assert tale.quests("mira") == []
    tale.forget("oda", entry["memories"][0])
    assert (len(tale.quests("mira")), tale.quests("oda")) == (1, [])


def test_completing_leaves_one_memory_and_no_new_hook(tale):
    trauma = tale.remember("mira", FIRE, tags=["trauma"])
    [hook] = tale.quests("mira")
    tale.decide("erik", hook, "accept", 404)
    assert tale.decide("mira", hook, "dismiss")["status"] == "dismissed"
    assert tale.quests("mira", "status=open") == []
    assert tale.decide("mira", hook, "accept")["status"] == "accepted"
    done = tale.decide("mira", hook, "complete", outcome="She secretly lit a candle.")
    memory = tale.memory("mira", {"id": done["memory_id"]})
    assert memory["content"].endswith("came through it. She secretly lit a candle.")
    assert trauma["id"] in memory["linked_memories"]
    for decision in ("complete", "accept"):
        assert tale.decide("mira", hook, decision, 409)["code"] == "already_completed"
    tale.process("mira", "2100-01-01")
    assert (tale.quests("mira"), len(tale.held("mira"))) == ([done], 2)


def test_completing_lifts_a_block_and_a_new_block_is_a_new_hook(tale):
    tale.learn("mira", "Reading", blocked_by="No book")
    tale.decide("mira", tale.quests("mira")[0], "complete")
    assert tale.train("mira", "Reading")["blocked_by"] is None
    tale.api.patch(tale.at_skill("mira", "Reading"), {"blocked_by": "No book"})
    told = [(quest["status"], "No book" in quest["hook"]) for quest in tale.quests("mira")]
    assert told == [("open", True), ("completed", False)]


def test_an_accepted_quest_stops_quoting_what_is_forgotten(tale):
    memory = tale.remember("mira", "She hid the ruby.", tags=["secret"])
    tale.decide("mira", tale.quests("mira")[0], "accept")
    tale.forget("mira", memory)
    [quest] = tale.quests("mira")
    assert ("ruby" in str(quest), "no longer remembers" in quest["hook"]) == (False, True)


def test_a_quest_follows_a_retcon_and_keeps_nothing_that_is_erased(rated, tale):
    rated[None] = Rating(7, themes=["secret"])
    entry = tale.write("She secretly hid the ruby.", "mira")
    [hook] = tale.quests("mira")
    tale.decide("mira", hook, "complete")
    tale.api.patch(f"/entries/{entry['id']}", {"body": "She secretly hid the zorblax."})
    [quest] = tale.quests("mira")
    assert ("zorblax" in quest["hook"], "ruby" in str(quest)) == (True, False)
    tale.api.delete(f"/memory-atoms/{entry['memories'][0]['id']}?with_entry=true")
    assert (tale.quests("mira"), list(tables_holding("zorblax"))) == ([], [])


@pytest.mark.parametrize(
    ("language", "text", "hook"),
    [
        ("de", "Das Feuer tötete ihre Schwester.", "nie verwunden"),
        ("zh", "大火烧死了她的妹妹。", "放不下"),
    ],
)
def test_hooks_are_in_the_worlds_language(api, language, text, hook):
    tale = Tale(api, language=language)
    tale.remember("mira", text, tags=["trauma"])
    assert hook in tale.quests("mira")[0]["hook"]


def test_quests_outlast_the_skill_that_they_came_from(tale, pages):
    tale.learn("mira", "Riding", blocked_by="fear")
    tale.decide("mira", tale.quests("mira")[0], "complete")
    tale.api.patch(tale.at_skill("mira", "Riding"), {"blocked_by": "a lame horse"})
    [hook] = [quest for quest in tale.quests("mira") if quest["status"] == "open"]
    tale.decide("mira", hook, "accept")
    tale.api.delete(tale.at_skill("mira", "Riding"))
    assert sorted(quest["status"] for quest in tale.quests("mira")) == ["accepted", "completed"]
    assert "Riding" in pages.get(tale.url("quests", "mira"), {"show": "accepted"}).text
    tale.decide("mira", hook, "complete")
    assert [quest["status"] for quest in tale.quests("mira")] == ["completed"] * 2


def hooks(tale, who, kind, query=""):
    jobs.run_queued()
    return [each["hook"] for each in tale.quests(who, query) if each["kind"] == kind]


@pytest.mark.one_database
def test_an_open_debt_is_a_hook_for_both_until_it_is_paid(all_models, tale):
    tale.write("I owe Mira twelve crowns.", "mira", "erik", speaker="ash")
    assert [hooks(tale, who, "promise") for who in ("ash", "mira", "erik")] == [
        ["Ash has yet to make good on this: “Ash owes Mira twelve crowns.”"],
        ["Mira is still waiting for this: “Ash owes Mira twelve crowns.”"],
        [],
    ]
    tale.write("I have paid Mira back the twelve crowns.", "mira", speaker="ash")
    assert hooks(tale, "ash", "promise") == hooks(tale, "mira", "promise") == []


@pytest.mark.one_database
def test_a_belief_that_others_know_to_be_outdated_is_a_hook_that_gives_nothing_away(
    all_models, tale
):
    tale.write("I live in Tarbert.", "mira", "erik", speaker="ash")
    tale.write("I have moved to Ullapool.", "mira", speaker="ash")
    [hook] = hooks(tale, "erik", "mistake")
    assert ("Tarbert" in hook, "Ullapool" in str(tale.quests("erik"))) == (True, False)
    assert hooks(tale, "mira", "mistake") == hooks(tale, "erik", "mistake", "as_of_turn=1") == []


def test_a_secret_is_a_hook_for_its_keeper_once_somebody_suspects_it(tale):
    route = f"/plot-secrets/{tale.secret('Ash sank the ferry.')['id']}/knowers"
    tale.api.post(route, {"characters": ["ash"], "standing": "knows"}, 200)
    assert hooks(tale, "ash", "secret") == []
    tale.api.post(route, {"characters": ["erik"], "standing": "suspects"}, 200)
    assert [len(hooks(tale, who, "secret")) for who in ("ash", "erik")] == [1, 0]


def test_a_written_quest_leaves_a_memory_that_links_to_it_and_to_its_skill(tale, pages):
    tale.learn("mira", "Rowing", blocked_by="No boat")
    quest = tale.api.post(
        tale.at("mira", "/quests"), {"title": "Build a {boat}", "skill": "rowing"}
    )
    assert [each["title"] for each in tale.fork().quests("mira")] == ["Build a {boat}"]
    memory = {"id": tale.decide("mira", quest, "complete")["memory_id"]}
    assert tale.memory("mira", memory)["skills"] == ["Rowing"]
    assert f"#quest-{quest['id']}" in pages.get(tale.url("memory", "mira", memory["id"])).text


def test_grief_that_a_company_only_hears_of_is_the_tellers_trauma(rated, tale):
    rated[None] = Rating(9, 9, themes=["death"])
    tale.write("The fire killed my sister.", "mira", "erik", speaker="ash")
    assert [len(hooks(tale, who, "trauma")) for who in ("ash", "mira")] == [1, 0]


def test_what_everyone_knows_is_no_secret(rated, tale):
    rated[None] = Rating(7, themes=["secret"])
    tale.write("The password is secretly heron.", "mira", "erik", "ash")
    assert tale.quests("mira") == []


@pytest.mark.one_database
def test_a_conflict_that_only_a_model_sees_is_a_hook_once_the_author_keeps_it(all_models, tale):
    for text in ("I was born in Lyon.", "I was born in Turin."):
        tale.write(text, "mira", speaker="ash")
    assert hooks(tale, "mira", "conflict") == []
    [conflict] = tale.api.get(f"/worlds/{tale.id}/conflicts")["results"]
    tale.api.post(f"/conflicts/{conflict['id']}/resolve", {"choice": "keep_both"}, 200)
    assert len(hooks(tale, "mira", "conflict")) == 1
