from playwright.sync_api import expect

from analysis.meaning.rating import Rating
from memories import ratings
from tests.browser.conftest import press, settle
from tests.conftest import shared_file
from tests.tale import Tale


def test_a_story_entry_and_its_memory_refer_to_each_other(tale, either_page):
    page = either_page(tale.url("story", "saga"))
    composer = page.locator("#composer")
    composer.get_by_label("Dialog").check()
    composer.get_by_label("Speaker").select_option("erik")
    composer.get_by_label("What happens next?").fill("The broom is under the stairs.")
    composer.get_by_role("checkbox", name="Mira").check()
    press(page, "Add to the story")
    expect(page.locator(".kept a")).to_have_text(["Mira · short-term", "Erik · short-term"])
    expect(composer.get_by_label("What happens next?")).to_be_empty()

    press(page, "Ash")
    expect(page.locator(".kept")).to_contain_text("Ash · short-term")
    assert tale.texts("ash") == ["Erik: The broom is under the stairs."]

    page.goto(tale.url("memories", "ash"))
    press(page, "Details")
    press(page, "Saga, entry 1")
    expect(page.locator(".entry:target")).to_contain_text("The broom is under the stairs.")


def test_an_entry_is_edited_and_deleted(tale, either_page):
    tale.write("She found a ruby.", "mira")
    page = either_page(tale.url("story", "saga"))
    press(page, "Edit entry 1")
    page.get_by_label("Text", exact=True).fill("She found a sapphire.")
    press(page, "Save")
    expect(page.locator(".entry")).to_contain_text("sapphire")
    assert tale.texts("mira") == ["She found a sapphire."]
    for button in ("Edit entry 1", "Delete", "Delete"):
        press(page, button)
    expect(page.get_by_text("Nothing has happened yet")).to_be_visible()
    assert tale.texts("mira") == []


def test_at_completes_a_name_or_makes_a_new_one(tale, open_page):
    page = open_page(tale.url("story", "saga"))
    box = page.get_by_label("What happens next?")
    box.press_sequentially("Then @mi")
    expect(page.get_by_role("option", name="Mira Character")).to_have_attribute(
        "aria-selected", "true"
    )
    expect(page.get_by_role("option", name="New character “Mi”")).to_be_visible()
    box.press("Enter")
    box.press_sequentially("met @Oda")
    page.get_by_role("option", name="New character “Oda”").click()
    expect(box).to_have_value("Then @mira met @oda ")
    assert tale.node("oda").is_character


def test_a_draft_outlasts_changes_to_the_scene_and_a_visit_elsewhere(tale, open_page):
    tale.api.put(tale.at("saga", "/scene"), {"cast": ["mira", "erik"]})
    page = open_page(tale.url("story", "saga"))
    composer = page.locator("#composer")
    composer.get_by_label("Dialog").check()
    composer.get_by_label("Speaker").select_option("erik")
    composer.get_by_label("What happens next?").fill("A whisper.")
    composer.get_by_role("checkbox", name="Mira").uncheck()
    page.locator(".stage").get_by_role("checkbox", name="Ash").check()
    settle(page)
    press(page, "New character")
    page.get_by_label("Name", exact=True).fill("Oda")
    press(page, "Add")
    expect(composer.get_by_label("What happens next?")).to_have_value("A whisper.")
    press(page, "Add to the story")
    expect(composer.get_by_label("What happens next?")).to_be_empty()
    assert [(e["speaker"], e["witnesses"]) for e in tale.entries()] == [
        ("@erik", ["@ash", "@erik"])
    ]


def test_a_pasted_fairy_tale_becomes_memories_that_age(monkeypatch, api, open_page):
    monkeypatch.setattr(ratings, "at_hand", lambda text, _: Rating(8 if "Rumpel" in text else 3))
    text = shared_file("samples/texts/de-rumpelstilzchen.txt").read_text(encoding="utf-8")
    tale = Tale(api, cast=["König"], language="de")
    tale.add("character", "Königin", aliases=["Müllerstochter", "Mädchen"])
    page = open_page(tale.url("story", "saga"))
    page.get_by_label("What happens next?").fill(text)
    page.locator("#composer").get_by_role("checkbox", name="Königin").check()
    press(page, "Add to the story")
    expect(page.get_by_text("The text became entries")).to_be_visible()
    before = tale.tiers("königin")["stats"]
    for button in ("Skip time", "A year", "Move the clock"):
        page.locator("main").get_by_text(button, exact=True).last.click()
        settle(page)
    expect(page.locator(".toast")).to_contain_text("memories have aged")
    after = tale.tiers("königin")["stats"]
    assert after["at_hand"]["short"] == after["at_hand"]["medium"] == 0
    assert after["at_hand"]["long"] > before["at_hand"]["long"]
    assert 0 < after["forgotten"] == before["total_memories"] - after["total_memories"]
    assert any("Rumpelstilzchen" in found for found in tale.recall("königin", "Rumpelstilzchen"))


def test_a_newcomer_reaches_the_demo_in_one_click(open_page):
    page = open_page("/")
    press(page, "Explore the demo world")
    press(page, "Tobin")
    page.get_by_label("Ask what they remember").fill("who put out the lamp?")
    press(page, "Recall")
    expect(page.locator(".memory").first).to_contain_text("put out the lamp")


def test_an_entry_is_one_line_until_it_is_opened(tale, either_page):
    tale.write("The lamp is lit.", "mira", "erik")
    tale.write("I lit it.", "mira", speaker="ash")
    page = either_page(tale.url("story", "saga"))
    expect(page.locator(".about")).to_have_text(["Witnessed by Erik and Mira", "Heard by Mira"])
    expect(page.locator(".kept, .witnesses")).to_have_count(0)
    press(page, "Witnessed by Erik and Mira")
    expect(page.locator(".kept a")).to_have_text(["Mira · short-term", "Erik · short-term"])
    page.locator(".witnesses").get_by_role("button", name="Ash").click()
    expect(page.locator("#about-1")).to_have_text("Witnessed by Ash, Erik and Mira")
