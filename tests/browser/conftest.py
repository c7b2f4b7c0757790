import os
import shutil
import socket
import threading
from pathlib import Path

import pytest
import uvicorn
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from services import serving
from study_kit import shared_app

expect.set_options(timeout=30_000)  # other tests share the processor

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 360, "height": 740}


def find_chromium(playwright):
    """The headless shell comes first: it is the same engine, for half the work."""
    chosen = os.environ.get("HEDGEROW_CHROMIUM", "chromium-headless-shell")
    names = [chosen, "chromium", "chromium-browser", "google-chrome"]
    found = (shutil.which(name) for name in [*names, playwright.chromium.executable_path])
    return next(filter(None, found), None)


@pytest.fixture(scope="module")
def chromium(missing_service):
    with sync_playwright() as playwright:
        path = find_chromium(playwright)
        if path is None:
            missing_service("Chromium not found: install it, or set HEDGEROW_CHROMIUM")
        browser = playwright.chromium.launch(executable_path=path, args=[*QUIET, "--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def app_address():
    """The app that `Site` calls, on a port. It saves starting a process for each test."""
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(shared_app(), log_config=None, lifespan="off"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = True
    thread.join()


@pytest.fixture
def address(request, database):
    """A test that runs commands gets the real `hedgerow serve` too."""
    if "hedgerow" in request.fixturenames:
        with serving() as site:
            yield site
    else:
        shared_app().state.database = database
        yield request.getfixturevalue("app_address")


@pytest.fixture
def new_page(chromium, address):
    """Open a page in a fresh profile. A script error or a blocked resource fails the test."""
    contexts, errors = [], []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            errors.append(message.text)

    def open_page(**options):
        contexts.append(chromium.new_context(base_url=address, **{"viewport": DESKTOP} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", note_violation)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def inspect(pytestconfig):
    """Check a page with axe, light on a desktop and dark on a phone, and take its pictures."""
    axe, folder = Axe(), pytestconfig.getoption("--screenshots")

    def check(page, name):
        own_size = page.viewport_size
        for look, size, scheme in (("phone", PHONE, "dark"), ("desktop", DESKTOP, "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            if folder:
                page.screenshot(path=Path(folder) / f"{name}-{look}.png", full_page=True)
            results = axe.run(page)
            assert results.violations_count == 0, f"{name}, {look}: {results.generate_report()}"
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        page.set_viewport_size(own_size or DESKTOP)

    return check
