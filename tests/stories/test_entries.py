import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.meaning.rating import Rating
from core.errors import Invalid
from memories.recall.index import turn_key
from stories.entries import write_entries
from tests.memories.test_aging import A_YEAR_ON, LONG_TEXT
from tests.tale import START
from worlds.turns import Draft, by_external_id


def test_an_entry_becomes_an_event_and_a_memory_for_each_witness(rated, tale):
    rated[None] = Rating(4, 3, emotions=["surprised"])
    tale.add("place", "The Mill")
    entry = tale.write(
        "Erik was astonished to find Ash at the mill.", "mira", "@erik", event_type=None
    )
    assert (entry["sequence"], entry["type"], entry["timestamp"]) == (1, "narration", START)
    [memory] = tale.held("mira")
    assert (memory["location"], memory["tags"]) == ("@the-mill", ["#emotion:surprised"])
    assert memory["involved"] == ["@ash", "@erik"]
    assert {(m["id"], m["character"]) for m in entry["memories"]} == {
        (memory["id"], "@mira"),
        (memory["id"], "@erik"),
    }
    [event] = tale.api.get(tale.at("mira", "/memory-events"))["results"]
    assert (event["node_id"], event["story_id"]) == tuple(
        str(tale.node(n).pk) for n in ("mira", "saga")
    )
    assert (event["raw_event"], event["event_timestamp"]) == (entry["body"], START)
    assert (event["event_type"], event["memory_tier"]) == ("observed", "short")
    assert event["processed_memory"] == memory
    assert tale.held("erik")[0]["event_type"] == "experienced"


def test_importance_decides_the_tier_that_a_story_memory_enters(reader, tale):
    for body in (
        "Hello.",
        "Erik promised to guard the gate.",
        "They murdered her son, and she screamed in terror.",
    ):
        tale.write(body, "mira")
    assert [(m["content"][:4], m["tier"]) for m in tale.held("mira")] == [
        ("Hell", "short"),
        ("Erik", "medium"),
        ("They", "long"),
    ]


def test_being_mentioned_is_not_being_there(tale):
    tale.write("We poison @mira at dawn.", "ash", speaker="erik")
    assert (tale.held("mira"), tale.archive("mira"), tale.recall("mira", "poison")) == ([], [], [])
    assert "poison" not in tale.context("mira", "poison at dawn", involved=["erik"])["text"]
    assert tale.held("ash")[0]["involved"] == ["@erik", "@mira"]
    assert "Erik: We poison Mira at dawn." in tale.context("ash", "poison")["text"]


def test_similar_names_stay_apart_and_an_alias_is_one_character(tale):
    for name in ("Guard 1", "Guard 2", "Mirna"):
        tale.add("character", name)
    tale.add("character", "诸葛亮", aliases=["孔明"])
    tale.write("Guard 2 nodded to Mirna.", "guard-1", "guard-2", "mira", "mirna")
    assert tale.held("mira")[0]["involved"] == ["@guard-2", "@mirna"]
    entry = tale.write("孔明就是诸葛亮。", "诸葛亮", "孔明", speaker="孔明")
    assert (entry["witnesses"], entry["speaker"]) == (["@诸葛亮"], "@诸葛亮")
    assert tale.held("诸葛亮")[0]["involved"] == ["@诸葛亮"]


def test_without_witnesses_the_cast_hears_it_and_without_a_cast_the_speaker(tale):
    assert tale.write("One.", speaker="erik")["witnesses"] == ["@erik"]
    tale.api.put(tale.at("saga", "/scene"), {"name": "Hall", "cast": ["mira", "ash"]})
    assert tale.write("Two.", speaker="erik")["witnesses"] == ["@ash", "@erik", "@mira"]
    assert tale.write("A whisper.", "ash", speaker="erik")["witnesses"] == ["@ash", "@erik"]
    assert tale.write("Aside.", speaker="erik", witnesses=[])["witnesses"] == ["@erik"]
    assert tale.write("Three.")["witnesses"] == ["@ash", "@mira"]
    assert tale.write("Elsewhere.", scene="Yard")["witnesses"] == []
    assert tale.api.get(tale.at("saga", "/scene")) == {"name": "Yard", "place": None, "cast": []}


