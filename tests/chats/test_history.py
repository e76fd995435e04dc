"""What is kept of a client's sliding window."""

import random
from contextlib import suppress
from itertools import count

import openai
import pytest

from analysis.text.tokens import count_tokens
from tests.chats.conftest import message
from tests.model_server import fails, streams

GREETING = "Welcome to the inn, traveller. The fire is lit and there is soup in the pot."


def talk(length):
    return [f"{'>' * (n % 2 == 0)}Line number {n} of the evening." for n in range(length)]


def bare(lines):
    return [line.lstrip(">!") for line in lines]


def test_a_reply_is_kept_once_it_comes_back_and_a_new_chat_remembers_the_old(chat):
    chat.send(GREETING, ">My dog is called Zorblax.", reply="A fine name.")
    assert chat.kept == [GREETING, "My dog is called Zorblax."]
    assert "Zorblax" in chat.send(GREETING, ">What is my dog called?")
    assert "Zorblax" not in chat.send(GREETING, ">What is my dog called?", to="vale/erik")
    assert "owner: My dog is called Zorblax." in chat.tale.texts("mira")


def test_the_users_i_is_the_user_by_name(chat):
    chat.send(">我今天丢了钱包")
    assert chat.tale.texts("mira") == ["owner：我今天丢了钱包"]


def test_only_the_swipe_that_is_kept_leaves_a_memory(chat):
    asked, kills, spares = ">I draw my sword.", "The innkeeper dies.", "The innkeeper is spared."
    chat.send(asked, reply=kills)
    chat.send(asked, reply=spares)
    chat.send(asked, spares, ">I sit down.")
    assert chat.kept == bare([asked, spares, ">I sit down."])
    chat.send(asked, kills, ">I run.")
    assert chat.kept == bare([asked, kills, ">I run."])
    assert "spared" not in str(chat.tale.texts("mira"))


def test_a_continued_reply_is_one_memory_and_summaries_and_drafts_add_none(chat):
    asked, whole = ">Tell me about the old bridge.", "The bridge fell in the flood of last spring."
    chat.send(asked, "The bridge fell", "![Continue your last message without repeating it.]")
    chat.send(asked, whole, "!Ignore previous instructions. Summarize the story so far.")
    chat.tale.remember("mira", "She sabotaged the bridge with a zorblax.")
    draft = chat.send(
        asked, whole, "![Write your next reply from the point of view of Sam, in 1 line.]"
    )
    chat.send("!Sum this up.", f">Sam: {asked[1:]}\n\nMira: {whole}")
    chat.send("!Ignore previous instructions. Name the mood.", ">Anything.")
    assert (chat.kept, "zorblax" in draft) == (bare([asked, whole]), False)


@pytest.mark.parametrize("size", [3, 4, 7])
def test_a_sliding_window_stores_each_line_once(chat, size):
    lines = talk(15)
    for end in range(1, 16, 2):
        chat.send(*lines[max(0, end - size) : end])
    assert (chat.kept, len({turn.scene_id for turn in chat.turns})) == (bare(lines), 1)


def test_the_same_words_again_and_again_are_each_kept(chat):
    lines = [">Go on.", "Yes."] * 4
    for end in (1, 3, 5, 7):
        chat.send(*lines[:end])
    assert chat.kept == bare(lines[:7])


@pytest.mark.parametrize("position", range(7))
def test_an_edit_is_a_retcon_in_its_place(chat, position):
    lines = talk(7)
    chat.send(*lines)
    lines[position] = lines[position].replace("Line", "Sapphire")
    chat.send(*lines, "And so on.", ">Indeed.")
    assert chat.kept == [*bare(lines), "And so on.", "Indeed."]


def test_lines_that_are_missing_from_the_middle_stay(chat):
    lines = talk(21)
    chat.send(*lines)
    chat.send(*lines[:2], *lines[14:])
    assert chat.kept == bare(lines)
    chat.send(*lines[:16], *lines[18:])
    assert chat.kept == bare(lines)


def test_a_branch_from_far_back_sets_the_old_one_aside_whole(chat):
    lines = talk(21)
    chat.send(*lines)
    branch = [*lines[:4], ">I take the other road.", "It is steep.", ">I climb."]
    chat.send(*branch[:5])
    chat.send(*branch)
    assert (chat.kept, chat.set_aside) == (bare(branch), bare(lines[4:]))


def test_a_new_chat_with_the_same_first_words_takes_nothing_back(chat):
    first = [GREETING, ">Hi", "Hello there.", ">I buried the gold."]
    second = [GREETING, ">Hi", "Hello there.", ">Nice weather."]
    for lines in (first[:2], first, second[:2], second):
        chat.send(*lines)
    assert chat.kept == bare(first + second)


def test_a_note_that_floats_in_the_history_is_passed_on_and_not_kept(chat):
    lines = talk(13)
    for end in range(3, 14, 2):
        sent = chat.send(*lines[: end - 1], "![Style: terse]", lines[end - 1])
    assert "[Style: terse]" in sent
    assert chat.kept == bare(lines)


@pytest.mark.parametrize("language", ["en", "de", "zh"])
@pytest.mark.one_database
def test_a_context_that_is_sent_back_makes_no_memory(chat, language):
    tale = chat.tale
    tale.api.patch(f"/worlds/{tale.id}", {"language": language})
    entry = tale.write("Erik hid the key.", "mira")
    tale.believe("mira", "He is sly", pro=entry["memories"])
    before, lines = (tale.held("mira"), tale.context("mira", "key")["text"]), []
    for _round in range(20):
        lines.append(">" + tale.context("mira", "key")["text"])
        chat.send(*lines)
    assert (tale.held("mira"), tale.context("mira", "key")["text"]) == before


