"""Nothing is destroyed on a guess about a client's history, and nothing removed comes back."""

import random
from itertools import count

import pytest

from core import jobs
from tests.conftest import logged_in
from tests.gateway.test_history import GREETING, bare, talk
from worldream.operations import invariants

OPENING = [">Good evening.", "Come in.", ">I need a horse.", "There are two roads."]
NORTH = [*OPENING, ">I ride north to the zorblax.", "It snows.", ">I make camp."]
SOUTH = [*OPENING, ">I ride south to the quokka.", "It rains.", ">I make camp."]
SECRET = ">My password is xyzzy."


def memory_of(chat, words):
    return next(memory for memory in chat.tale.held("mira") if words in memory["content"])


@pytest.mark.parametrize("last", [2, 3, 7])
def test_lines_that_a_client_trims_from_the_middle_stay_remembered(chat, last):
    lines = talk(27)
    for end in range(1, 28, 2):
        chat.send(*lines[: min(2, end)], *lines[max(2, end - last) : end])
    assert (chat.kept, chat.set_aside) == (bare(lines), [])
    assert len(chat.tale.held("mira")) == 27


def test_a_summary_in_place_of_trimmed_lines_replaces_none_of_them(chat):
    lines = talk(13)
    chat.send(*lines[:11])
    chat.send(*lines[:2], ">So far, they have talked.", *lines[10:])
    assert (chat.kept, chat.set_aside) == (bare(lines), [])


def test_a_branch_is_set_aside_and_comes_back_with_all_that_the_author_added(chat):
    tale = chat.tale
    chat.send(*NORTH)
    memory = memory_of(chat, "zorblax")
    tale.revise("mira", memory, add_details="He looked afraid.", pinned=True)
    claim = tale.believe("mira", "He is bold", pro=[memory])
    before = tale.held("mira")

    assert "zorblax" not in chat.send(*SOUTH)
    assert (chat.kept, chat.set_aside) == (bare(SOUTH), bare(NORTH[4:]))
    assert tale.recall("mira", "zorblax afraid") == tale.archive("mira") == []
    assert "zorblax" not in str(tale.held("mira", "as_of_turn=6"))
    assert tale.claim(claim)["unsupported"]
    assert list(invariants.breaches()) == []

    assert "quokka" not in chat.send(*NORTH)
    assert (chat.kept, chat.set_aside) == (bare(NORTH), bare(SOUTH[4:]))
    assert tale.held("mira") == before
    assert "afraid" in tale.recall("mira", "zorblax")[0]
    assert tale.claim(claim)["supporting_memory_ids"] == [memory["id"]]
    assert list(invariants.breaches()) == []


def test_a_branch_comes_back_whole_when_only_its_end_is_shown(chat):
    north = [*NORTH, *talk(10)[1:]]
    chat.send(*north)
    chat.send(*SOUTH)
    chat.send(*north[-4:], ">On we go.")
    assert chat.kept == [*bare(north), "On we go."]


def test_the_author_sees_what_is_set_aside_and_a_player_does_not(chat, member, pages):
    tale = chat.tale
    player = member("viewer")
    tale.api.put(f"/worlds/{tale.id}/members/viewer", {"role": "player", "character": "mira"})
    chat.send(*NORTH)
    chat.send(*SOUTH)
    story, listing = tale.url("story", "chats-with-owner"), tale.at("chats-with-owner", "/entries")
    assert "zorblax" in pages.get(story).text
    assert "zorblax" in str(tale.api.get(f"{listing}&set_aside=true"))
    assert "zorblax" not in str(tale.api.get(listing))
    assert "quokka" in (seen := logged_in(player.user).get(story).text)
    assert "zorblax" not in seen + str(player.get(f"{listing}&set_aside=true"))


def test_what_is_set_aside_feeds_no_relationship_or_retelling(chat):
    tale = chat.tale
    chat.send(*OPENING, ">I trust you completely, my dear friend.")
    tale.tell("mira", memory_of(chat, "trust"), "erik")
    warm = tale.api.get(tale.at("mira", "/relationships/owner"))["vector"]
    chat.send(*OPENING, ">Which one is shorter?")
    assert tale.api.get(tale.at("mira", "/relationships/owner"))["vector"] != warm
    assert tale.texts("erik") == []
    chat.send(*OPENING, ">I trust you completely, my dear friend.")
    assert tale.api.get(tale.at("mira", "/relationships/owner"))["vector"] == warm
    assert len(tale.texts("erik")) == 1


def test_an_edit_keeps_the_old_wording_for_the_author(chat, pages):
    chat.send(*NORTH)
    chat.send(*(line.replace("zorblax", "pass") for line in NORTH))
    assert chat.tale.recall("mira", "zorblax") == []
    assert "zorblax" in pages.get(chat.tale.url("story", "chats-with-owner")).text


def test_another_first_line_is_a_new_chat_although_a_few_lines_are_the_same(chat):
    first, second = [SECRET, "Noted.", ">Goodbye."], [">I like figs.", "Noted.", ">Goodbye."]
    chat.send(*first)
    chat.send(*second)
    assert chat.kept == bare(first + second)


def test_a_common_line_does_not_hide_a_branch(chat):
    chat.send(*OPENING, ">North.", "It snows.", ">Hm.", "Wolves howl.", ">Go on.")
    chat.send(*OPENING, ">North.", "The sun shines.", ">Go on.")
    assert chat.kept == bare([*OPENING, ">North.", "The sun shines.", ">Go on."])


