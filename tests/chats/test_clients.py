"""What real clients put around a chat. Only the story is stored, and for the right speaker."""

import json

import openai
import pytest
from django.test import Client

from tests.chats.conftest import message
from tests.conftest import logged_in, shared_file

pytestmark = pytest.mark.one_database

SOLO, GROUP = "![Start a new Chat]", "![Start a new group chat. Group members: Mira, Erik, Ash]"
CARD = (
    "!Mira is an innkeeper of forty with grey eyes. She is curt with strangers, and hates the sea."
)
NOTE = "!Mira poisoned the old baron with zorblax. She tells nobody."
RULES = ">You are an excellent novelist. Portray everyone faithfully, and never write for the user."
AGREED = "Understood. I will follow these guidelines in every response."
AFTER = ">Write the next response in third person, past tense, in at most three paragraphs."
PREFILL = "Sure! Here is my next response, staying in character:"
TALK = [
    "Welcome in.",
    ">Where is the brass key?",
    "In the cellar.",
    ">And the lamp?",
    "By the door.",
    ">Thanks.",
]


def bare(lines):
    return [line.lstrip(">!") for line in lines]


def nudge(name):
    return f"![Write the next reply only as {name}.]"


def at_depth(depth, lines, note):
    cut = max(0, len(lines) - depth)
    return [*lines[:cut], note, *lines[cut:]]


def sent_raw(chat, messages, to="vale/mira"):
    chat.client.chat.completions.create(model=to, messages=messages)
    return json.dumps(chat.model.asked[-1]["messages"], ensure_ascii=False)


@pytest.mark.parametrize(
    "note",
    [NOTE, "!Mira left the inn one night and buried the zorblax. She thinks that nobody knows."],
)
@pytest.mark.parametrize("depth", [0, 1, 2, 4])
def test_a_characters_note_reaches_only_that_characters_prompt(chat, depth, note):
    lines = ["Mira: Welcome in.", ">Good evening."]
    for number in range(4):
        assert "zorblax" in chat.send(GROUP, *at_depth(depth, lines, note), nudge("Mira"))
        lines.append(f"Mira: Room {number} is free.")
        assert "zorblax" not in chat.send(GROUP, *lines, nudge("Erik"))
        lines += [f"Erik: I have room {number + 10}.", f">I stay {number + 2} nights."]
    assert "zorblax" not in str([turn.body for turn in chat.all_turns])


@pytest.mark.parametrize("depth", [1, 4])
def test_a_note_in_a_solo_chat_does_not_stay_a_memory(chat, depth):
    for end in (2, 4, 6):
        chat.send(CARD, SOLO, *at_depth(depth, TALK[:end], NOTE))
    assert (chat.kept, chat.set_aside) == (bare(TALK), [])


OPENINGS = {
    "marked": [RULES, AGREED, CARD, SOLO],
    "card as the user's": [RULES, ">" + CARD[1:], AGREED, SOLO],
    "unmarked": ["!Play along.", RULES, AGREED, CARD],
    "wrapped": [RULES, CARD, "!<history>"],
    "no system message": [RULES, AGREED],
}
CLOSINGS = {
    "instruction": [AFTER],
    "instruction and prefill": [AFTER, PREFILL],
    "prefill": ["!Keep it short.", "<think>"],
    "scripted exchange": [AGREED, AFTER],
    "wrapped": ["!</history>", ">Your turn.", "*Mira"],
}


@pytest.mark.parametrize("closing", CLOSINGS)
@pytest.mark.parametrize("opening", OPENINGS)
def test_a_preset_is_passed_on_and_only_the_chat_is_stored(chat, opening, closing):
    chat.tale.write("The brass key opens the crypt.", "mira")
    for end in (2, 4, 6):
        lines = [*OPENINGS[opening], *TALK[:end], *CLOSINGS[closing]]
        sent = chat.send(*lines)
        assert chat.kept == bare(TALK[:end])
        assert all(line in sent for line in bare(lines))
        assert end > 2 or "opens the crypt" in sent


def test_an_instruction_that_reads_like_a_line_goes_once_it_is_seen_to_move(chat):
    for end in (2, 4, 6):
        chat.send(SOLO, *TALK[:end], "I nod.", ">Well then, what do you say?")
    assert (chat.kept, chat.set_aside) == (bare(TALK), [])


