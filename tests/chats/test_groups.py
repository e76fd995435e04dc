import openai
import pytest

from analysis.presence.messages import Reader
from analysis.presence.people import People
from tests.chats.conftest import Chatting, message

pytestmark = pytest.mark.one_database

SECRET = "The key is under the zorblax."


def assert_only_erik_lacks_it(chat, lines):
    assert "zorblax" not in chat.in_group("Erik", *lines)
    assert "zorblax" in chat.in_group("Mira", *lines)
    assert "zorblax" not in str(chat.tale.held("erik"))
    assert "zorblax" in str(chat.tale.held("mira"))


@pytest.mark.parametrize(
    "scene",
    [
        [">Erik leaves.", f"Ash: {SECRET}", ">Erik returns."],
        ["!Erik walks out.", f"!Ash whispers to Mira: {SECRET}", "!Erik comes back in."],
        ["Erik: Good night. *leaves the room*", f"Ash: {SECRET}", "Erik: *I come back.* Well?"],
        [f">Erik leaves. Ash tells Mira: {SECRET} Erik returns."],
    ],
)
@pytest.mark.parametrize("is_gradual", [False, True])
def test_what_is_said_while_erik_is_out_is_in_nothing_built_for_him(chat, scene, is_gradual):
    lines = [">Good evening, all.", "Mira: Good evening.", *scene, ">Where is the key?"]
    for end in range(1, len(lines) if is_gradual else 0):
        chat.in_group("Ash", *lines[:end])
    assert_only_erik_lacks_it(chat, lines)
    assert "Where is the key?" in chat.in_group("Erik", *lines)


def test_the_exit_still_counts_once_it_has_slid_out_of_the_window(chat):
    lines = [">Erik leaves.", "Ash: So.", ">Go on, Ash.", f"Ash: {SECRET}", ">Anyone?"]
    chat.in_group("Ash", *lines[:3])
    assert_only_erik_lacks_it(chat, lines[1:])


def test_being_asked_to_speak_does_not_bring_anyone_back(chat):
    lines = [">Erik leaves.", "Erik: *waits in the yard*", f"Ash: {SECRET}", ">Hm."]
    assert_only_erik_lacks_it(chat, lines)


def test_an_exit_that_is_edited_in_or_taken_back_changes_who_heard(chat):
    lines = [">Good evening, all.", "Mira: Sit down.", ">Erik yawns.", f"Ash: {SECRET}", ">Hm."]
    assert "zorblax" in chat.in_group("Erik", *lines)
    assert_only_erik_lacks_it(chat, [*lines[:2], ">Erik leaves.", *lines[3:]])
    assert "Stay" in chat.in_group("Erik", *lines[:2], ">Stay, all of you.")


def test_an_entry_that_the_author_deleted_is_not_shown_to_one_who_was_out(chat):
    lines = [">Hello, all.", "Ash: Hm.", ">Erik leaves.", f"Ash: {SECRET}", ">Erik returns."]
    chat.in_group("Ash", *lines)
    chat.tale.api.delete(f"/entries/{chat.turns.get(body=SECRET).pk}")
    assert "zorblax" not in chat.in_group("Erik", *lines)


def test_a_character_who_is_brought_into_a_chat_has_not_heard_its_past(chat):
    lines = [">Tell me where it is.", SECRET, ">What do you say?"]
    chat.send(lines[0])
    sent = chat.send(*lines, to="vale/erik")
    assert ("zorblax" in sent, "What do you say?" in sent) == (False, True)
    assert chat.turns.get(body=SECRET).speaker.slug == "mira"


def test_the_one_partner_of_a_solo_chat_hears_the_user_again_after_leaving(chat):
    lines = [">Good night.", "*She leaves.*", ">Good morning!"]
    assert "Good morning!" in chat.send(*lines)


def test_the_user_can_change_the_cast_on_the_story_page(chat):
    lines = [">Hello, all.", "Mira: Hello.", ">Well?", f"Ash: {SECRET}", ">Hm."]
    chat.in_group("Ash", *lines[:3])
    chat.tale.api.put(chat.tale.at("chats-with-owner", "/scene"), {"cast": ["mira", "ash"]})
    assert_only_erik_lacks_it(chat, lines)


def test_an_unknown_speaker_is_refused_and_gets_nobody_elses_mind(chat):
    with pytest.raises(openai.BadRequestError, match="no character called Oda"):
        chat.in_group("Oda", ">Hello.")
    assert (chat.model.asked, chat.kept) == ([], [])


def test_two_users_chats_in_one_world_stay_apart(chat, member):
    theirs = Chatting(chat.tale, chat.model)
    theirs.client.api_key = member("editor").headers["Authorization"].removeprefix("Bearer ")
    chat.send(">Hi", "Hello.", ">I hid the gold.")
    theirs.send(">Hi", "Hello.", ">I like soup.")
    assert chat.kept == ["Hi", "Hello.", "I hid the gold."]


