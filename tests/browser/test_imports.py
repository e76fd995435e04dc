from playwright.sync_api import expect

from core import jobs
from tests.browser.conftest import press
from tests.exchange import files


def drop(page, name, data):
    file = {"name": name, "mimeType": "text/plain", "buffer": files.encoded(data)}
    page.locator("[type=file]").set_input_files(file)
    if (button := page.get_by_role("button", name="Preview", exact=True)).is_visible():
        button.click()


def test_a_story_is_dropped_corrected_imported_and_undone(either_page, owner):
    page = either_page("/imports/")
    drop(page, "broken.json", '{"name": ')
    expect(page.locator(".errorlist")).to_contain_text("cut off")
    drop(page, "mill.md", files.PROSE)
    page.get_by_role("combobox", name="Ash", exact=True).fill("Oda")
    page.locator("#scene-1").get_by_label("Erik", exact=True).uncheck()
    page.get_by_role("button", name="Update the preview").click()
    expect(page.locator("#scene-1")).to_contain_text("Set by you")
    expect(page.locator("#scene-4").get_by_label("Oda", exact=True)).to_be_checked()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("progress")).to_be_visible()
    jobs.run_queued()
    if (again := page.get_by_role("link", name="Look again")).is_visible():
        again.click()
    expect(page.locator("#progress")).to_contain_text("Imported")
    holders = owner.worlds.get().main.remembrances.values_list("character__slug", flat=True)
    assert sorted(holders) == ["mira", "mira", "oda"]
    page.get_by_text("Undo this import").click()
    press(page, "Undo")
    jobs.run_queued()
    assert not owner.worlds.exists()
