"""Pages whose answers come late: double clicks, typing meanwhile, old tabs and Back."""

import threading
import time

import pytest
from django.core.handlers.base import BaseHandler
from playwright.sync_api import expect

from tests.browser.conftest import press, settle
from tests.conftest import PASSWORD
from tests.model_server import streams
from worlds.models import World
from worlds.services import members


class Network:
    """Holds back the answers to some requests, after the server has done their work."""

    def __init__(self):
        self.is_open, self.held, self.holds = threading.Event(), [], lambda request: False

    def hold(self, holds=lambda request: request.method == "POST"):
        self.is_open.clear()
        self.held, self.holds = [], holds

    def await_requests(self, page, count=1):
        for _ in range(500):
            if len(self.held) >= count:
                return
            page.wait_for_timeout(20) if page else time.sleep(0.02)
        pytest.fail("The request never came.")

    def release(self, page):
        self.is_open.set()
        settle(page)


@pytest.fixture
def network(monkeypatch):
    network, respond = Network(), BaseHandler.get_response

    def delayed(handler, request):
        response = respond(handler, request)
        if network.holds(request):
            network.held.append(request.path)
            network.is_open.wait(20)
        return response

    monkeypatch.setattr(BaseHandler, "get_response", delayed)
    yield network
    network.is_open.set()


def click_twice(page, network, name):
    """As an impatient user does: the second click abandons the first one's answer."""
    network.hold()
    page.get_by_role("button", name=name, exact=True).evaluate(
        "button => { button.click(); setTimeout(() => button.click(), 300); }"
    )
    network.await_requests(None, 2)
    network.is_open.set()


def test_two_clicks_make_one_world_and_one_character(open_page, network):
    page = open_page("/new/")
    page.get_by_label("Title").fill("Moor")
    click_twice(page, network, "Create world")
    expect(page.get_by_role("heading", name="Moor")).to_be_visible()
    page.goto("/w/owner/moor/new/character/")
    page.get_by_label("Name").fill("Oda")
    click_twice(page, network, "Add")
    expect(page.locator(".toast")).to_have_text("Oda has been added.")
    assert list(World.objects.values_list("slug", "nodes__slug")) == [("moor", "oda")]


def test_two_clicks_on_create_account_log_the_friend_in(chromium, live_server, tale, network):
    link = members.invite(by=None, world=tale.world, role="editor").path
    with chromium.new_context(base_url=live_server.url) as context:
        page = context.new_page()
        page.goto(link)
        page.get_by_label("Name").fill("oda")
        for box in page.locator("[type=password]").all():
            box.fill(PASSWORD)
        click_twice(page, network, "Create account")
        expect(page.get_by_role("link", name="Vale")).to_be_visible()


def test_training_acts_once_and_keeps_what_is_typed_elsewhere(open_page, tale, network):
    for name in ("Herding", "Riding"):
        tale.learn("mira", name, level=1)
    page = open_page(tale.url("skills", "mira"))
    herding, riding = (page.get_by_label("What was learned").nth(n) for n in range(2))
    herding.fill("Whistling")
    network.hold()
    page.get_by_role("button", name="Train").first.dblclick()
    network.await_requests(page)
    riding.fill("Trotting")
    network.release(page)
    expect(page.locator(".progress").first).to_contain_text("10%")
    expect(herding).to_have_value("")
    expect(riding).to_have_value("Trotting")

    network.hold(lambda request: "HX-Request" in request.headers)
    page.locator(".sides > form .pick").first.click()
    network.await_requests(page)
    riding.fill("Trotting uphill")
    network.release(page)
    expect(riding).to_have_value("Trotting uphill")
    expect(riding).to_be_focused()
    assert tale.skill("mira", "Herding")["progress"] == 10


def test_evidence_that_is_ticked_during_a_refresh_stays_ticked(open_page, tale, network):
    key = tale.write("Erik hid the key.", "mira")["memories"][0]["id"]
    tale.write("The goat ate the roses.", "mira")
    page = open_page(tale.url("beliefs", "mira") + "new/")
    page.get_by_label("Statement").fill("He hid the key")
    tick = page.locator(f"[name=cite-{key}][value=for]")
    tick.wait_for()
    settle(page)
    network.hold()
    page.get_by_label("Statement").fill("The goat likes roses")
    network.await_requests(page)
    tick.check()
    network.release(page)
    expect(page.locator("#evidence")).to_contain_text("roses")
    expect(tick).to_be_checked()
    page.get_by_label("About").select_option("erik")
    press(page, "Add belief")
    assert tale.claims("mira")[0]["supporting_memory_ids"] == [key]


