"""Each page on a phone, in German for its long words. Light and dark take turns under axe."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.conftest import settle
from tests.worldream.access.test_routes import TABLE, name_of
from tests.worldream.routes import OWN_PAGES, PAGES, filled, furnish

WIDTH = 360
FRAGMENTS = ("mentions/", "hours/")  # parts of other pages
OTHERS = ["/", "/new/", "/imports/", "/account/", "/account/tokens/", "/notifications/", "/people/"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_no_page_is_wider_than_a_phone_or_has_a_serious_fault(tale, owner, open_page, scheme):
    owner.is_superuser = True
    owner.save()
    values = furnish(tale, "Donaudampfschifffahrtsgesellschaftskapitänsmützenabzeichen " * 3)
    routes = [route for route, _view in PAGES + OWN_PAGES if TABLE[name_of(route)]["GET"] != "-"]
    addresses = OTHERS + [filled(r, values, tale) for r in routes if not r.endswith(FRAGMENTS)]
    page = open_page("/", viewport={"width": WIDTH, "height": 740}, color_scheme=scheme)
    page.context.add_cookies([{"name": "django_language", "value": "de", "url": page.url}])
    axe, faults = Axe(), []
    for address in addresses[scheme == "dark" :: 2]:
        assert page.goto(address).ok, address
        settle(page)
        if page.evaluate("document.documentElement.scrollWidth") > WIDTH:
            faults.append((address, "too wide"))
        faults += [
            (address, fault["id"], fault["nodes"][0]["html"])
            for fault in axe.run(page).response["violations"]
            if fault["impact"] in ("serious", "critical")
        ]
    assert faults == []


def test_the_api_reference_asks_no_other_host_and_can_make_a_call(api, open_page, live_server):
    page, asked = open_page("/"), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/api/docs#/status/status_retrieve")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.get_by_label("auth-bearer-value").fill(api.headers["Authorization"].split()[1])
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close", exact=True).click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("The embedder is turned off")
    assert [url for url in asked if not url.startswith((live_server.url, "data:"))] == []


def test_a_menu_closes_on_escape_and_when_the_focus_leaves_it(open_page):
    page = open_page("/")
    menu, opener = page.locator(".menu[open]"), page.locator(".menu summary")
    opener.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    expect(menu).to_have_count(0)
    expect(opener).to_be_focused()
    opener.press("Enter")
    expect(menu).to_have_count(1)
    page.keyboard.press("Shift+Tab")
    expect(menu).to_have_count(0)
