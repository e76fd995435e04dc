"""The extension in the real SillyTavern. `make test-sillytavern` runs these."""

import pytest
from playwright.sync_api import expect

from tests.sillytavern.tavern import APP
from worlds.models import Simulation, Turn, World

pytestmark = pytest.mark.sillytavern

GREETING = "Welcome, Robin."
WHISPER = '*I whisper to Mira.* "The key is under the zorblax."'


@pytest.fixture(params=["custom", "generic"], ids=["chat completion", "text completion"])
def either_api(request, tavern):
    tavern.use_api(request.param)
    return tavern


def test_a_character_remembers_an_earlier_chat(either_api):
    tavern = either_api
    tavern.open_solo("Mira")
    tavern.page.wait_for_timeout(600)
    assert not World.objects.exists()
    tavern.say("My dog is called Zorblax.", "A fine name.")
    tavern.assert_kept(GREETING, "My dog is called Zorblax.", "A fine name.")
    tavern.command("/newchat")
    tavern.page.wait_for_function(f"{APP}.chat.length === 1")
    [prompt] = tavern.say("What is my dog called?", "Zorblax.")
    assert "Robin: My dog is called Zorblax." in prompt
    assert ("messages" in tavern.model.asked[-1]) is (
        tavern.page.evaluate(f"{APP}.mainApi") == "openai"
    )
    assert World.objects.get().nodes.get(slug="mira").description == "Mira keeps an inn."


def test_a_whisper_is_in_no_other_members_prompt(either_api):
    tavern = either_api
    tavern.open_group("Mira", "Erik")
    miras, eriks = tavern.say(f"Good evening. {WHISPER}", "*She nods.*", "Wine?")
    assert ("zorblax" in miras, "zorblax" in eriks, "Good evening." in eriks) == (True, False, True)
    miras, eriks = tavern.say("Where is the key?", "Who knows.", "Not me.")
    assert ("zorblax" in miras, "zorblax" in eriks) == (True, False)
    expect(tavern.message(2).get_by_role("button", name="Erik")).to_have_attribute(
        "aria-pressed", "mixed"
    )
    assert "zorblax" in tavern.page.evaluate(f"{APP}.chat[2].mes")
    _miras, eriks = tavern.say(WHISPER, "Again?", "More wine?")
    assert [text in eriks for text in ("zorblax", "Welcome", "Who knows.", "Again?")] == [
        False,
        True,
        True,
        True,
    ]
    expect(tavern.page.locator(".toast-error")).to_have_count(0)


def test_swipes_edits_deletions_continuations_and_drafts_are_followed(tavern):
    page, asked = tavern.page, "I draw my sword."
    tavern.open_solo("Mira")
    tavern.say(asked, "The quokka dies.")
    tavern.assert_kept(GREETING, asked, "The quokka dies.")
    [prompt] = tavern.generate(page.locator(".last_mes .swipe_right").click, "It is spared")
    assert "quokka" not in prompt
    tavern.assert_kept(GREETING, asked, "It is spared")
    page.click(".last_mes .swipe_left")
    tavern.assert_kept(GREETING, asked, "The quokka dies.")
    tavern.wait_until_idle()
    tavern.choose("continue", "Nobody weeps.")
    tavern.assert_kept(GREETING, asked, "The quokka dies. Nobody weeps.")
    [prompt] = tavern.choose("impersonate", "I bow.")
    assert ("<mind>" in prompt, page.input_value("#send_textarea")) == (False, "I bow.")
    entry = Turn.objects.get(body=asked)
    tavern.message(1).locator(".mes_edit").click()
    page.fill("#curEditTextarea", "I draw my spoon.")
    tavern.message(1).locator(".mes_edit_done").click()
    tavern.assert_kept(GREETING, "I draw my spoon.", "The quokka dies. Nobody weeps.")
    assert Turn.objects.get(body="I draw my spoon.").pk == entry.pk
    tavern.command("/cut 1")
    tavern.assert_kept(GREETING, "The quokka dies. Nobody weeps.")


def test_a_branch_is_a_fork_that_knows_nothing_of_what_came_later(tavern):
    tavern.open_solo("Mira")
    tavern.say("Good evening.", "Sit down.")
    tavern.say("My dog is called Zorblax.", "A fine name.")
    tavern.command("/branch-create 2")
    tavern.assert_kept(GREETING, "Good evening.", "Sit down.", simulation="branch")
    [prompt] = tavern.say("What is my dog called?", "No idea.")
    assert ("Zorblax" in prompt, len(tavern.kept())) == (False, 5)


def test_a_click_changes_who_heard_and_a_muted_member_hears_nothing(tavern):
    tavern.open_group("Mira", "Erik")
    tavern.say("The key is under the zorblax.", "I see.", "So.")
    chip = tavern.message(2).get_by_role("button", name="Erik")
    chip.click()
    expect(chip).to_have_attribute("aria-pressed", "false")
    tavern.command("/member-disable Erik")
    tavern.page.wait_for_function(f"{APP}.groups[0].disabled_members.length === 1")
    tavern.say("I own a quokka.", "How nice.")
    tavern.command("/member-enable Erik")
    tavern.page.wait_for_function(f"{APP}.groups[0].disabled_members.length === 0")
    miras, eriks = tavern.say("Where is the key, and what do I own?", "Well.", "Hm.")
    assert [word in prompt for prompt in (miras, eriks) for word in ("zorblax", "quokka")] == [
        True,
        True,
        False,
        False,
    ]


