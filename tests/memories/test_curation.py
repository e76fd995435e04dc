import pytest
from django.db import IntegrityError, connection, transaction

from analysis.meaning.rating import Rating
from memories.models import Remembrance
from tests.memories.test_aging import A_YEAR_ON, LONG_TEXT
from tests.tale import START


def test_defaults_of_a_memory_added_by_hand(tale):
    memory = tale.remember("mira", "Erik owns a horse.")
    assert (memory["tier"], memory["importance"], memory["emotional_weight"]) == ("short", 5, 5)
    assert memory["involved"] == ["@erik"]
    assert tale.remember("mira", "A thing.", importance=9)["emotional_weight"] == 9
    assert tale.tiers("mira")["stats"] == {
        "total_memories": 2,
        "memory_quality": "average",
        "oldest_memory": START,
        "at_hand": {"short": 2, "medium": 0, "long": 0},
        "archived": 0,
        "forgotten": 0,
    }
    assert tale.texts("erik") == []


def test_one_tier_can_be_asked_for(tale):
    for tier in ("short", "long"):
        tale.remember("mira", tier, tier=tier)
    assert tale.texts("mira", "tier=long") == ["long"]


def test_a_move_is_the_same_transformation_as_aging(tale):
    moved, aged = (tale.remember(who, LONG_TEXT, importance=8) for who in ("mira", "erik"))
    by_hand = tale.revise("mira", moved, move_to="long")
    tale.process("erik", A_YEAR_ON)
    assert by_hand | {"id": aged["id"], "origin_id": aged["id"]} == tale.memory("erik", aged)


def test_a_move_goes_forward_only_and_a_refusal_changes_nothing(tale):
    memory = tale.remember("mira", "A thing.", tier="medium")
    assert "move_to" in tale.revise("mira", memory, 400, move_to="medium", importance=9)["fields"]
    assert "move_to" in tale.revise("mira", memory, 400, move_to="short")["fields"]
    assert tale.memory("mira", memory) == memory


def test_details_are_appended_and_can_be_recalled(tale):
    memory = tale.remember("mira", "The crate was locked.")
    tale.revise("mira", memory, add_details="It smelled of tar.")
    revised = tale.revise("mira", memory, add_details="It was blue.")
    assert revised["content"] == "The crate was locked."
    assert tale.recall("mira", "tar") == [revised["original_details"]]
    assert revised["original_details"] == "The crate was locked.\nIt smelled of tar.\nIt was blue."


def test_editing_a_shared_memory_changes_it_for_one_character(tale):
    memory = tale.write("The stone was a ruby.", "mira", "erik")["memories"][0]
    tale.revise("mira", memory, content="The stone was a sapphire.")
    assert (tale.recall("mira", "ruby"), tale.recall("erik", "sapphire")) == ([], [])
    assert tale.texts("erik") == ["The stone was a ruby."]
    assert tale.revise("mira", memory, 409, involved=["ash"])["code"] == "shared_memory"


def test_a_long_term_memory_changes_only_with_a_logged_override(rated, tale):
    rated[None] = Rating(things=["ruby"])
    memory = tale.remember("mira", "She found the ruby.", tier="long", effects="Smiles.")
    assert tale.revise("mira", memory, 409, content="x")["code"] == "immutable"
    assert tale.forget("mira", memory, 409)["code"] == "immutable"
    revised = tale.revise("mira", memory, content="She found the sapphire.", override=True)
    assert (memory["triggers"], revised["triggers"], revised["effects"]) == (
        ["ruby"],
        [],
        "Smiles.",
    )
    tale.forget("mira", memory, override=True)
    logged = [(t["kind"], t["override"], t["author"]) for t in tale.transitions("mira", memory)]
    assert logged == [("edited", True, "owner"), ("forgotten", True, "owner")]


@pytest.mark.parametrize(
    ("query", "body", "reason"),
    [
        ("", None, "manual"),
        ("reason=trauma", None, "trauma"),
        ("", {"reason": "replaced"}, "replaced"),
    ],
)
def test_forgetting_keeps_its_reason(tale, query, body, reason):
    memory = tale.remember("mira", "The heron flew.", pinned=True)
    tale.api.delete(tale.at("mira", f"/memories/{memory['id']}", query), body)
    assert [(m["state"], m["reason"]) for m in tale.archive("mira")] == [("forgotten", reason)]
    assert (tale.held("mira"), tale.recall("mira", "heron")) == ([], [])
    assert "heron" not in tale.context("mira", "heron")["text"]
    assert tale.revise("mira", memory, 409, importance=2)["code"] == "forgotten"


