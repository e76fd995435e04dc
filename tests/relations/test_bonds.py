import pytest

from core import jobs
from memories.models import MemoryAtom
from memories.tasks import embed_missing
from tests.tale import Tale

pytestmark = [pytest.mark.one_database, pytest.mark.usefixtures("multilingual", "all_models")]


def bond(tale, who, other, query=""):
    jobs.run_queued()
    return tale.api.get(tale.at(who, f"/relationships/{other}", query))


def test_fifty_friendly_exchanges_in_one_scene_move_trust_once_and_not_for_the_absent(api):
    trust = []
    for times in (1, 50):
        tale = Tale(api, f"told-{times}")
        exchange = [
            {"speaker": "mira", "witnesses": ["ash"], "body": "I trust you, my friend."},
            {"speaker": "ash", "witnesses": ["mira"], "body": "And I trust you. Erik too."},
        ]
        api.post(tale.at("saga", "/entries"), exchange * times)
        towards_ash = bond(tale, "mira", "ash")
        [scene] = towards_ash["scenes"]
        assert towards_ash["vector"]["trust"] == pytest.approx(
            0.45 + 0.1 * scene["signals"]["trust"]
        )
        trust.append(towards_ash["vector"]["trust"])
        for pair in [("erik", "mira"), ("erik", "ash"), ("mira", "erik"), ("ash", "erik")]:
            assert set(bond(tale, *pair)["vector"].values()) == {0.5}
    assert trust[0] == trust[1] > 0.5


def test_it_is_directed_and_a_line_goes_to_whom_it_addresses(tale):
    tale.write("I trust you, Erik.", "erik", "ash", speaker="mira")
    tale.write("I don't trust you.", "mira", "ash", speaker="erik")
    trusts = [bond(tale, *pair)["vector"]["trust"] for pair in [("mira", "erik"), ("erik", "mira")]]
    assert trusts[0] > 0.5 > trusts[1]
    assert tale.api.get(tale.at("ash", "/relationships"))["results"] == []


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("Erik betrayed Mira.", "harmed"),
        ("Mira was betrayed by Erik.", "harmed"),
        ("Mira betrayed Erik.", "was_harsh"),
        ("Erik hat Mira gerettet.", "helped"),
        ("Mira被Erik出卖了，她非常生气。", "harmed"),
        ("Erik never betrayed Mira.", None),
        ("Erik and Mira attacked the gate.", None),
        ("Erik und Mira schlugen den Wirt.", None),
        ("Mira saw Erik strike Ash.", None),
    ],
)
def test_narrated_deeds(tale, text, cue):
    tale.write(text, "mira", "erik")
    cues = {e["cue"] for scene in bond(tale, "mira", "erik")["scenes"] for e in scene["evidence"]}
    assert cues == ({cue} if cue else set())


def test_only_what_was_witnessed_counts_and_a_retcon_follows(tale):
    entry = tale.write("Erik betrayed Mira.", "erik", "ash")
    assert bond(tale, "mira", "erik")["session_count"] == 0
    tale.api.patch(f"/entries/{entry['id']}", {"witnesses": ["mira", "erik"]})
    assert bond(tale, "mira", "erik")["vector"]["trust"] < 0.5
    tale.api.patch(f"/entries/{entry['id']}", {"body": "Erik rescued Mira."})
    assert bond(tale, "mira", "erik")["vector"]["trust"] > 0.5
    tale.api.delete(f"/memory-atoms/{entry['memories'][0]['id']}")
    assert bond(tale, "mira", "erik")["session_count"] == 0


def test_a_feeling_outlasts_its_memory_without_quoting_it(tale):
    entry = tale.write("I trust you with the zorblax.", "erik", speaker="mira")
    belief = tale.believe("mira", "Erik is honest.")
    before = bond(tale, "mira", "erik")
    memory = entry["memories"][0]
    assert (before["shared_memory_ids"], before["claim_ids"]) == ([memory["id"]], [belief["id"]])
    tale.forget("mira", memory)
    after = bond(tale, "mira", "erik")
    assert after["vector"] == before["vector"]
    assert ["zorblax" in str(shown) for shown in (before, after)] == [True, False]


def test_scenes_are_replayed_as_of_a_turn_and_can_be_rescored(tale):
    tale.write("Erik rescued Mira.", "mira", scene="River")
    tale.write("Erik robbed Mira.", "mira", scene="Road")
    assert bond(tale, "mira", "erik", "as_of_turn=1")["session_count"] == 1
    estimated = bond(tale, "mira", "erik")
    route = tale.at("mira", f"/relationships/erik/scenes/{estimated['scenes'][0]['scene_id']}")
    rescored = tale.api.put(route, {"signals": {"humor": 1}})
    assert (rescored["vector"]["humor"], rescored["vector"]["trust"] == 0.25) == (
        pytest.approx(0.55),
        True,
    )
    assert tale.api.put(route, {}) == estimated


def test_the_relationships_with_those_present_join_the_context(tale):
    tale.write("Erik betrayed Mira.", "mira")
    jobs.run_queued()
    assert "- Towards Erik: cool and guarded (" in tale.context("mira", involved=["erik"])["text"]
    assert "Towards" not in tale.context("mira", involved=["ash"])["text"]


