"""Nothing is destroyed on a guess about a client's history, and nothing removed comes back."""

import random
from itertools import count

import openai
import pytest

from core import jobs
from tests.chats.test_history import GREETING, bare, talk
from tests.conftest import logged_in
from tests.forms import open_form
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


def test_what_is_set_aside_feeds_no_relationship_or_retelling(all_models, chat):
    def vector():
        jobs.run_queued(slow=True)
        return tale.api.get(tale.at("mira", "/relationships/owner"))["vector"]

    tale = chat.tale
    tale.api.patch(f"/worlds/{tale.id}", {"model_reads": False})
    chat.send(*OPENING, ">I trust you completely, my dear friend.")
    tale.tell("mira", memory_of(chat, "trust"), "erik")
    warm = vector()
    chat.send(*OPENING, ">Which one is shorter?")
    assert vector() != warm
    assert tale.texts("erik") == []
    chat.send(*OPENING, ">I trust you completely, my dear friend.")
    assert vector() == warm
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
    can_swipe = before and how != "its story deleted"  # or nothing is left to answer
    sent = [chat.send(*lines)] if can_swipe else []
    sent += [chat.send(*later), chat.send(*later, draft)]
    assert "xyzzy" not in str([sent, chat.tale.held("mira")])
    assert "What is my password?" in sent[-2]
    assert chat.kept[-2:] == ["Understood.", "What is my password?"]


def test_a_removed_line_stays_gone_when_the_lines_around_it_are_heard_anew(chat):
    lines = [">Good evening, all.", "Mira: Sit down.", ">Erik yawns.", "Ash: So.", SECRET]
    chat.in_group("Ash", *lines)
    erase(chat, chat.turns.last(), "?with_entry=true")
    lines[2] = ">Erik leaves."
    assert "xyzzy" not in chat.in_group("Ash", *lines, "Ash: Hm.", ">Well?") + str(chat.kept)


@pytest.mark.parametrize("how", ["erased with its entry", "deleted"])
@pytest.mark.parametrize(
    "window",
    [
        [*OPENING[:2], ">I need a mule.", "There is one road.", SECRET],
        [*OPENING, "And a third.", SECRET],
        [*OPENING, SECRET],
    ],
    ids=["after two edits", "after a new line", "cut back"],
)
def test_a_removed_line_stays_gone_wherever_the_client_puts_it(chat, how, window):
    chat.send(*OPENING, SECRET, "Noted.", ">Thank you.")
    for turn in chat.turns.filter(sequence__gt=len(OPENING)):
        REMOVALS[how](chat, turn)
    assert "xyzzy" not in chat.send(*window) + chat.send(*window) + str(chat.kept)


def test_an_erased_first_line_is_refused_and_a_deleted_one_opens_a_new_chat(chat):
    for line, how in [(SECRET, "erased with its entry"), (">Hello.", "deleted")]:
        chat.send(line)
        REMOVALS[how](chat, chat.turns.last())
    with pytest.raises(openai.BadRequestError, match="was removed in Worldream"):
        chat.send(SECRET)
    assert ("Hello." in chat.send(">Hello."), chat.kept) == (True, ["Hello."])


def test_an_edited_exit_changes_that_witness_alone(chat):
    lines = [">Good evening, all.", "Ash: Sit down.", ">Ash yawns.", "Mira: So.", SECRET]
    lines += ["Mira: Noted.", ">Ash returns. Welcome back."]
    chat.in_group("Mira", *lines)
    secret = chat.turns.get(body__contains="xyzzy")
    chat.tale.api.patch(f"/entries/{secret.pk}", {"witnesses": ["mira", "ash"]})
    for edit, does_ash_know in [(">Ash leaves. It is late.", False), (">Ash stays.", True)]:
        lines[2] = edit
        assert "xyzzy" not in chat.in_group("Erik", *lines) + str(chat.tale.held("erik"))
        assert ("xyzzy" in chat.in_group("Ash", *lines)) is does_ash_know
        assert "Welcome back" in str(chat.tale.held("ash"))
    assert chat.turns.get(body__contains="xyzzy") == secret


def test_two_characters_chats_that_begin_alike_stay_apart(chat):
    opening = [">Hi", "Hello!", ">How are you?"]
    for model in ("vale/mira", "vale/erik"):
        chat.send(opening[0], to=model)
        chat.send(*opening, to=model)
    chat.send(*opening, "Fine.", SECRET, to="vale/erik")
    assert (len(chat.tale.held("mira")), len(chat.tale.held("erik"))) == (3, 5)


