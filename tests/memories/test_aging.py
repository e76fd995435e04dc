from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.meaning.rating import Rating
from core.worker import LocalWorker
from tests.tale import START, Tale

SHORT_ENDS, JUST_AFTER_SHORT = "1203-05-10T12:00:00Z", "1203-05-10T12:00:01Z"
MEDIUM_ENDS, JUST_AFTER_MEDIUM = "1203-08-07T12:00:00Z", "1203-08-07T12:00:01Z"
A_YEAR_ON = "1204-05-07T12:00:00Z"
LONG_TEXT = (
    "The morning was grey and the road was muddy. A cart rolled slowly past the gate. "
    "There were 37 crowns owed to Oda. The wind came over the hill and shook the trees. "
    "It was a long walk home through the wet fields."
)


def where(tale, memory):
    found = tale.memory("mira", memory)
    return found["tier"] if found["state"] == "at_hand" else found["state"]


def test_short_term_memories_age_strictly_after_three_days(tale):
    kept, lost = (tale.remember("mira", "A thing.", importance=n) for n in (3, 2))
    assert kept["decay_at"] == SHORT_ENDS
    tale.process("mira", SHORT_ENDS)
    assert (where(tale, kept), where(tale, lost)) == ("short", "short")
    tale.process("mira", JUST_AFTER_SHORT)
    assert (where(tale, kept), where(tale, lost)) == ("medium", "forgotten")
    assert tale.memory("mira", lost)["reason"] == "time"


def test_memories_are_compressed_on_moving_to_medium_term(rated, tale):
    rated[LONG_TEXT] = Rating(themes=["debt"])
    tale.add("place", "Mill")
    memory = tale.remember("mira", LONG_TEXT, tags=["debt"], location="@mill", involved=["erik"])
    [medium] = tale.process("mira", JUST_AFTER_SHORT)["medium_term"]
    assert len(medium["content"]) < len(LONG_TEXT) / 1.5
    assert (medium["original_details"], medium["decay_at"]) == (LONG_TEXT, MEDIUM_ENDS)
    assert (
        medium["context"]
        == "It mattered because of a debt. It concerned Erik. It happened at Mill."
    )
    assert (medium["id"], medium["tags"], medium["location"]) == (memory["id"], ["#debt"], "@mill")


def test_important_and_traumatic_memories_become_long_term_strictly_after_three_months(tale):
    memories = [
        tale.remember("mira", "A thing.", **fields)
        for fields in ({"importance": 7}, {"importance": 3, "tags": ["#Trauma"]}, {"importance": 6})
    ]
    tale.process("mira", MEDIUM_ENDS)
    assert [where(tale, memory) for memory in memories] == ["medium"] * 3
    tale.process("mira", JUST_AFTER_MEDIUM)
    assert [where(tale, memory) for memory in memories] == ["long", "long", "forgotten"]


@pytest.mark.parametrize(
    ("text", "cue", "effect"),
    [
        ("The fire killed her sister, and Erik ran from the screams.", "screams", "tense"),
        ("Das Feuer tötete ihre Schwester, und Erik floh vor dem Rauch.", "Feuer", "Erstarrt"),
        ("大火烧死了她的妹妹，Erik 在浓烟中逃走了。", "浓烟", "紧张"),
    ],
)
def test_emotional_memories_are_preserved_with_triggers_and_effects(
    multilingual, tale, text, cue, effect
):
    tale.remember("mira", text, importance=8, emotional_weight=10)
    [memory] = tale.process("mira", A_YEAR_ON)["long_term"]
    assert (memory["category"], memory["emotional_weight"]) == ("trauma", 10)
    assert (memory["immutable"], memory["decay_at"]) == (True, None)
    assert {cue, "@erik"} <= set(memory["triggers"])
    assert effect in memory["effects"]
    assert any(trigger in memory["effects"] for trigger in memory["triggers"])


@pytest.mark.parametrize(
    ("text", "tags", "category"),
    [
        ("She won the tournament.", [], "triumph"),
        ("She married the smith.", [], "relationship"),
        ("She learned to read the stars.", [], "skill"),
        ("The map is hidden in the well.", [], "secret"),
        ("The barn is red.", [], "other"),
        ("Her father was murdered.", ["#secret"], "secret"),
    ],
)
def test_a_tag_decides_the_category_and_the_text_otherwise(reader, tale, text, tags, category):
    assert tale.remember("mira", text, tier="long", tags=tags)["category"] == category


def test_a_sum_and_a_name_survive_both_tiers_linked_to_their_source(tale):
    entry = tale.write(LONG_TEXT, "mira", external_id="e1", importance=7)
    tale.move_clock(A_YEAR_ON)
    [memory] = tale.tiers("mira")["long_term"]
    assert "37 crowns owed to Oda" in memory["content"]
    assert len(memory["content"]) < len(LONG_TEXT) / 2
    assert (memory["id"], memory["entry_id"]) == (entry["memories"][0]["id"], entry["id"])
    assert tale.recall("mira", "muddy road") == [LONG_TEXT]


def test_a_pinned_memory_stays_and_a_faded_one_can_be_restored(tale):
    pinned, faded = (
        tale.remember("mira", f"The {bird} flew.", importance=1) for bird in ("owl", "heron")
    )
    tale.revise("mira", pinned, pinned=True)
    tale.move_clock(A_YEAR_ON)
    assert tale.texts("mira") == ["The owl flew."]
    assert [memory["id"] for memory in tale.archive("mira")] == [faded["id"]]
    assert tale.recall("mira", "heron") == []
    assert tale.restore("mira", faded)["pinned"] is True
    tale.move_clock("1300-01-01")
    assert tale.recall("mira", "heron") == ["The heron flew."]


