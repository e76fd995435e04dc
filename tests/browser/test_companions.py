from playwright.sync_api import expect

from core import jobs
from tests.browser.conftest import press

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}


def add_chips(page, group, *items):
    box = page.get_by_role("group", name=group).get_by_role("textbox")
    for item in items:
        box.fill(item)
        box.press("Enter")


def test_both_profiles_are_filled_in_edited_and_deleted_on_a_phone(api, open_page):
    page = open_page("/profiles/", **PHONE)

    def tab(name):
        page.get_by_role("tab", name=name).click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    press(page, "Create")
    page.get_by_label("Occupation").fill("Cartographer")
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    tab("Life")
    add_chips(page, "Important people", "Lin, Oda", "Bo")
    tab("Rules")
    add_chips(page, "Your own rules", "No emoji, ever")
    press(page, "Create")
    press(page, "Create")
    add_chips(page, "Expertise", "Surveying")
    tab("Projects")
    page.get_by_placeholder("Project").fill("Delta")
    page.get_by_placeholder("Milestone").fill("Draft")
    press(page, "Another milestone")
    page.get_by_placeholder("Milestone").last.fill("Print")
    press(page, "Another project")
    page.get_by_placeholder("Project").last.fill("Atlas")
    tab("Habits")
    page.get_by_label("Monday", exact=True).fill("9am-6pm")
    press(page, "Use Monday’s hours")
    expect(page.locator(".week rect")).to_have_count(5)
    press(page, "Create")
    expect(page.locator("#briefing")).to_contain_text("Friday 09:00-18:00")
    user, work = api.get("/v1/memories").values()
    assert (user["people"], user["custom_rules"]) == (["Lin", "Oda", "Bo"], ["No emoji, ever"])
    projects = [
        (project["name"], project["key_milestones"]) for project in work["current_projects"]
    ]
    assert projects == [("Delta", ["Draft", "Print"]), ("Atlas", [])]

    press(page, "Edit")
    tab("Life")
    page.get_by_label("Oda").uncheck()
    press(page, "Save")
    page.get_by_role("link", name="Edit").last.click()
    tab("Projects")
    press(page, "Remove project")
    press(page, "Save")
    assert api.get("/v1/memories") == {
        "user": user | {"people": ["Lin", "Bo"]},
        "work": work | {"current_projects": work["current_projects"][1:]},
    }

    for _ in range(2):
        press(page, "Edit")
        press(page, "Delete")
        press(page, "Delete")
    assert api.get("/v1/memories") == {"user": None, "work": None}


def test_a_conversation_is_saved_condensed_and_rescored(reader, api, open_page):
    page = open_page("/companions/assistant/")
    press(page, "/memory-save")
    page.get_by_label("Transcript").fill("Me: haha, I missed you\nAssistant: Likewise.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".conversation blockquote")).to_contain_text("haha, I missed you")
    press(page, "/sleep")
    expect(page.locator("#layers")).to_contain_text("When they joke")
    press(page, "Rescore")
    page.get_by_role("spinbutton", name="Humour").fill("0")
    press(page, "Save")
    expect(page.locator(".radar")).to_contain_text("Humour0.45")


def test_the_graph_leads_to_a_relationship(all_models, tale, open_page):
    tale.write("Erik rescued Mira.", "mira", "erik")
    jobs.run_queued()
    page = open_page(tale.url("relationships", "mira"))
    page.locator(".graph a", has_text="Erik").last.locator("circle").click(
        position={"x": 20, "y": 6}
    )
    expect(page.locator("h1")).to_have_text("Erik")
    page.locator(".tile.bond").click()
    expect(page.locator(".conversation")).to_contain_text("Did a kindness")