def test_the_panel_pins_corrects_and_forgets(tavern):
    page, said = tavern.page, "My dog is called <b>Zorblax</b> {{setvar::run::yes}}."
    tavern.open_solo("Mira")
    tavern.say("My dog is called Zorblax.", "A fine name for a dog.")
    page.click("#extensionsMenuButton")
    page.click("#worldream_mind")
    row = page.locator(".worldream-mind li", has_text="Zorblax")
    row.get_by_role("button", name="Pin").click()
    expect(row.get_by_role("button", name="Unpin")).to_be_visible()
    row.get_by_role("button", name="Correct").click()
    page.locator("dialog[open] .popup-input").last.fill(said)
    page.locator("dialog[open] .popup-button-ok").last.click()
    expect(row).to_contain_text(said)
    other = page.locator(".worldream-mind li", has_text="A fine name")
    other.get_by_role("button", name="Forget").click()
    expect(other).to_have_count(0)
    page.locator("dialog[open] .popup-button-ok").click()
    tavern.command("/newchat")
    page.wait_for_function(f"{APP}.chat.length === 1")
    [prompt] = tavern.say("What is my dog called?", "Hm.")
    assert ("<b>Zorblax</b>" in prompt, "A fine name" in prompt) == (True, False)
    assert not page.evaluate(f"{APP}.variables.local.has('run')")


def test_without_worldream_a_solo_chat_goes_on_and_catches_up(tavern):
    tavern.open_solo("Mira")
    tavern.page.route(f"{tavern.worldream}/**", lambda route: route.abort())
    tavern.say("Good evening.", "Sit down.")
    expect(tavern.page.locator(".toast-warning")).to_contain_text("This reply has no memories")
    tavern.page.unroute(f"{tavern.worldream}/**")
    tavern.assert_kept(GREETING, "Good evening.", "Sit down.")


@pytest.mark.parametrize(
    ("choice", "replies"), [("Do not send", []), ("Send unfiltered", ["So.", "Hm."])]
)
def test_without_worldream_a_group_asks_once(tavern, choice, replies):
    def send_and_choose():
        tavern.type(WHISPER)
        tavern.page.locator("dialog[open]").get_by_text(choice, exact=True).click()
        tavern.page.wait_for_timeout(1000)

    tavern.open_group("Mira", "Erik")
    tavern.page.route(f"{tavern.worldream}/**", lambda route: route.abort())
    assert len(tavern.generate(send_and_choose, *replies)) == len(replies)
    expect(tavern.page.locator("dialog[open]")).to_have_count(0)


def test_an_older_chat_is_taken_in_with_a_progress_bar_and_only_once(tavern):
    page, texts = tavern.page, [f"Line number {n}." for n in range(260)]
    tavern.open_solo("Mira")
    fill = f"""async (texts) => {{
        const line = (mes, n) => ({{name: n % 2 ? 'Mira' : 'Robin', is_user: !(n % 2), mes}});
        {APP}.chat.push(...texts.map(line));
        await {APP}.saveChat();
        await {APP}.reloadCurrentChat();
    }}"""
    page.evaluate(fill, texts)
    expect(page.locator("#worldream_progress")).to_contain_text("of 261")
    tavern.assert_kept(GREETING, *texts)
    expect(page.locator("#worldream_progress")).to_be_hidden()
    page.wait_for_timeout(1500)  # SillyTavern saves its settings after a pause.
    page.reload()
    tavern.wait_for_app()
    tavern.command("/go Mira")
    expect(page.locator("#worldream_status")).to_contain_text("261", timeout=20_000)
    assert Turn.objects.count() == 261


def test_a_renamed_chat_stays_one_and_a_converted_one_becomes_a_fork(tavern):
    page, lines = tavern.page, (GREETING, "Good evening.", "Sit down.")
    tavern.open_solo("Mira")
    tavern.say(*lines[1:])
    tavern.assert_kept(*lines)
    tavern.command("/renamechat Other")
    page.wait_for_function(f"{APP}.chatMetadata.worldream?.file === 'Other'")
    assert (Simulation.objects.count(), Turn.objects.count()) == (1, 3)
    page.click("#options_button")
    page.click("#option_convert_to_group")
    page.locator("dialog[open] .popup-button-ok").click()
    page.wait_for_function(f"{APP}.groupId && {APP}.chat.length === 3")
    tavern.command("/send I own a quokka.")
    tavern.until(lambda: Turn.objects.filter(body="I own a quokka."))
    assert (Simulation.objects.count(), tavern.kept()) == (2, list(lines))


def test_a_whisper_is_not_continued_by_one_who_did_not_hear_it(tavern):
    tavern.open_group("Mira", "Erik")
    tavern.command(f"/send {WHISPER}")
    tavern.page.wait_for_function(f"{APP}.chat.length === 3")
    tavern.choose("continue")
    expect(tavern.page.locator(".toast-warning")).to_contain_text("cannot be continued")
    assert tavern.model.asked == []


def test_switching_chats_on_a_slow_line_changes_neither(tavern):
    page = tavern.page
    tavern.add_card("Oda")
    tavern.open_group("Mira", "Erik")
    tavern.say("Good evening.", "Sit down.", "Wine?")
    tavern.assert_kept(GREETING, GREETING, "Good evening.", "Sit down.", "Wine?")
    slow = {"offline": False, "latency": 200, "downloadThroughput": -1, "uploadThroughput": -1}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)
    sent = []
    page.on("request", lambda request: "transcripts" in request.url and sent.append(request.url))
    tavern.command("/go Oda")
    page.wait_for_function(f"!{APP}.groupId && {APP}.chat.length === 1")
    page.wait_for_timeout(1500)
    assert (sent, len(tavern.kept())) == ([], 5)
