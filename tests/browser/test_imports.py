from collections import Counter

from playwright.sync_api import expect

from core import jobs
from tests.browser.conftest import press
from tests.transfer import files
from tests.transfer.conftest import download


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
    assert sorted(holders) == ["mira", "mira", "mira", "oda"]
    page.get_by_text("Undo this import").click()
    press(page, "Undo")
    jobs.run_queued()
    assert not owner.worlds.exists()


def test_the_narrator_and_the_ticks_follow_two_renames(open_page, owner):
    page = open_page("/imports/")
    drop(page, "lodger.md", files.MEMOIR)
    narrator, first_scene = page.get_by_label("Who is “I”?"), page.locator("#scene-1")

    def update(**names):
        for old, new in names.items():
            page.get_by_role("combobox", name=old, exact=True).fill(new)
        press(page, "Update the preview")

    page.get_by_label("Further characters").fill("Oda")
    update(Pell="Tom Pell")
    expect(narrator).to_have_value("Tom Pell")
    first_scene.get_by_label("Oda", exact=True).check()
    update(Oda="Oda Voss")
    update(Pell="Doctor Pell", Oda="Mrs Voss")
    expect(narrator).to_have_value("Doctor Pell")
    ticked = [box.input_value() for box in first_scene.locator("input:checked").all()]
    assert sorted(ticked) == ["Crane", "Doctor Pell", "Hobb", "Mrs Voss"]
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("progress")).to_be_visible()
    jobs.run_queued()
    holders = owner.worlds.get().main.remembrances.values_list("character__title", flat=True)
    assert Counter(holders) == {"Doctor Pell": 5, "Crane": 4, "Hobb": 4, "Mrs Voss": 4}


def test_an_archive_is_given_a_name(open_page, tale, owner):
    page = open_page("/imports/")
    drop(page, "vale.zip", download(tale.api, "/worlds/vale/archive"))
    expect(page.get_by_label("Name of the new world")).to_have_value("Vale")
    page.get_by_label("Name of the new world").fill("Vale, second draft")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("progress")).to_be_visible()
    jobs.run_queued()
    worlds = dict(owner.worlds.values_list("slug", "title"))
    assert worlds == {"vale": "Vale", "vale-second-draft": "Vale, second draft"}
