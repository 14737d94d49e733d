"""A headless Chromium that notes every console error and every request to the outside."""

import shutil
from dataclasses import dataclass, field

import pytest

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
LOCAL = ("file:", "data:", "blob:", "about:", "http://127.0.0.1:")


@dataclass
class Tab:
    page: object
    errors: list = field(default_factory=list)
    outside: list = field(default_factory=list)

    def __post_init__(self):
        self.page.on("console", lambda said: said.type == "error" and self.errors.append(said.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.route(lambda url: not url.startswith(LOCAL), self._refuse)

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def open_tab(chromium):
    """Opens pages. The test fails if one of them logs an error or asks for anything outside."""
    context, tabs = chromium.new_context(viewport={"width": 1366, "height": 900}), []

    def open_tab(url):
        tabs.append(Tab(context.new_page()))
        tabs[-1].page.goto(url)
        return tabs[-1].page

    yield open_tab
    context.close()
    assert [(tab.errors, tab.outside) for tab in tabs] == [([], [])] * len(tabs)