def erase(chat, turn, query=""):
    chat.tale.api.delete(f"/memory-atoms/{turn.events.get().atoms.get().pk}{query}")


def rewind(chat, turn):
    chat.tale.api.post(chat.tale.of_world("/rewind"), {"to_turn": turn.sequence - 1}, 200)


REMOVALS = {
    "erased": erase,
    "erased with its entry": lambda chat, turn: erase(chat, turn, "?with_entry=true"),
    "deleted": lambda chat, turn: chat.tale.api.delete(f"/entries/{turn.pk}"),
    "rewound": rewind,
    "its story deleted": lambda chat, turn: chat.tale.api.delete(chat.tale.at(turn.story.slug)),
}


@pytest.mark.parametrize("how", REMOVALS)
@pytest.mark.parametrize("before", [[], OPENING], ids=["only line", "last line"])
def test_what_the_author_removed_stays_gone_also_from_the_prompt(chat, how, before):
    lines = [*before, SECRET]
    chat.send(*lines)
    REMOVALS[how](chat, chat.turns.last())
    later = [*lines, "Understood.", ">What is my password?"]
    draft = "![Write your next reply from the point of view of Sam.]"
    sent = [chat.send(*lines), chat.send(*later), chat.send(*later, draft)]
    assert "xyzzy" not in str([sent, chat.tale.held("mira")])
    assert "What is my password?" in sent[1]
    assert chat.kept[-2:] == ["Understood.", "What is my password?"]


def test_a_removed_line_stays_gone_when_the_lines_around_it_are_heard_anew(chat):
    lines = [">Good evening, all.", "Mira: Sit down.", ">Erik yawns.", "Ash: So.", SECRET]
    chat.in_group("Ash", *lines)
    erase(chat, chat.turns.last(), "?with_entry=true")
    lines[2] = ">Erik leaves."
    assert "xyzzy" not in chat.in_group("Ash", *lines, "Ash: Hm.", ">Well?") + str(chat.kept)


def test_erasing_a_line_erases_its_twin_that_was_set_aside(chat):
    chat.send(*NORTH)
    chat.send(*SOUTH)
    erase(chat, chat.turns.last(), "?with_entry=true")
    assert "make camp" not in chat.send(*NORTH) + str(chat.kept + chat.set_aside)


def test_the_same_words_can_be_said_again_after_they_were_removed(chat):
    chat.send(*OPENING, ">Go on.")
    REMOVALS["deleted"](chat, chat.turns.last())
    assert chat.send(*OPENING, ">Go on.", "Yes.", ">Go on.").count("Go on.") == 1
    assert chat.kept == bare([*OPENING, "Yes.", ">Go on."])


def test_a_game_that_loads_a_save_can_make_the_same_choice_again(chat):
    chat.send(*NORTH)
    rewind(chat, chat.turns.get(body__contains="zorblax"))
    assert "zorblax" in chat.send(*NORTH[:5])
    chat.send(*NORTH)
    assert chat.kept == bare(NORTH)


def test_a_fork_knows_its_chats_up_to_its_turn_and_what_was_erased(chat):
    lines = [*NORTH, "Yes?", SECRET, "Understood.", ">Good night."]
    chat.send(*lines)
    erase(chat, chat.turns.get(body__contains="xyzzy"), "?with_entry=true")
    fork = chat.tale.fork(at_turn=3)
    assert "xyzzy" not in chat.send(*lines, to="vale~fork/mira")
    assert fork.texts("mira") == chat.tale.texts("mira")


@pytest.mark.parametrize("door", ["page", "api"])
def test_after_starting_afresh_the_assistant_remembers_no_chat(chat, pages, door):
    lines = [SECRET, "Understood.", ">Thank you."]
    chat.send(*lines, to="assistant")
    if door == "page":
        pages.post("/companions/assistant/delete/")
    else:
        chat.tale.api.delete("/relations/assistant")
    jobs.run_queued()
    assert "xyzzy" not in chat.send(">What is my password?", to="assistant")
    assert "xyzzy" not in chat.send(*lines, "Welcome.", ">My password?", to="assistant")


@pytest.mark.parametrize("is_ticked", [True, False])
def test_starting_afresh_with_a_character_asks_about_the_chats_of_the_two(chat, pages, is_ticked):
    chat.send(SECRET)
    chat.in_group("Mira", ">Good evening, all.")
    address = chat.tale.url("companion-character", "mira") + "delete/"
    pages.post(address, {"with_chats": "on"} if is_ticked else {})
    assert chat.kept == bare([SECRET] * (not is_ticked) + [">Good evening, all."])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.one_database
def test_any_walk_through_a_tree_of_branches_leaves_the_one_shown_and_loses_none(chat, seed):
    dice, numbers = random.Random(seed), count()
    branches = [[GREETING, *OPENING[:3]]]
    chat.send(*branches[0])
    for _step in range(25):
        shown = dice.choice(branches)
        cut = dice.choice([len(shown), dice.randrange(4, len(shown) + 1, 2)])
        branches.append([*shown[:cut], f"Reply {next(numbers)}.", f">Line {next(numbers)}."])
        chat.send(*branches[-1][-dice.choice([6, 100]) :])
        assert chat.kept == bare(branches[-1])
    assert sorted(chat.kept + chat.set_aside) == sorted(bare({n for b in branches for n in b}))