def test_the_composer_keeps_the_next_words_an_open_editor_and_who_left(open_page, tale, network):
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    tale.write("One.")
    page = open_page(tale.url("story", "saga"))
    press(page, "Edit entry 1")
    page.get_by_label("Text", exact=True).fill("One, revised.")
    body, erik = page.get_by_label("What happens next?"), "#composer [name=witnesses][value=erik]"
    body.fill("Two.")
    page.locator("#composer .pick", has_text="Erik").click()
    network.hold()
    page.get_by_role("button", name="Add to the story").click()
    network.await_requests(page)
    body.fill("Two. Three.")
    network.release(page)
    expect(page.locator("#turn-2")).to_contain_text("Two.")
    expect(body).to_have_value("Three.")
    expect(page.locator(erik)).not_to_be_checked()
    press(page, "Add to the story")
    press(page, "Save")
    expect(page.locator("#turn-1 .prose")).to_have_text("One, revised.")
    assert (tale.texts("erik"), len(tale.entries())) == (["One, revised."], 3)


def test_words_typed_ahead_of_a_whisper_are_whispered_too(open_page, tale, network):
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    page = open_page(tale.url("story", "saga"))
    body = page.get_by_label("What happens next?")
    page.locator("#composer .pick", has_text="Erik").click()
    page.get_by_label("Only for this entry").check()
    body.fill("Psst.")
    network.hold()
    page.get_by_role("button", name="Add to the story").click()
    network.await_requests(page)
    body.fill("The key is in the well.")
    network.release(page)
    press(page, "Add to the story")
    assert (len(tale.held("mira")), tale.held("erik")) == (2, [])
    expect(page.locator("#composer [name=witnesses][value=erik]")).to_be_checked()


def test_the_cast_can_be_changed_back_and_forth_while_answers_are_late(open_page, tale, network):
    page = open_page(tale.url("story", "saga"))
    mira, erik = (page.locator(".stage .pick", has_text=name) for name in ("Mira", "Erik"))
    network.hold()
    mira.click()
    network.await_requests(page)
    erik.click()
    network.is_open.set()
    network.await_requests(page, 2)
    for _ in range(2):
        settle(page)
        erik.click()
    network.await_requests(page, 4)
    assert sorted(tale.api.get(tale.at("saga", "/scene"))["cast"]) == ["@erik", "@mira"]


def test_after_back_a_profile_form_shows_what_is_stored_now(open_page, api):
    page = open_page("/profiles/user/")
    page.get_by_label("Occupation").fill("baker")
    press(page, "Create")
    api.patch("/v1/memories/user", {"occupation": "smith"})
    page.go_back()
    page.get_by_label("Language", exact=True).fill("de")
    page.locator("button.primary").click()
    settle(page)
    assert api.get("/v1/memories/user")["occupation"] == "smith"


def test_the_clock_takes_a_date_that_is_retyped_after_its_preview(either_page, tale):
    tale.write("The soup was warm.", "mira")
    page = either_page(tale.url("clock"))
    press(page, "A year")
    expect(page.locator(".outcome")).to_contain_text("soup")
    page.get_by_label("Go to").fill("8 May 1203")
    press(page, "Move the clock")
    assert (tale.clock[:10], len(tale.held("mira"))) == ("1203-05-08", 1)


def test_stop_and_regenerate_lose_no_reply_and_store_none_unseen(open_page, tale, model):
    first_word, next_word = threading.Event(), threading.Event()
    model.script += [streams(first_word, "Unseen."), streams("We wait.")]
    model.script += [streams("We", next_word, " run."), streams("Indeed.")]
    page = open_page(tale.url("chats", "mira"))
    reply = page.locator("[data-reply] p.prose")
    page.get_by_label("Your message").fill("What now?")
    press(page, "Send")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Get a reply")).to_be_visible()
    first_word.set()
    press(page, "Get a reply")
    expect(reply).to_have_text("We wait.")

    press(page, "Regenerate")
    expect(page.locator("[aria-busy]")).to_contain_text("We")
    page.get_by_role("button", name="Stop").click()
    expect(reply).to_have_text("We")
    next_word.set()
    page.reload()
    expect(page.locator(".versions")).to_contain_text("2 / 2")
    press(page, "Earlier version")
    expect(reply).to_have_text("We wait.")

    other_tab = open_page(page.url.removeprefix(page.url.split("/w/")[0]))
    other_tab.get_by_label("Your message").fill("Really?")
    press(other_tab, "Send")
    expect(other_tab.locator("[data-reply] p.prose")).to_have_text("Indeed.")
    press(page, "Regenerate")
    expect(page.locator(".toast")).to_contain_text("has changed since you saw it")
    expect(reply).to_have_text("Indeed.")
    assert tale.texts("mira") == [
        "Mira: Indeed.",
        "Mira: We wait.",
        "owner: Really?",
        "owner: What now?",
    ]