def test_a_refrain_in_a_trimmed_history_replaces_no_reply(chat):
    lines = [
        ">Begin.",
        "Once.",
        *(t for n in range(5) for t in (">Go on.", f"Part {n}.")),
        ">Go on.",
    ]
    for end in range(1, 14, 2):
        chat.send(*lines[: min(2, end)], *lines[max(2, end - 3) : end])
    assert chat.kept == bare(lines)


@pytest.mark.parametrize("depth", [1, 2])
def test_a_note_in_the_users_role_that_moves_along_is_not_kept(chat, depth):
    lines = talk(13)
    for end in range(3, 14, 2):
        chat.send(*lines[: end - depth], ">[Style: terse]", *lines[end - depth : end])
    assert (chat.kept, chat.set_aside) == (bare(lines), [])


def test_what_replaces_a_deleted_line_in_the_client_reaches_the_model(chat):
    lines = talk(5)
    chat.send(*lines)
    REMOVALS["deleted"](chat, chat.turns.get(sequence=4))
    assert "Quite other" in chat.send(*lines[:3], "Quite other words.", lines[4], "So.", ">Yes.")


def test_a_summary_overwrites_no_narration_that_was_trimmed(chat):
    lines = [*talk(3), "!The bridge burns down.", *talk(9)[3:]]
    chat.send(*lines)
    chat.send(*lines[:2], "!So far, they have talked.", *lines[-3:])
    assert chat.kept == bare(lines)


@pytest.mark.parametrize("is_fork", [False, True])
def test_going_back_before_a_branch_brings_the_one_before_it_back(chat, is_fork):
    chat.send(*NORTH)
    before, tale = chat.tale.texts("mira"), chat.tale
    chat.send(*SOUTH)
    if is_fork:
        tale = tale.fork(at_turn=len(NORTH))
    else:
        rewind(chat, chat.turns.get(body__contains="quokka"))
    assert tale.texts("mira") == before
    chat.send(*NORTH, "Sleep well.", ">Good night.", to=f"vale~{tale.run}/mira")
    assert len(tale.held("mira")) == len(NORTH) + 2


def test_a_line_that_is_set_aside_changes_no_mind_and_is_no_version_of_a_reply(chat, pages):
    for branch in (NORTH, SOUTH, NORTH):
        chat.send(*branch)
    asked = {"observer": "mira", "subject": "erik", "category": "other", "statement": "He rides"}
    south = chat.all_turns.get(body__contains="quokka")
    assert chat.tale.propose({"id": south.pk}, asked)[0]["code"] == "set_aside"
    assert "Earlier version" not in pages.get(chat.tale.url("chat", "mira", south.scene_id)).text


def test_a_line_that_moves_keeps_what_the_author_added(chat):
    chat.in_group("Mira", ">Hello, all.", "Mira: Hello.", SECRET)
    memory = memory_of(chat, "xyzzy")
    chat.tale.revise("mira", memory, add_details="He whispered it.")
    chat.in_group("Mira", ">Hello, all.", "Mira: Hello.", "Erik: Hello.", SECRET)
    assert chat.set_aside == bare([SECRET])
    assert "whispered" in chat.tale.node("mira").remembrances.get(atom=memory["id"]).details


def test_an_earlier_wording_goes_when_a_fork_erases_it_or_the_author_deletes_it(chat, pages):
    chat.send(*NORTH)
    fork = chat.tale.fork()
    for word in ("pass", "coast"):
        chat.send(*(line.replace("zorblax", word) for line in NORTH))
    chat.tale.api.delete(f"/memory-atoms/{fork.results('mira', 'zorblax')[0]['id']}")
    turn = chat.turns.get(body__contains="coast")
    assert turn.earlier_wordings == ["I ride north to the pass."]
    pages.post(chat.tale.url("entry", turn.pk), {"drop_wordings": ""})
    assert chat.turns.get(pk=turn.pk).earlier_wordings == []


def test_starting_afresh_is_asked_again_after_a_new_chat(chat, pages):
    form = open_form(pages, "/companions/assistant/delete/", "Cancel")
    chat.send(SECRET, to="assistant")
    assert form.send().status_code == 400
    assert "xyzzy" in chat.send(">What is my password?", to="assistant")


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