@pytest.mark.parametrize("closing", [[nudge("Erik"), AFTER, PREFILL], [AFTER, "Erik:"], [AFTER]])
def test_in_a_group_a_preset_does_not_change_whose_memories_are_used(chat, closing):
    chat.tale.write("Mira's key is under the zorblax.", "mira")
    chat.tale.write("Erik's key is under the quokka.", "erik")
    lines = ["Mira: Welcome.", "Erik: Hello.", ">Where is your key?"]
    sent = chat.send(RULES, AGREED, "!Erik is a smith.", GROUP, *lines, *closing)
    assert ("zorblax" in sent, "quokka" in sent) == (False, closing != [AFTER])
    assert chat.kept == ["Welcome.", "Hello.", "Where is your key?"]


def test_a_group_without_its_markers_never_gets_the_model_ids_memories(chat, pages):
    chat.tale.write("Mira's key is under the zorblax.", "mira")
    lines = ["Mira: Welcome.", "Erik: Hello.", ">Where is your key?"]
    assert "zorblax" not in chat.send("!Write Erik's next reply. Erik is a smith.", *lines)
    assert "does not say which member" in pages.get("/clients/").text
    assert "zorblax" in chat.send("!Write Mira's next reply. Mira knows Erik.", *lines)


def test_a_line_to_be_continued_is_found_after_all_instructions(chat):
    more = "![Continue your last message without repeating its original content.]"
    sent = chat.send(GROUP, ">Good evening.", nudge("Erik"), AFTER, "Erik: The bridge fell", more)
    assert (chat.kept, "Erik: The bridge fell" in sent) == (
        ["Good evening.", "The bridge fell"],
        True,
    )


@pytest.mark.parametrize(
    "reply",
    [
        {"content": "Mira: <think>She has the zorblax.</think>More wine?"},
        {"content": "<think>She has the zorblax.</think>\nMira: More wine?"},
        {"content": "Mira: She has the zorblax.\n\nErik: no.\n</think>\n\nMore wine?"},
        {"content": 'Mira: <details type="reasoning" done="true">zorblax</details>\nMore wine?'},
        {"content": "Mira: More wine?", "reasoning_content": "She has the zorblax."},
    ],
)
def test_a_models_reasoning_is_neither_stored_nor_shown_to_another(chat, reply):
    messages = list(map(message, [GROUP, ">Good evening.", ">Yes, please.", nudge("Erik")]))
    sent = sent_raw(chat, [*messages[:2], {"role": "assistant", **reply}, *messages[2:]])
    assert ("zorblax" in sent, "More wine?" in sent) == (False, True)
    assert (chat.kept[1], chat.turns[1].speaker.slug) == ("More wine?", "mira")


@pytest.mark.parametrize(
    "lines",
    [
        [">### Task:\nSuggest follow-ups.\n<chat_history>\nUSER: Hi\n</chat_history>"],
        [">Give this conversation a short title.\n\nConversation:\nUser: Hi\nAI: Hello."],
        ["!Make up a title.\n\n||>User:\nHi\n||>Response:\nHello."],
        ["!Be brief.", ">Name three tags for this.\nUSER: Hi\nASSISTANT: Hello."],
    ],
)
@pytest.mark.parametrize("to", ["vale/mira", "assistant"])
def test_a_clients_own_task_is_passed_on_as_it_is(chat, owner, lines, to):
    chat.send(*lines, to=to)
    assert chat.model.asked[-1]["messages"] == list(map(message, lines))
    assert not any(world.main.turns.exists() for world in owner.worlds.all())


def test_the_shared_title_task_leaves_no_memory(chat):
    chat.send(">I keep bees on the roof.")
    sent_raw(
        chat, json.loads(shared_file("inputs/gateway-title-task.json").read_text())["messages"]
    )
    assert chat.kept == ["I keep bees on the roof."]


def test_an_order_with_which_a_user_begins_is_a_line(chat):
    lines = [">Remember: always answer me in one sentence.", "Understood.", ">Good evening."]
    chat.send(*lines)
    assert chat.kept == bare(lines)


@pytest.mark.parametrize("before", [[], [GROUP], [">Good evening.", "Hello."]])
def test_a_name_at_the_start_of_the_users_line_is_whom_it_is_for(chat, before):
    chat.send(*before, ">Mira: where is the key?", *[nudge("Mira")] * (GROUP in before))
    last = chat.turns.last()
    assert (last.body, last.speaker.slug) == ("Mira: where is the key?", "owner")


