import os
import shutil

import pytest

NAMES = ["chromium", "chromium-browser", "google-chrome"]


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    found = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if not found:
        pytest.fail("no Chromium found: put it on PATH, or name it in $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that reaches only files and loopback; `page.refused` lists what else it asked for."""
    page = browser.new_page(viewport={"width": 1400, "height": 1000})
    page.set_default_timeout(60_000)
    page.refused = []
    page.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "blob:", "file:")),
        lambda route: (page.refused.append(route.request.url), route.abort()),
    )
    yield page
    page.close()
