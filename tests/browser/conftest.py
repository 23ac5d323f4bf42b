import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support.apiserver import apiserver  # noqa: F401
from tests.support.browser import chromium, find_chromium
from tests.support.server import Server

# These limits only end a hang.
expect.set_options(timeout=30_000)


# Playwright keeps an event loop running on this thread, which no other test must find there.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs Chromium on PATH, or in $CHROMIUM"
        )
    with chromium() as launched:
        yield launched


@contextmanager
def watched_tab(browser):
    """A tab, and its script errors, policy violations and requests to other hosts."""
    faults = []
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(90_000)
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        local = ("http://127.0.0.1:", "blob:", "data:")
        tab.on(
            "request", lambda request: request.url.startswith(local) or faults.append(request.url)
        )
        yield tab, faults


@pytest.fixture
def page(browser):
    with watched_tab(browser) as (tab, faults):
        yield tab
    assert faults == []


@pytest.fixture(scope="module")
def shared_tab(browser):
    """Far quicker than a new one for each of many pages."""
    with watched_tab(browser) as watched:
        yield watched


@pytest.fixture(scope="package")
def demo():
    with Server("--demo", module="tests.support.demo_fleet") as server:
        yield server
