"""Whispers, farewells and passing time in a live chat."""

import pytest

from tests.chats.test_chat_page import Page

pytestmark = pytest.mark.one_database

OPENING = [">Sit down, all of you.", "Mira: Thank you.", "Erik: Gladly.", "Ash: Hm."]


def knows(chat, who, *lines):
    sent = chat.in_group(who.title(), *lines)
    assert ("zorblax" in sent) == ("zorblax" in str(chat.tale.held(who)))
    return "zorblax" in sent


@pytest.mark.parametrize(
    ("lines", "knowers"),
    [
        (['>*I whisper to Mira.* "It is a zorblax."'], ["mira"]),
        ([">*I take Mira aside.*", "Mira: Yes?", ">It is a zorblax."], ["mira"]),
        (['Mira: "Tea?" *It is a zorblax, she thinks to herself.*'], ["mira"]),
        (['Mira: "Tea?" *I hid her zorblax from Ash, she thought bitterly.*'], ["mira"]),
        (["Mira: <think>It is a zorblax.</think> Tea?"], []),
        ([">(OOC: make it a zorblax.)"], []),
        (["Erik: Sorry, I have to go now.", "Ash: It is a zorblax."], ["mira", "ash"]),
    ],
    ids=[
        "whisper",
        "aside",
        "thought",
        "quoted thought",
        "reasoning",
        "out of character",
        "farewell",
    ],
)
@pytest.mark.parametrize("is_gradual", [False, True])
def test_only_its_audience_has_a_line_in_prompt_and_memory(chat, lines, knowers, is_gradual):
    lines = [*OPENING, *lines, ">Erik, Ash, what now?"]
    for end in range(1, len(lines) if is_gradual else 0):
        chat.in_group("Ash", *lines[:end])
    assert [who for who in ("mira", "erik", "ash") if knows(chat, who, *lines)] == knowers


def test_editing_a_whisper_keeps_it_private_and_one_edited_in_becomes_so(chat):
    lines = [*OPENING, ">It is a zorblax.", "Mira: Oh.", ">Well?"]
    assert knows(chat, "erik", *lines)
    for wording in ("It is a zorblax.", "It is a green zorblax."):
        lines[4] = f'>*I whisper to Mira.* "{wording}"'
        assert (knows(chat, "erik", *lines), knows(chat, "mira", *lines)) == (False, True)
    assert "Well?" in chat.in_group("Erik", *lines)


def test_one_who_said_farewell_hears_again_from_their_next_words(chat):
    lines = [
        *OPENING,
        "Erik: Sorry, I have to go now.",
        "Ash: It is a zorblax.",
        "Erik: So.",
        ">Soup?",
    ]
    assert not knows(chat, "erik", *lines)
    assert "Soup?" in chat.in_group("Erik", *lines)


def test_one_who_turns_out_to_have_come_late_loses_what_they_were_guessed_to_hear(chat):
    lines = [">Sit down.", "Mira: It is a zorblax.", ">Is it?", "Mira: It is.", ">Well."]
    assert knows(chat, "erik", *lines)
    lines += ["Erik: Sorry I'm late, everyone. What did I miss?", ">Nothing."]
    assert not knows(chat, "erik", *lines)
    assert chat.turns.get(body="It is a zorblax.").doubts.get().character.slug == "erik"


def test_a_solo_chat_passes_on_talk_out_of_character_but_no_thought(chat):
    sent = chat.send('>"Hello." *She is a zorblax, I think to myself.* (OOC: be brief)')
    assert ("zorblax" in sent, "be brief" in sent) == (False, True)
    assert chat.tale.texts("mira") == ['owner: "Hello."']


def test_the_assistant_hears_all_that_it_is_told(chat):
    line = "*I think to myself* that <!-- this --> is a comment."
    assert line in chat.send(f">{line}", to="assistant")


def test_narrated_time_dates_a_chat_and_forgets_nothing_yet(chat):
    lines = [">The soup is cold.", "It is.", ">*Three weeks later.* Hello again."]
    chat.send(lines[0])
    chat.send(*lines)
    first, *_between, last = chat.turns
    assert (last.story_time - first.story_time, last.is_tentative) == (21 * 24 * 3600, True)
    assert "owner: The soup is cold." in chat.tale.texts("mira")


def test_the_chat_page_says_who_heard_a_line(tale, model, pages, settings):
    settings.LLM_REPLIES_ONLY = True
    page = Page(tale, model, pages, tale.url("chat-new", "mira"))
    page.ask("Yes?", text='"Hello." *She is a zorblax, I think to myself.*')
    shown = pages.get(page.url).text
    assert (shown.count("Withheld from Mira"), shown.count("Heard by")) == (1, 3)
    assert "zorblax" not in str(page.sent)


def test_the_sleeping_partner_of_a_solo_chat_hears_nothing_until_woken(chat):
    lines = [">Good night.", "Good night. *falls asleep*", ">It is a zorblax."]
    chat.send(*lines, reply="*snores*")
    chat.send(*lines, "*snores*", ">Mira, wake up! It is a zebra.")
    held = str(chat.tale.held("mira"))
    assert ("zorblax" in held, "zebra" in held) == (False, True)


def test_a_last_goodbye_does_not_bring_one_back_who_said_farewell(chat):
    parting = ["Erik: Sorry, I have to go now.", "Mira: Bye, Erik!", "Erik: Goodbye, all!"]
    assert not knows(chat, "erik", *OPENING, *parting, "Ash: It is a zorblax.", ">Hm.")


def test_having_seen_another_off_lets_nobody_back_in(chat):
    lines = ["Erik: Goodbye, Ash.", ">Erik leaves the room.", "Erik: What a long day."]
    assert not knows(chat, "erik", *OPENING, *lines, "Mira: It is a zorblax.", ">Hm.")
