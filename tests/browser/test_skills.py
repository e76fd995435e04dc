from playwright.sync_api import expect

from tests.browser.conftest import press


def test_a_skill_is_trained_to_graduation_and_a_quest_is_accepted(tale, either_page):
    tale.learn("mira", "Reading", blocked_by="There is no book.")
    page = either_page(tale.url("skills", "mira"))
    press(page, "New skill")
    page.get_by_label("Name").fill("Bogenschießen")
    page.get_by_label("Teacher").select_option("erik")
    page.get_by_label("Subskill", exact=True).fill("Long shots")
    page.get_by_role("group", name="Subskills").get_by_label("Level").select_option("3")
    press(page, "Add skill")
    skill = page.locator(".skill", has_text="Bogenschießen")
    for progress, shown in [("60", "60%"), ("55", "15%")]:
        skill.get_by_label("What was learned").fill("Keep the elbow up.")
        skill.get_by_label("Progress to add").fill(progress)
        press(page, "Train")
        expect(skill.locator(".progress")).to_contain_text(shown)
    expect(skill).to_contain_text("novice")
    expect(skill.locator(".subskills")).to_contain_text("Long shots")
    expect(page.locator("#toasts")).to_contain_text("Bogenschießen is learned")
    press(page, "Bogenschießen")
    expect(page.locator(".memory")).to_have_count(2)

    press(page, "Quests")
    expect(page.locator(".quest")).to_contain_text("There is no book.")
    page.get_by_role("button", name="Accept").click()
    expect(page.locator(".quest.accepted")).to_be_visible()
    assert [quest["status"] for quest in tale.quests("mira")] == ["accepted"]


def test_switches_show_effective_levels_at_once(tale, open_page):
    tale.learn("mira", "Climbing", level=7, conditions={"injured": -2})
    tale.condition("mira", "Vertigo", "height > 10m", "-4 Climbing")
    page = open_page(tale.url("skills", "mira"))
    level = page.locator(".skill .level strong")
    page.get_by_label("injured").check()
    expect(level).to_have_text("7 → 5")
    page.get_by_label("Height (m)").press_sequentially("12")
    expect(level).to_have_text("7 → 1")
    assert tale.check("mira", "Climbing")["effective_level"] == 7
    press(page, "Make these the current states")
    assert tale.check("mira", "Climbing")["effective_level"] == 5


def test_traits_are_set_with_chips(tale, either_page):
    page = either_page(tale.url("memory-traits", "mira"))
    page.get_by_label("violence").check()
    page.get_by_role("group", name="Selective memory").get_by_role("textbox").fill("taxes, goats")
    page.get_by_label("When drunk").select_option("partial_blackout")
    press(page, "Save traits")
    expect(page.get_by_label("goats")).to_be_checked()
    traits = tale.api.get(tale.at("mira", "/memory-traits"))
    assert traits["selective_memory"] == ["violence", "taxes", "goats"]
    assert traits["memory_conditions"] == {"drunk": "partial_blackout"}
