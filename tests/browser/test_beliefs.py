from playwright.sync_api import expect

from tests.browser.conftest import press


def test_a_belief_is_made_from_suggested_evidence_and_leads_down_to_the_story(tale, either_page):
    tale.write("Erik returned the lost purse.", "mira")
    tale.write("Erik stole the purse.", "ash")
    page = either_page(tale.url("beliefs", "mira"))
    press(page, "New belief")
    page.get_by_label("About").select_option("erik")
    page.get_by_label("Statement").fill("He can be trusted with a purse.")
    if page.get_by_role("button", name="Suggest evidence").is_visible():
        press(page, "Suggest evidence")
    expect(page.locator(".citation .prose")).to_have_text(["Erik returned the lost purse."])
    page.get_by_label("For", exact=True).check()
    press(page, "Add belief")
    expect(page.locator(".belief")).to_contain_text("65%")

    press(page, "Revise")
    page.get_by_label("How firmly").fill("90")
    press(page, "Save")
    expect(page.locator(".chart circle")).to_have_count(2)
    first, second = (dot.bounding_box() for dot in page.locator(".chart circle").all())
    assert (first["x"] < second["x"], first["y"] > second["y"]) == (True, True)
    press(page, "entry 1")
    expect(page.locator(".entry:target")).to_contain_text("returned the lost purse")


def test_an_author_resolves_a_conflict_on_the_beliefs_tab(tale, either_page):
    for statement in ("Erik loves figs.", "Erik hates figs."):
        tale.believe("mira", statement)
    page = either_page(tale.url("beliefs", "mira"))
    press(page, "Resolve")
    page.get_by_label("Merge them").check()
    page.get_by_label("what replaces both").fill("Erik likes only ripe figs.")
    press(page, "Resolve")
    expect(page.locator(".belief .prose")).to_have_text(["Erik likes only ripe figs."])


def test_a_curator_resolves_a_conflict_in_the_admin(tale, curator, open_page):
    tale.believe("mira", "Erik is honest.", pro=[tale.remember("mira", "He returned the purse.")])
    lie = tale.believe("mira", "Erik is not honest.")
    page = open_page("/admin/", user=curator)
    page.get_by_role("link", name="Conflicts", exact=True).click()
    page.get_by_role("link", name="Erik is honest.").click()
    expect(page.locator(".field-sides")).to_contain_text("He returned the purse.")
    page.get_by_label("Keep the first").check()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("0 conflicts")).to_be_visible()
    last = tale.audits(lie)[-1]
    assert (last["change_type"], last["cause"], last["author"]) == (
        "deactivate",
        "resolution",
        "viewer",
    )


def test_the_admins_evidence_picker_offers_the_observers_memories_alone(tale, curator, open_page):
    tale.write("Erik returned the purse.", "mira", "ash")
    claim = tale.believe("mira", "Erik is honest.")
    page = open_page(f"/admin/claims/claim/{claim['id']}/change/", user=curator)
    page.locator(".field-supporting input[type=search]").press_sequentially("purse")
    expect(page.locator(".select2-results__option")).to_have_text(
        ["Mira: Erik returned the purse."]
    )
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("changed successfully")).to_be_visible()
    assert not tale.claim(claim)["unsupported"]


def test_the_admins_evidence_picker_follows_the_chosen_observer(tale, curator, open_page):
    tale.remember("mira", "A heron flew.")
    tale.remember("ash", "A bell rang.")
    page = open_page("/admin/claims/claim/add/", curator)
    offered = page.locator(".select2-results__option[aria-selected]")
    for observer, memory in [("Mira", "Mira: A heron flew."), ("Ash", "Ash: A bell rang.")]:
        page.locator(".field-observer .select2-selection").click()
        offered.filter(has_text=observer).click()
        expect(page.locator(".select2-selection__choice")).to_have_count(0)
        page.locator(".field-supporting .select2-selection").click()
        expect(offered).to_have_text([memory])
        offered.click()