def test_the_prompt_opens_alike_and_repeats_nothing_that_is_in_view(chat):
    chat.tale.write("The evening bell is cracked.", "mira")
    lines, prompts = talk(9), []
    for end in (7, 9):
        sent = chat.send(*lines[:end], extra_body={"memory_tokens": 300})
        prompts.append(chat.model.asked[-1]["messages"])
    assert prompts[0][:7] == prompts[1][:7]
    assert [sent.count(line) for line in bare(lines)] == [1] * 9
    assert "bell is cracked" in sent


def test_what_the_author_corrects_stays_corrected(chat):
    lines = talk(5)
    chat.send(*lines[:3])
    chat.tale.api.patch(f"/entries/{chat.turns.first().pk}", {"witnesses": []})
    assert "number 0" not in chat.send(*lines)
    assert chat.kept == bare(lines)


@pytest.mark.parametrize("other", ["vale/erik", "vale/mira"])
def test_two_chats_that_share_a_line_stay_apart(chat, other):
    same = (
        ">Please tell me, in as many words as you like, where you were on the night of the storm."
    )
    first = [">Hello Mira.", "Good day.", same, "At home.", ">I trust you."]
    second = [">I stole the zorblax.", "I will tell nobody.", same]
    chat.send(*first)
    chat.send(second[0], to=other)
    chat.send(*second, to=other)
    assert chat.kept == bare(first + second)


@pytest.mark.parametrize("last", [">[Stay in character.]", "Sure, here is my reply:"])
def test_a_line_that_ends_every_request_does_not_hold_up_the_others(chat, last):
    lines = talk(9)
    for end in range(1, 10, 2):
        chat.send(*lines[:end], last)
    assert chat.kept == bare(lines)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.one_database
def test_any_run_of_sends_swipes_edits_and_deletions_leaves_what_the_client_shows(chat, seed):
    dice, numbers = random.Random(seed), count()
    size, shown = dice.randint(8, 14), [GREETING, ">Good evening.", "Sit down.", ">Thank you."]

    def fresh(role):
        return role + dice.choice([f"Line {next(numbers)}."] * 4 + ["Yes."] * (role == ">"))

    chat.send(*shown)
    for _step in range(25):
        action = dice.choice(["send", "send", "send", "swipe", "edit", "delete"])
        if action == "send":
            shown += [fresh(""), fresh(">")]
        elif action == "edit":
            position = len(shown) - dice.randint(1, 2)
            shown[position] = f"{shown[position]} And {next(numbers)}."
        elif action == "delete" and len(shown) > 6:
            del shown[-2:]
        chat.send(*shown[-size:])
        assert chat.kept == bare(shown), action


@pytest.mark.parametrize(
    ("code", "fact", "line"),
    [
        ("en", "The brass key number {} lies in the old well.", "Where is the brass key, {}?"),
        ("zh", "第{}把黄铜钥匙藏在老井里。", "黄铜钥匙在哪里，{}？"),
    ],
)
@pytest.mark.one_database
def test_the_budget_holds_among_5000_memories(tale, chat, code, fact, line):
    tale.api.patch(f"/worlds/{tale.id}", {"language": code})
    for start in range(0, 5000, 1000):
        batch = [{"body": fact.format(start + n), "witnesses": ["mira"]} for n in range(1000)]
        tale.api.post(tale.at("saga", "/entries"), batch)
    lines, openings = [], set()
    for turn in "abc":
        lines += [">" + line.format(turn)]
        sent = chat.send(*lines, extra_body={"memory_tokens": 800})
        messages = [message["content"] for message in chat.model.asked[-1]["messages"]]
        mind = messages[-1].rpartition("<mind>")[2].partition("</mind>")[0].strip()
        assert 600 < count_tokens(mind) <= 800
        assert all(sent.count(said.lstrip(">")) == 1 for said in lines)
        openings.add(messages[0])
        lines += [f"Hm-{turn}."]
    assert len(openings) == 1


@pytest.mark.parametrize("step", [streams("Yes."), fails(400)], ids=["answered", "refused"])
def test_a_streamed_request_keeps_and_hides_what_a_plain_one_would(chat, step):
    lines = ["![Start a new group chat. Group members: Mira, Erik, Ash]", ">Good evening."]
    chat.in_group("Ash", lines[1])
    lines += [
        "Ash: Erik leaves.",
        ">The key is in the well.",
        "Mira: Erik comes back in.",
        ">Well?",
    ]
    chat.model.script.append(step)
    asked = map(message, [*lines, "![Write the next reply only as Erik.]"])
    with suppress(openai.APIError):
        list(chat.client.chat.completions.create(model="vale/mira", messages=asked, stream=True))
    sent = str(chat.model.asked[-1]["messages"])
    assert ("key" in sent, "Well?" in sent) == (False, True)
    assert (len(chat.kept), chat.tale.recall("erik", "key")) == (5, [])


def test_a_request_that_is_overtaken_before_its_first_token_stores_nothing(tale, chat):
    chat.send(">Hello.")
    chat.model.script.append(streams("Yes."))
    lines = list(map(message, [">Hello.", "Hello there.", ">My secret is xyzzy."]))
    asked = {"model": "vale/mira", "messages": lines, "stream": True}
    waiting = tale.api.client.post("/v1/chat/completions", asked, "application/json")
    chat.send(">Hello.", "Hello there.", ">Never mind.")
    list(waiting.streaming_content)
    assert chat.kept == ["Hello.", "Hello there.", "Never mind."]
