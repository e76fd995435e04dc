"""Take the README's screenshot: one of Maren's beliefs in the demo world."""

import argparse
import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.server import running_server

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "chrome"]
BELIEF = "Tobin was paid to darken the lamp."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the PNG file to write")
    output = parser.parse_args().output
    chromium = find_chromium()
    with (
        running_server(WORLDREAM_EMBEDDER="none", WORLDREAM_LLM_URL="", WORLDREAM_URL="") as server,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as browser,
    ):
        address = f"http://127.0.0.1:{server.connection.port}"
        name, value = server.cookie.split("=", 1)
        page = browser.new_page(viewport={"width": 1100, "height": 846}, locale="en-GB")
        page.context.add_cookies([{"name": name, "value": value, "url": address}])
        page.goto(address)
        open_belief(page)
        page.screenshot(path=output, animations="disabled")


def find_chromium() -> str:
    """Return the path of the browser, looking where the browser tests look."""
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    return path or sys.exit("Install Chromium, or set CHROMIUM.")


def open_belief(page: Page) -> None:
    """Go from the start page to the belief, as a new user would."""
    page.get_by_role("button", name="Explore the demo world").click()
    for link in ("Maren Quill", "Beliefs", BELIEF):
        page.get_by_role("link", name=link).first.click()
        page.wait_for_load_state("networkidle")
    page.get_by_role("heading", name="Confidence over time").wait_for()
    # A fresh load leaves no scroll position or focus ring in the picture.
    page.goto(page.url)
    page.mouse.move(0, 0)


if __name__ == "__main__":
    main()
