import os
import shutil

import duckdb
import pytest
from playwright.sync_api import sync_playwright

from wardhouse.report.page import write_report
from wardhouse.workspace import Workspace

# Chromium would otherwise call home when it starts.
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


@pytest.fixture(scope="session")
def report(demo, tmp_path_factory):
    """The demo's report, made in a directory that holds nothing but the warehouse."""
    directory = tmp_path_factory.mktemp("report")
    shutil.copy(demo / "warehouse.duckdb", directory)
    return write_report(Workspace(directory))


@pytest.fixture(scope="session")
def warehouse(report):
    with duckdb.connect(report.parent.parent / "warehouse.duckdb", read_only=True) as connection:
        yield connection


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[*OFFLINE_FLAGS, "--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser):
    """Opens a report. Any console message, script error or request for more than that one file fails the test."""
    context, errors = browser.new_context(offline=True), []

    def open_page(path):
        page = context.new_page()
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("request", lambda request: request.url == path.as_uri() or errors.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert errors == []