def test_unpinning_lets_time_take_it_from_then_on(tale):
    memory = tale.remember("mira", "A thing.", importance=1, pinned=True)
    tale.move_clock(A_YEAR_ON)
    tale.revise("mira", memory, pinned=False)
    tale.process("mira", None)
    last = tale.transitions("mira", memory)[-1]
    assert (last["kind"], last["timestamp"]) == ("forgotten", A_YEAR_ON)


def test_with_forgetting_off_time_archives_instead(api):
    tale = Tale(api, forgetting=False)
    memory = tale.remember("mira", "The heron flew.", importance=1)
    tale.move_clock(A_YEAR_ON)
    assert (where(tale, memory), tale.recall("mira", "heron")) == ("archived", ["The heron flew."])


def test_a_story_world_loses_nothing_in_a_real_month(tale):
    tale.write("Erik lent Mira a lantern.", "mira")
    tale.write("Hello.", "mira")
    before = tale.tiers("mira")
    with time_machine.travel(datetime.now(UTC) + timedelta(days=31)):
        LocalWorker().tick()
        assert tale.tiers("mira") == before
        tale.move_clock("1203-08-05T12:00:00Z")
    assert "[about three months ago] Erik lent Mira a lantern." in tale.context("mira")["text"]


def test_a_real_clock_ages_daily_and_cannot_be_moved(api):
    tale, worker = Tale(api, clock="real"), LocalWorker()
    memory = tale.remember("mira", "A thing.", timestamp=None)
    worker.tick()
    with time_machine.travel(datetime.now(UTC) + timedelta(days=4)):
        assert where(tale, memory) == "short"
        worker.tick()
    assert where(tale, memory) == "medium"
    assert api.post("/worlds/vale/clock", {"now": START}, 409)["code"] == "real_clock"


def test_an_unset_clock_ages_nothing_by_itself(tale):
    memory = tale.remember("mira", "A thing.", importance=1)
    LocalWorker().tick()
    assert where(tale, memory) == "short"


def test_processing_ages_one_character_and_leaves_the_clock(tale):
    tale.write("Erik carried the apples to the market.", "mira", "erik")
    tale.process("mira", JUST_AFTER_SHORT)
    assert [tale.held(who)[0]["tier"] for who in ("mira", "erik")] == ["medium", "short"]
    assert tale.api.get("/worlds/vale/clock")["now"] == START


def test_a_later_entry_ages_everyone_and_a_flashback_brings_nothing_back(tale):
    tale.write("Hello.", "erik")
    tale.write("Hi.", "mira", timestamp=A_YEAR_ON)
    tale.write("Erik carried the apples to the market.", "erik", timestamp="1204-04-01")
    assert [(m["content"][:4], m["tier"]) for m in tale.held("erik")] == [("Erik", "medium")]
    assert tale.api.get("/worlds/vale/clock")["now"] == A_YEAR_ON


def test_a_preview_reports_what_processing_then_does(tale):
    memory = tale.remember("mira", "A thing.", importance=8)
    preview = tale.process("mira", A_YEAR_ON, preview=True)
    assert (where(tale, memory), tale.api.get("/notifications")["results"]) == ("short", [])
    assert [(c["kind"], c["timestamp"]) for c in preview["changes"]] == [
        ("compressed", SHORT_ENDS),
        ("engraved", MEDIUM_ENDS),
    ]
    assert tale.process("mira", A_YEAR_ON)["changes"] == preview["changes"]


def test_the_cache_holds_until_a_write_and_force_skips_only_the_cache(tale):
    memory = tale.remember("mira", "A thing.")
    runs = [tale.process("mira", SHORT_ENDS, force=force) for force in (False, False, True)]
    assert [run["cached"] for run in runs] == [False, True, False]
    assert where(tale, memory) == "short"
    tale.remember("mira", "An older thing.", timestamp="1203-05-01")
    assert tale.process("mira", SHORT_ENDS)["counts"]["compressed"] == 1


def test_important_transitions_notify_those_who_write(tale, member, stranger):
    editor, viewer = member("editor"), member("viewer")
    for importance in (8, 6, 2):
        tale.remember("mira", "A thing.", importance=importance)
    tale.remember("erik", "A trifle.", importance=2)
    tale.move_clock(A_YEAR_ON)
    news = "Mira (Vale): 1 memory became long-term. 1 important memory was forgotten."
    for api, expected in [(tale.api, [news]), (editor, [news]), (viewer, []), (stranger.api, [])]:
        assert [found["text"] for found in api.get("/notifications")["results"]] == expected
    editor.post("/notifications/read", status=204)
    assert [api.get("/notifications")["results"][0]["is_read"] for api in (editor, tale.api)] == [
        True,
        False,
    ]


def test_aging_more_memories_takes_no_more_reading(api):
    def reads(memories):
        tale = Tale(api, f"vale-{memories}")
        for n in range(memories):
            tale.remember("mira", f"Thing {n}.", involved=["erik"])
        with CaptureQueriesContext(connection) as captured:
            assert len(tale.process("mira", JUST_AFTER_SHORT)["medium_term"]) == memories
        return sum(query["sql"].startswith("SELECT") for query in captured)

    assert reads(2) >= reads(12)