def test_speaking_of_a_place_is_not_being_there(tale):
    for name in ("Mill", "Inn"):
        tale.add("place", name)
    tale.api.put(tale.at("saga", "/scene"), {"place": "inn", "cast": ["mira"]})
    tale.write("Meet me at the Mill.", speaker="erik")
    tale.write("Later she stood in the Mill.")
    assert [memory["location"] for memory in tale.held("mira")] == ["@mill", "@inn"]


def test_a_note_makes_no_memory(tale):
    assert tale.write("Erik is the killer.", "mira", type="note")["memories"] == []


def test_hearsay_and_dreams_are_marked(tale):
    tale.write("The bridge fell.", "mira", speaker="erik", event_type="told")
    tale.write("She could fly.", "mira", event_type="dreamed")
    [told], [own] = tale.results("mira", "bridge", limit=1), tale.held("erik")
    assert (told["told_by"], own["told_by"]) == ("@erik", None)
    assert told["confidence"] < own["confidence"]
    text = tale.context("mira")["text"]
    assert "heard from Erik] Erik: The bridge fell." in text
    assert "a dream] She could fly." in text


def test_turns_are_numbered_across_stories(tale):
    tale.add("story", "Other")
    tale.write("One.")
    assert tale.api.post(tale.at("other", "/entries"), {"body": "Two."})["sequence"] == 2


def test_a_known_external_id_is_not_stored_twice(tale):
    batch = [
        {"body": body, "external_id": body[0], "witnesses": ["mira"]} for body in ("a", "b", "a2")
    ]
    first = tale.api.post(tale.at("saga", "/entries"), batch)
    assert [entry["sequence"] for entry in first] == [1, 2, 1]
    assert tale.api.post(tale.at("saga", "/entries"), batch, 200) == first
    assert tale.texts("mira") == ["a", "b"]


def test_one_bad_entry_stores_none_of_its_batch(tale):
    batch = [{"body": "Fine.", "scene": "Hall"}, {"body": "Fine.", "witnesses": ["@nobody"]}]
    assert list(tale.api.post(tale.at("saga", "/entries"), batch, 400)["fields"]) == [
        "1.witnesses.0"
    ]
    assert (tale.entries(), tale.api.get("/worlds/vale/clock")["turn"]) == ([], 0)


def test_editing_an_entry_leaves_no_trace_of_the_old_text(rated, tale):
    rated[None] = Rating(importance=7)
    entry = tale.write(f"She swore on the ruby. {LONG_TEXT}", "mira", "erik")
    tale.revise(
        "erik", entry["memories"][0], add_details="It was cold.", pinned=True, override=True
    )
    tale.move_clock(A_YEAR_ON)
    assert tale.recall("mira", "ruby")
    tale.api.patch(f"/entries/{entry['id']}", {"body": f"She swore on the sapphire. {LONG_TEXT}"})
    for who in ("mira", "erik"):
        [memory] = tale.held(who)
        assert (memory["tier"], memory["pinned"]) == ("long", who == "erik")
        assert "sapphire" in memory["original_details"]
        assert memory["original_details"].endswith("It was cold.") is (who == "erik")
        assert "ruby" not in str([memory, tale.transitions(who, memory), tale.recall(who, "ruby")])


def test_corrected_witnesses_stay_corrected(tale):
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    entry = tale.write("Erik and Ash carried the apples to the market.")
    tale.revise("mira", entry["memories"][0], importance=9)
    tale.api.patch(f"/entries/{entry['id']}", {"witnesses": ["mira", "ash"]})
    for who in ("mira", "erik", "ash"):
        tale.process(who, "1203-05-20", force=True)
    tale.api.post(tale.at("saga", "/reread"), status=204)
    assert tale.entries()[0]["witnesses"] == ["@ash", "@mira"]
    assert (tale.held("erik"), tale.archive("erik")) == ([], [])
    assert [(m["importance"], m["tier"]) for m in tale.held("mira")] == [(9, "medium")]
    assert len(tale.held("ash")) == 1