OUT = [">Good evening, all.", "Mira: Good evening.", ">Erik leaves.", "Ash: So."]
GROUP = "![Start a new group chat. Group members: Mira, Erik, Ash]"


@pytest.mark.parametrize(
    "lines",
    [
        [*OUT, ">Hm.", f"!{SECRET}"],
        [*OUT, ">Hm.", f"!System: {SECRET}"],
        [*OUT, f"!{SECRET}", ">Hm."],
        [*OUT[:3], f"!{SECRET}", OUT[3], ">Hm."],
        [OUT[3], f">{SECRET}"],
        [*OUT[:2], OUT[3], ">Hm.", f"Ash: {SECRET}"],
    ],
    ids=["last", "last and marked", "slipped in", "after the exit", "tiny window", "exit hidden"],
)
def test_no_odd_window_tells_one_who_is_out(chat, lines):
    chat.in_group("Ash", *OUT, ">Hm.")
    is_heard = "zorblax" in chat.in_group("Mira", *lines)
    assert (is_heard, "zorblax" in chat.in_group("Erik", *lines)) == (True, False)


def test_an_entrance_counts_when_the_reply_comes_right_after_it(chat):
    assert "Erik returns." in chat.in_group("Erik", *OUT, "!System: Erik returns.")
    assert chat.kept[-1] == "Erik returns."


def test_deleting_the_secret_part_of_a_line_does_not_reveal_it(chat):
    lines = [*OUT[:2], f">Erik leaves. {SECRET}"]
    chat.in_group("Ash", *lines)
    chat.tale.api.delete(f"/entries/{chat.turns.get(body=SECRET).pk}")
    assert "zorblax" not in chat.in_group("Erik", *lines)


@pytest.mark.parametrize(
    ("instruction", "is_told"),
    [
        ("![Now write as Erik.]", False),
        ("![Now write as Mira.]", True),
        ("!Summarize the story so far.", False),
        ("![Continue your last message.]", True),
    ],
)
def test_other_instructions_get_the_named_ones_view_or_what_all_know(chat, instruction, is_told):
    assert ("zorblax" in chat.send(GROUP, *OUT, f"Ash: {SECRET}", instruction)) is is_told


def test_a_tools_result_after_an_exit_does_not_reach_the_one_who_left(chat):
    result = {"role": "tool", "tool_call_id": "1", "content": SECRET}
    messages = [*map(message, [GROUP, *OUT[:3]]), result, message(">Hm.")]
    chat.client.chat.completions.create(model="vale/erik", messages=messages)
    assert "zorblax" not in str(chat.model.asked)


PEOPLE = People.called(["Erik", "Mira", "孔明"])


@pytest.mark.parametrize(
    ("code", "text", "moves"),
    [
        ("en", "Erik nods, stands up and quietly leaves the room.", "-Erik"),
        ("en", "Erik and Mira walk out.", "-Erik -Mira"),
        ("en", "After Erik has left, Mira enters.", "-Erik +Mira"),
        ("en", "Erik, come back in!", "+Erik"),
        ("en", "Erik waits and Mira leaves.", "-Mira"),
        ("en", "Erik leaves the key on the table.", ""),
        ("en", "Erik returns the book.", ""),
        ("en", "Erik does not return. Erik never leaves.", ""),
        ("en", "When Erik returns, we will tell him.", ""),
        ("en", "Erik returns from the coast tomorrow.", ""),
        ("en", 'Mira says, "Erik is back."', ""),
        ("en", "Erik is back?", ""),
        ("de", "Erik steht auf und verlässt den Raum. Mira kommt leise herein.", "-Erik +Mira"),
        ("de", "Erik kommt nicht zurück. Mira geht zum Fenster.", ""),
        ("zh", "孔明转身离开。过了一会儿，孔明回来了。", "-孔明 +孔明"),
        ("zh", "孔明没有离开。等孔明回来了再说。", ""),
    ],
)
def test_exits_and_entrances_are_read_from_narration(code, text, moves):
    found = Reader(PEOPLE, code).read(text, None).spans
    signed = [
        s + who for p in found for s, many in (("+", p.entering), ("-", p.leaving)) for who in many
    ]
    assert (" ".join(signed), "".join(piece.text for piece in found)) == (moves, text)


@pytest.mark.parametrize(
    "last", ["!Summarize.", "![Write your next reply from the point of view of Sam.]"]
)
def test_the_model_ids_character_does_not_slip_into_a_group(chat, last):
    chat.tale.add("character", "Oda")
    chat.send(GROUP, *OUT[:2], f">{SECRET}", last, to="vale/oda")
    assert (len(chat.kept), chat.tale.texts("oda")) == (3, [])
