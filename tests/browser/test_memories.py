from playwright.sync_api import expect

from analysis.meaning.rating import Rating
from tests.browser.conftest import press


def test_a_user_adds_moves_forgets_and_restores_a_memory(tale, either_page):
    tale.add("place", "Tavern")
    page = either_page(tale.url("memories", "mira"))
    press(page, "New memory")
    page.get_by_label("What is remembered").fill("The Baron is planning something.")
    page.get_by_label("Importance").fill("2")
    page.get_by_label("Place").select_option("tavern")
    page.get_by_label("Erik").check()
    press(page, "Add memory")
    card = page.locator(".memory")
    for part in ("Just now", "The Baron is planning", "Tavern", "Erik", "Forgotten in three days"):
        expect(card).to_contain_text(part)
    expect(card.get_by_role("img", name="Importance 2 of 10")).to_be_visible()

    press(page, "To medium-term")
    press(page, "Medium-term 1")
    press(page, "Forget")
    page.get_by_label("Repressed").check()
    press(page, "Forget")
    press(page, "Archive 1")
    expect(card).to_contain_text("Repressed")
    press(page, "Restore")
    expect(page.get_by_role("link", name="Medium-term 1")).to_be_visible()
    assert tale.held("mira")[0]["pinned"]


def test_aging_shows_a_preview_first(tale, either_page):
    tale.write("Erik carried the apples to the market.", "mira")
    page = either_page(tale.url("memories", "mira"))
    press(page, "Age memories")
    page.get_by_label("Go to").fill("+4 days")
    press(page, "Preview")
    expect(page.locator(".outcome")).to_contain_text("Moved to medium-term")
    assert tale.held("mira")[0]["tier"] == "short"
    press(page, "Apply")
    expect(page.get_by_role("link", name="Medium-term 1")).to_be_visible()


def test_the_timeline_draws_memories_by_age_and_tier(tale, either_page):
    tale.remember("mira", "The old fire.", tier="long", timestamp="1190-01-01")
    tale.remember("mira", "The spring fair.", tier="medium", timestamp="1203-04-01")
    tale.write("A heron flew.", "mira")
    page = either_page(tale.url("memories", "mira"))
    press(page, "Timeline")
    dots = [page.locator(f".dot.{tier} circle") for tier in ("long", "medium", "short")]
    old, middle, new = (dot.bounding_box() for dot in dots)
    assert old["x"] < middle["x"] < new["x"]
    assert old["y"] > middle["y"] > new["y"]
    dots[0].click()
    expect(page.locator(".memory .prose")).to_have_text(["The old fire."])


def test_the_context_viewer_says_why(rated, tale, either_page):
    rated[None] = Rating(things=["fire"])
    tale.remember("mira", "The fire killed her sister.", tier="long")
    page = either_page(tale.url("character", "mira"))
    page.get_by_label("What is going on?").fill("A fire breaks out.")
    press(page, "Save and update")
    expect(page.locator(".listing.formative")).to_contain_text("Triggered by: fire")
    assert tale.api.get(tale.at("mira", "/situation"))["situation"] == "A fire breaks out."
