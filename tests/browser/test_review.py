from playwright.sync_api import expect

from tests.browser.conftest import settle
from tests.stories.test_review import doubt


def test_each_question_is_settled_by_one_key(tale, open_page):
    first, second = (tale.write(text, "mira", speaker="mira") for text in ("Hush.", "Who, me?"))
    doubt(tale, first, "witness", "erik")
    for who in ("mira", "ash"):
        doubt(tale, second, "speaker", who)
    page = open_page(tale.url("story", "saga"))
    page.get_by_role("link", name="Review the guesses").click()
    for heading, key in [("Is Erik there", "s"), ("Who says this", "2"), ("Is Erik there", "y")]:
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        settle(page)
        page.keyboard.press(key)
    expect(page.get_by_text("Nothing is in doubt")).to_be_visible()
    assert (tale.texts("erik"), tale.texts("ash")) == (["Mira: Hush."], ["Ash: Who, me?"])