def test_reading_again_finds_names_that_were_added_later(tale):
    tale.write("Oda waved.", "mira")
    tale.add("character", "Oda")
    tale.api.post(tale.at("saga", "/reread"), status=204)
    assert tale.held("mira")[0]["involved"] == ["@oda"]


def test_moving_an_entry_in_time_ages_it_anew(tale):
    entry = tale.write("Hello heron.", "mira")
    tale.move_clock(A_YEAR_ON)
    tale.api.patch(f"/entries/{entry['id']}", {"timestamp": A_YEAR_ON})
    assert tale.texts("mira") == ["Hello heron."]


@pytest.mark.parametrize("change", [None, {"type": "note"}, {"witnesses": []}])
def test_deleting_or_unwitnessing_an_entry_removes_its_memories(tale, change):
    entry = tale.write("They murdered the heron, and she screamed in terror.", "mira")
    assert tale.recall("mira", "heron")
    tale.api.expect(
        *(200, "PATCH") if change else (204, "DELETE"), f"/entries/{entry['id']}", change
    )
    assert (tale.held("mira"), tale.archive("mira"), tale.recall("mira", "heron")) == ([], [], [])
    assert not tale.world.main.events.exists()


def test_a_name_says_nothing_about_the_mood(tale):
    tale.add("character", "Hope")
    tale.add("place", "the Drowned Man")
    tale.write("Hope sat in the Drowned Man.", "mira")
    assert tale.held("mira")[0]["tags"] == []


def test_correcting_the_speaker_takes_the_line_from_one_who_only_spoke_it(tale):
    alone, present = (
        tale.write("I hid it.", speaker="mira"),
        tale.write("Hm.", "mira", speaker="mira"),
    )
    for entry in (alone, present):
        tale.api.patch(f"/entries/{entry['id']}", {"speaker": "erik"})
    assert tale.texts("mira") == ["Erik: Hm."]


def test_a_line_never_becomes_the_listeners_own(tale):
    tale.write("I poisoned the well.", "mira", speaker="erik")
    tale.write("I saw it.", "mira", type="dialog")
    tale.api.delete(tale.at("erik"))
    tale.api.post(tale.at("saga", "/reread"), status=204)
    assert tale.texts("mira") == ["Erik: I poisoned the well.", "Someone: I saw it."]


def test_own_wording_survives_a_move_in_time(tale):
    tale.move_clock(START)
    entry = tale.write("The cart rolled along the road. " * 12, "mira")
    tale.revise("mira", entry["memories"][0], content="She slept through the ride.")
    tale.api.patch(f"/entries/{entry['id']}", {"timestamp": "1203-05-01"})
    assert tale.texts("mira") == ["She slept through the ride."]


def test_a_witness_deleted_meanwhile_is_a_refusal(tale):
    witness, story = tale.node("erik"), tale.node("saga")
    tale.api.delete(tale.at("erik"))
    with pytest.raises(Invalid):
        write_entries(
            simulation=tale.world.main, story=story, drafts=[Draft(body="Hi.", witnesses=[witness])]
        )


def test_entries_written_at_once_have_rising_ids_that_recall_tells_apart(tale):
    drafts = [Draft(body=f"Line {n}.", witnesses=[], story_time=n) for n in range(200)]
    written = write_entries(simulation=tale.world.main, story=tale.node("saga"), drafts=drafts)
    ids = [turn.pk for turn in written.turns]
    assert ids == sorted(ids)
    assert len(set(map(turn_key, ids))) == 200


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's plan.")
def test_finding_resent_entries_does_not_read_the_whole_story(tale):
    simulation, story = tale.world.main, tale.node("saga")
    drafts = [Draft(body="A line.", external_id=f"line-{n}") for n in range(500)]
    with CaptureQueriesContext(connection) as captured:
        by_external_id(simulation, story, drafts)
    plan = connection.connection.execute(f"EXPLAIN QUERY PLAN {captured[0]['sql']}").fetchall()
    assert "external_id=?" in str(plan)
