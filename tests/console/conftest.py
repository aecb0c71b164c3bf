import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def open_page(browser):
    """Each page has cookies of its own. A script's error, or a breach of the security policy, fails the test."""
    contexts, faults = [], []

    def open_page(server):
        contexts.append(
            browser.new_context(base_url=server.url, viewport={"width": 1360, "height": 820}, locale="en-GB")
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda it: it.type == "error" and "Failed to load" not in it.text and faults.append(it.text))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type != "alert" else faults.append("a script ran"))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def look():
    """With SCREENSHOTS=FOLDER, it keeps a picture of the page in both themes."""

    def look(page, name):
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page is wider than its window"
        for scheme in ("dark", "light") if "SCREENSHOTS" in os.environ else ():
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(os.environ["SCREENSHOTS"]) / f"{name}-{scheme}.png", full_page=True)

    return look