def test_it_outlasts_other_business_and_follows_a_reassignment(tale):
    entry = tale.write("I trust you.", "erik", speaker="mira")
    chores = [{"body": f"Chore {number}.", "witnesses": ["mira"]} for number in range(450)]
    tale.api.post(tale.at("saga", "/entries"), chores)
    assert bond(tale, "mira", "erik")["session_count"] == 1
    route = f"/memory-atoms/{entry['memories'][0]['id']}/characters"
    tale.api.put(route, {"characters": ["mira", "ash"]})
    assert [bond(tale, "mira", other)["session_count"] for other in ("erik", "ash")] == [0, 1]


def trust(tale, who, other):
    return bond(tale, who, other)["vector"]["trust"]


def test_a_grave_deed_turns_trust_at_the_fast_rate_for_those_who_know_of_it(tale):
    tale.write("Ash is my daughter.", "erik", speaker="mira")
    tale.write("Erik stole Mira's savings.", "erik", "mira")
    assert trust(tale, "mira", "erik") == 0.25
    tale.write("Erik murdered Ash.", "erik")
    assert trust(tale, "mira", "erik") == 0.25
    tale.write("Erik murdered Ash.", "erik", "mira")
    towards_erik = bond(tale, "mira", "erik")
    assert (towards_erik["vector"]["trust"], trust(tale, "ash", "erik")) == (0.125, 0.5)
    assert "someone dear to them was harmed" in towards_erik["layers"]["anchors"]


def test_harm_to_a_stranger_turns_nothing_but_harm_to_a_friend_does(tale):
    tale.write("Erik stabbed Ash.", "erik", "mira", scene="Yard")
    assert trust(tale, "mira", "erik") == 0.5
    tale.write(
        "I love you, and I am so glad that you are here.", "ash", speaker="mira", scene="Inn"
    )
    tale.write("Erik stabbed Ash.", "erik", "mira", scene="Road")
    assert trust(tale, "mira", "erik") == 0.25


def test_to_speak_of_a_known_deed_again_is_no_new_turning_point(tale):
    tale.write("Erik betrayed Mira.", "erik", "mira", scene="Gate")
    tale.write("You betrayed me.", "erik", speaker="mira", scene="Cell")
    assert [scene["is_turning_point"] for scene in bond(tale, "mira", "erik")["scenes"]] == [
        True,
        False,
    ]


def test_a_lie_about_a_deed_does_not_turn_its_teller(tale):
    tale.write("Erik robbed me.", "ash", speaker="mira", lie=True)
    assert trust(tale, "mira", "erik") == 0.5


def test_a_turning_point_stays_an_anchor_when_its_words_are_forgotten(tale):
    entry = tale.write("Erik robbed Mira of her zorblax.", "mira")
    tale.forget("mira", entry["memories"][0], override=True)
    anchors = bond(tale, "mira", "erik")["layers"]["anchors"]
    assert ("they were wronged" in anchors, "zorblax" in anchors) == (True, False)


def test_entries_that_were_never_read_for_deeds_are_caught_up(tale):
    tale.write("Erik robbed Mira.", "mira")
    jobs.run_queued()
    MemoryAtom.objects.update(conduct=None)
    embed_missing()
    assert trust(tale, "mira", "erik") == 0.25


def test_a_stated_tie_labels_the_graph_and_the_arc_names_the_chapters(api, pages):
    tale = Tale(api, "undated")
    entries = [("Chapter 1", "Erik comforted Mira."), ("Chapter 2", "Erik betrayed Mira.")]
    given = [{"scene": scene, "body": body, "witnesses": ["mira"]} for scene, body in entries]
    api.post(tale.at("saga", "/entries"), given)
    tale.believe("mira", "Erik is Mira's brother.", category="identity")
    assert bond(tale, "mira", "erik")["tie"] == "Erik is Mira's brother."
    assert "</title>brother</text>" in pages.get(tale.url("relationships", "mira")).text
    assert "Chapter 2: Was wronged" in pages.get(tale.url("relationship", "mira", "erik")).text


@pytest.mark.parametrize(
    "text", ["The Grey Fox stabs Mira.", "Erik bows. The Grey Fox stabs Mira."]
)
def test_a_deed_under_an_alias_counts_once_its_victim_knows_the_bearer(tale, text):
    tale.api.patch(tale.at("erik"), {"aliases": ["the Grey Fox"]})
    tale.write(text, "mira")
    assert trust(tale, "mira", "erik") == 0.5
    tale.believe("mira", "Erik is the Grey Fox.")
    assert trust(tale, "mira", "erik") == 0.25


def test_a_deed_outlasts_an_edit_of_punctuation_and_its_narrator(tale):
    entry = tale.write("Well... Erik stabs Mira.", "mira")
    assert trust(tale, "mira", "erik") == 0.25
    tale.api.patch(
        f"/memory-atoms/{entry['memories'][0]['id']}", {"summary": "Well, Erik stabs Mira."}
    )
    assert trust(tale, "mira", "erik") == 0.25
    tale.write("Then Erik stabbed Mira.", "mira", speaker="ash", type="narration", scene="Road")
    tale.api.delete(tale.at("ash"))
    assert trust(tale, "mira", "erik") == 0.125


@pytest.mark.parametrize(
    "damaged",
    [{"said": [[0, 9, ["nan", 50, []]]]}, {"deeds": [[0, 9, "x", 0, 11, False]]}, [], "text"],
)
def test_a_damaged_reading_shows_nothing(tale, damaged):
    tale.write("Erik bores Mira.", "erik", speaker="mira")
    jobs.run_queued()
    MemoryAtom.objects.update(conduct=damaged)
    assert set(bond(tale, "mira", "erik")["vector"].values()) == {0.5}