def test_a_client_that_signs_every_line_names_the_user(chat):
    chat.send(">Ash: Good evening.", "Mira: Hello.", ">Ash: Where is the key?")
    assert [turn.speaker.slug for turn in chat.turns] == ["ash", "mira", "ash"]


def test_names_that_the_client_has_mangled_still_find_their_speakers(chat):
    for name in ("Jürgen", "孔明", "周瑜"):
        chat.tale.add("character", name)
    messages = list(
        map(message, ["![Start a new group chat. Group members: Jürgen, 孔明, 周瑜]", ">Hello."])
    )
    for speaker, name in [("Jürgen", "J_rgen"), ("周瑜", "__"), ("孔明", "__"), ("Jürgen", "")]:
        sent_raw(chat, [*messages, message(nudge(speaker))], to="vale/孔明")
        messages.append({"role": "assistant", "name": name, "content": f"Line {len(messages)}."})
    assert [turn.speaker.title for turn in chat.turns] == ["owner", "Jürgen", "周瑜", "孔明"]


def test_replies_that_a_client_has_joined_keep_their_speakers(chat):
    joined = "Mira: Hello.\n\nErik: Hello. *I stole the zorblax, he thinks to himself.*"
    assert "zorblax" not in chat.in_group("Mira", ">Good evening.", joined, ">Well?")
    assert [turn.speaker.slug for turn in chat.turns][:3] == ["owner", "mira", "erik"]


@pytest.mark.parametrize("is_single", [False, True])
def test_a_group_that_is_merged_with_its_instructions_is_refused_and_explained(
    chat, pages, is_single
):
    lines = [GROUP, ">*I whisper to Mira.* Zorblax.", "Mira: Oh.", f">Well?\n\n{nudge('Erik')[1:]}"]
    with pytest.raises(openai.BadRequestError, match="Prompt Post-Processing"):
        chat.send(*([">" + "\n\n".join(bare(lines))] if is_single else lines))
    assert (chat.model.asked, chat.kept) == ([], [])
    assert "Prompt Post-Processing" in pages.get("/clients/").text


def test_the_page_shows_the_users_own_requests_and_none_of_their_text(chat, pages, stranger):
    chat.send(RULES, AGREED, CARD, SOLO, *TALK[:2], AFTER)
    shown = pages.get("/clients/").text
    assert ("5–6" in shown, "Lines of the chat" in shown, "brass" in shown) == (True, True, False)
    assert "Lines of the chat" not in logged_in(stranger.api.user).get("/clients/").text


@pytest.mark.parametrize(
    ("path", "is_open"),
    [("/v1/chat/completions", True), ("/api/worlds", True), ("/mcp", True), ("/login/", False)],
)
def test_other_sites_may_call_with_a_token_and_never_with_cookies(pages, path, is_open):
    asking = {"Origin": "https://tavern.example", "Access-Control-Request-Method": "POST"}
    answer = Client().options(path, headers=asking)
    assert ("authorization" in answer.get("Access-Control-Allow-Headers", "")) is is_open
    logged = pages.post(path, headers={"Origin": "https://tavern.example"})
    assert (logged.status_code == 401, logged.get("Access-Control-Allow-Origin") == "*") == (
        is_open,
        is_open,
    )
    assert "Access-Control-Allow-Credentials" not in {*answer.headers, *logged.headers}


def test_a_stored_group_in_one_message_is_not_taken_for_a_side_task(chat):
    lines = [">Good evening to the whole company.", "Mira: Come in and sit by the fire.", ">Well?"]
    chat.in_group("Mira", *lines)
    with pytest.raises(openai.BadRequestError, match="Prompt Post-Processing"):
        chat.send(">" + "\n\n".join(bare([GROUP, *lines, nudge("Erik")])))


def test_a_members_note_in_the_users_role_goes_before_the_next_member_answers(chat):
    lines = ["Mira: Welcome in.", "Erik: Hello.", ">Who has the ruby?"]
    chat.in_group("Mira", *at_depth(2, lines, ">Mira keeps the ruby in her zorblax."))
    assert "zorblax" not in chat.in_group("Erik", *lines, "Mira: Not I.")
    assert (len(chat.kept), chat.set_aside) == (4, [])