@pytest.mark.parametrize(("tier", "cap"), [("short", 50), ("medium", 100), ("long", 200)])
def test_beyond_its_cap_a_tier_archives_the_oldest_but_not_the_pinned(tale, tier, cap):
    pinned, oldest = (
        tale.remember("mira", f"The {bird} flew.", tier=tier) for bird in ("owl", "heron")
    )
    tale.revise("mira", pinned, pinned=True)
    tale.api.post(
        tale.at("saga", "/entries"),
        [{"body": "Hm.", "witnesses": ["mira"], "timestamp": START}] * cap,
    )
    Remembrance.objects.filter(simulation=tale.world.main).update(tier=tier)
    assert len(tale.tiers("mira")[f"{tier}_term"]) == cap + 1
    assert [(m["id"], m["state"]) for m in tale.archive("mira")] == [(oldest["id"], "archived")]
    assert tale.recall("mira", "heron") == ["The heron flew."]


def test_linked_memories_are_the_characters_own_and_never_dangle(tale):
    found = tale.remember("mira", "Erik found a brass key in the crate.")
    used = tale.remember("mira", "The brass key opened the cellar.")
    other = tale.remember("mira", "Erik sang.")
    foreign = tale.remember("erik", "The brass key opened the crate.")
    assert tale.memory("mira", found)["linked_memories"] == [used["id"]]
    assert (
        "linked_memories"
        in tale.revise("mira", found, 400, linked_memories=[foreign["id"]])["fields"]
    )
    tale.revise("mira", found, linked_memories=[other["id"]])
    assert tale.memory("mira", other)["linked_memories"] == [found["id"]]
    tale.forget("mira", found)
    assert [tale.memory("mira", m)["linked_memories"] for m in (used, other)] == [[], []]


def tables_holding(word):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if word in str(cursor.fetchall()).lower():
                yield table


@pytest.mark.parametrize(("with_entry", "remains"), [(True, []), (False, ["worlds_turn"])])
def test_erased_text_survives_nowhere_but_in_an_entry_that_was_kept(tale, with_entry, remains):
    entry = tale.write(f"They swore by the zorblatt. {LONG_TEXT}", "mira", "erik", importance=7)
    memory = entry["memories"][0]
    tale.revise("mira", memory, add_details="Zorblatt!", override=True)
    tale.move_clock(A_YEAR_ON)
    assert tale.recall("erik", "zorblatt")
    assert len(tale.api.get(f"/memory-atoms/{memory['id']}")["characters"]) == 2
    tale.api.delete(f"/memory-atoms/{memory['id']}?with_entry={with_entry}")
    assert list(tables_holding("zorblatt")) == remains
    if not with_entry:
        tale.api.patch(f"/entries/{entry['id']}", {"witnesses": ["ash"]})
        tale.api.post(tale.at("saga", "/reread"), status=204)
    assert [tale.recall(who, "zorblatt") for who in ("mira", "erik", "ash")] == [[], [], []]


@pytest.mark.parametrize(
    "broken",
    [
        {"importance": 11},
        {"confidence": 2},
        {"state": "forgotten"},
        {"state": "faded", "pinned": True},
    ],
)
def test_the_database_backs_the_invariants(tale, broken):
    tale.remember("mira", "A thing.")
    with pytest.raises(IntegrityError), transaction.atomic():
        Remembrance.objects.update(**broken)


def test_earlier_moments_show_nothing_later(tale):
    first = tale.write("Erik carried the apples to the market.", "mira")["memories"][0]
    tale.write("The twist: the apples were poisoned.", "mira", timestamp="1203-06-01")
    tale.revise("mira", first, add_details="They were wormy.")
    for moment in ({"as_of_turn": 1}, {"as_of": "1203-05-08"}):
        [then] = tale.held("mira", "=".join(map(str, *moment.items())))
        assert (then["tier"], then["original_details"]) == ("short", then["content"])
        assert tale.recall("mira", "poisoned wormy", **moment) == []
        assert "poisoned" not in tale.context("mira", "apples", **moment)["text"]


def test_own_wording_hides_whom_it_no_longer_names(tale):
    memory = tale.write("@erik murdered the king, and she screamed in terror.", "mira")["memories"][
        0
    ]
    revised = tale.revise("mira", memory, content="A masked man murdered the king.", override=True)
    assert "erik" not in str([revised, tale.context("mira", "the king")["text"]]).lower()
    assert tale.recall("mira", "Erik") == []


def test_a_new_name_reaches_what_a_memory_has_come_to_mean(tale):
    memory = tale.remember(
        "mira", "@erik murdered the king.", tier="long", triggers=["@erik", "crown"]
    )
    tale.api.patch(tale.at("erik"), {"title": "Bjorn"})
    assert "Erik" not in tale.context("mira", "the king")["text"]
    assert "Bjorn" in tale.memory("mira", memory)["effects"]


def test_every_override_is_logged(tale):
    memory = tale.remember("mira", "A thing.", tier="long")
    tale.revise("mira", memory, involved=["ash"], override=True)
    assert [step["override"] for step in tale.transitions("mira", memory)] == [True]


def test_a_change_before_the_story_began_is_not_dated_by_the_wall_clock(tale):
    memory = tale.revise("mira", tale.remember("mira", "A heron."), importance=1)
    tale.move_clock(A_YEAR_ON)
    assert [step["timestamp"][:10] for step in tale.transitions("mira", memory)] == [
        "1203-05-07",
        "1203-05-10",
    ]
