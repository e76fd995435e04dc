import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import PASSWORD, needed

NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome"]


@pytest.fixture(scope="package")
def chromium():
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    needed(path, "Install Chromium, or set CHROMIUM.")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop, which Django would mistake for asynchronous code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium, live_server, owner):
    """A logged-in page. A script error or a breach of the content policy fails the test."""
    contexts, errors = [], []

    def open_at(address, user=owner, **options):
        contexts.append(chromium.new_context(base_url=live_server.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "console", lambda line: "Content Security" in line.text and errors.append(line.text)
        )
        page.goto(f"/login/?next={address}")
        page.get_by_label("Name").fill(user.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.wait_for_url(lambda url: "/login/" not in url)
        return page

    yield open_at
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture(params=[True, False], ids=["htmx", "no-javascript"])
def either_page(request, open_page):
    return lambda address: open_page(address, java_script_enabled=request.param)


def press(page, name):
    """Click a button or a link, and wait until htmx has readied whatever came back."""
    page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
    settle(page)


def settle(page):
    page.wait_for_selector(".htmx-request, .htmx-swapping, .htmx-settling", state="detached")
    page.wait_for_load_state()
