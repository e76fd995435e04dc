import pytest

from tests.tale import Tale


@pytest.fixture
def guild(tale):
    tale.add("faction", "Guild")
    tale.api.put(tale.at("guild", "/members"), {"members": ["mira", "erik"]})
    return tale


def test_a_guild_of_forty_is_told_a_password_once(api):
    tale = Tale(api, cast=["Guard", *(f"Thief {number}" for number in range(40))])
    tale.add("faction", "Guild")
    thieves = [f"thief-{number}" for number in range(40)]
    api.put(tale.at("guild", "/members"), {"members": thieves})
    entry = tale.write("The password is heron.", "guild")
    assert (len(entry["witnesses"]), len({m["id"] for m in entry["memories"]})) == (40, 1)
    assert all(tale.recall(thief, "password") for thief in thieves)
    assert tale.recall("guard", "password") == []


def test_a_new_member_learns_the_standing_knowledge_and_none_of_the_past(guild):
    guild.write("The guild met about the heron.", "guild")
    guild.api.post(guild.at("guild", "/knowledge"), {"content": "The password is heron."})
    old = guild.api.post(guild.at("guild", "/knowledge"), {"content": "The old sign was a heron."})
    guild.api.delete(guild.at("guild", f"/knowledge/{old['id']}"))
    guild.write("Years passed.", "ash", timestamp="1210-01-01")
    assert guild.recall("ash", "heron") == []

    guild.api.put(guild.at("guild", "/members/ash"), None, 204)
    guild.api.delete(guild.at("guild", "/members/erik"))
    guild.api.post(guild.at("guild", "/knowledge"), {"content": "The new den is the crypt."})
    assert guild.recall("ash", "heron") == ["The password is heron."]
    assert guild.recall("ash", "heron", as_of_turn=1) == guild.recall("erik", "crypt") == []
    assert sorted(guild.recall("erik", "heron")) == [
        "The old sign was a heron.",
        "The password is heron.",
    ]
    assert "[known within Guild] The password" in guild.context("ash", "password")["text"]
    assert "crypt" not in guild.context("ash", "soup")["text"]
    assert guild.api.get(guild.at("guild", "/members", "as_of_turn=1"))["members"] == [
        "@erik",
        "@mira",
    ]


def test_common_knowledge_reaches_every_character_and_each_new_one(guild):
    known = guild.api.post(guild.of_world("/knowledge"), {"content": "The king is dead."})
    guild.api.post(guild.at("guild", "/knowledge"), {"content": "The king was our patron."})
    guild.add("character", "Newcomer")
    assert guild.recall("newcomer", "king") == guild.recall("ash", "king") == ["The king is dead."]
    guild.api.patch(f"/memory-atoms/{known['id']}", {"summary": "The king is ill."})
    for who in ("mira", "erik", "ash", "newcomer"):
        guild.api.delete(guild.at(who))
    guild.add("character", "Heir")
    assert guild.recall("heir", "king") == ["The king is ill."]


@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_narrator_knows_everything_and_witnesses_nothing(guild, from_the_start):
    guild.add("character", "Fate", is_narrator=from_the_start)
    entry = guild.write("Hello heron.", "mira")
    guild.write("A heron flew, and nobody saw it.", witnesses=[])
    guild.remember("erik", "He shot a heron.")
    guild.api.post(guild.at("guild", "/knowledge"), {"content": "The password is heron."})
    guild.write("Fate smiled on the heron.", "fate", timestamp="1205-01-01")
    guild.api.patch(guild.at("fate"), {"is_narrator": True})
    guild.api.patch(f"/entries/{entry['id']}", {"witnesses": ["erik"]})
    assert len(guild.recall("fate", "heron")) == 5
    assert guild.recall("fate", "heron", as_of_turn=1) == ["Hello heron."]
    assert guild.entries()[0]["witnesses"] == ["@erik"]

    guild.api.patch(guild.at("fate"), {"is_narrator": False})
    assert guild.recall("fate", "heron") == ["Fate smiled on the heron."]
