from playwright.sync_api import expect

from tests.browser.conftest import press
from tests.stories.test_time_steps import TRIVIA, YEAR, remembers, write
from tests.worlds.test_chapters import NOVEL, tell


def test_the_author_accepts_waiting_time_after_seeing_what_is_forgotten(tale, open_page):
    tale.write(TRIVIA, "mira")
    write(tale, {"body": "A year passes.", "passes": YEAR, "is_tentative": True})
    page = open_page(tale.url("story", "saga"))
    press(page, "Accept…")
    expect(page.get_by_text(TRIVIA)).to_be_visible()
    press(page, "Accept")
    expect(page.locator("#waiting-time")).to_have_count(0)
    assert not remembers(tale)


def test_an_arrow_key_moves_the_slider_by_a_chapter(tale, open_page):
    tell(tale, NOVEL)
    page = open_page(tale.url("memories", "mira"))
    page.get_by_label("As of chapter").press("ArrowLeft")
    page.wait_for_url("**/vale@3/**")
    expect(page.locator(".slider output")).to_have_text("Chapter 2")
