import threading

from playwright.sync_api import expect

from tests.browser.conftest import press
from tests.model_server import streams


def test_a_message_gets_a_reply_and_a_command_its_answer(either_page, tale, model):
    tale.write("The key is in the well.", "mira")
    model.script.append(streams("In the <b>well</b>."))
    page = either_page(tale.url("chats", "mira"))
    page.get_by_label("Your message").fill("Where is the key?")
    press(page, "Send")
    expect(page.locator("[data-reply]")).to_contain_text("In the <b>well</b>.")
    page.get_by_label("Your message").fill("/vector")
    press(page, "Send")
    press(page, "Why?")
    expect(page.locator(".context")).to_contain_text("The key is in the well.")


def test_stop_regenerate_go_back_and_edit(open_page, tale, model):
    stopped = threading.Event()
    model.script += [streams("I kill", stopped, " him."), streams("I spare him.")]
    page = open_page(tale.url("chats", "mira"))
    page.get_by_label("Your message").fill("What now?")
    page.keyboard.press("Enter")
    expect(page.locator("[aria-busy]")).to_contain_text("I kill")
    page.get_by_role("button", name="Stop").click()
    reply = page.locator("[data-reply] p.prose")
    expect(reply).to_have_text("I kill")
    stopped.set()
    press(page, "Regenerate")
    expect(reply).to_have_text("I spare him.")
    expect(page.locator(".versions")).to_contain_text("2 / 2")
    press(page, "Earlier version")
    expect(reply).to_have_text("I kill")
    page.locator("[data-reply] summary").click()
    page.locator("[data-reply] textarea").fill("I kiss him.")
    press(page, "Save")
    expect(reply).to_have_text("I kiss him.")
    assert tale.texts("mira") == ["Mira: I kiss him.", "owner: What now?"]
