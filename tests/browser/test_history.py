from playwright.sync_api import expect

from core import jobs
from tests.browser.conftest import press, settle


def test_the_slider_goes_back_and_the_tabs_stay_there(either_page, tale):
    tale.write("Erik lent her the brass key.", "mira")
    tale.write("Erik is the traitor.", "mira")
    tale.believe("mira", "He is a traitor")
    page = either_page(tale.url("memory-timeline", "mira"))
    page.get_by_label("As of entry").fill("1")
    if (go := page.get_by_role("button", name="Go", exact=True)).is_visible():
        go.click()
    page.wait_for_url("**/vale@1/**")
    expect(page.locator("main")).to_contain_text("brass key")
    expect(page.locator("main")).not_to_contain_text("traitor")
    settle(page)
    press(page, "Beliefs")
    expect(page.locator("main")).to_contain_text("holds no beliefs yet")
    press(page, "Fork or rewind here")
    press(page, "Fork")
    expect(page.locator(".entry")).to_have_count(1)
    assert "vale~what-if-1" in page.url


def test_a_retcon_is_previewed_and_a_slip_is_mended_in_one_click(either_page, tale):
    entry = tale.write("The key is in the chapel.", "mira", speaker="ash")
    tale.believe("mira", "He hides things", about="ash", pro=entry["memories"][:1])
    tale.write("Fetch the key from the chapel.", "mira", speaker="erik")
    jobs.run_queued()
    page = either_page(tale.url("story", "saga"))
    press(page, "Erik was there")
    expect(page.locator(".slip")).to_have_count(0)
    assert len(tale.recall("erik", "chapel")) == 2

    press(page, "Edit entry 1")
    page.locator(".editor").get_by_label("Text").fill("The key is in the mill.")
    page.locator(".editor").get_by_role("button", name="Save").click()
    expect(page.locator(".changes")).to_contain_text("He hides things")
    assert tale.recall("mira", "mill") == []
    settle(page)
    page.locator(".editor").get_by_role("button", name="Save").click()
    expect(page.locator(".entry").first).to_contain_text("in the mill")
    assert tale.claims("mira")[0]["unsupported"] is True
