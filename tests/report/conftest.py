import os
import shutil
from itertools import count

import pytest
from playwright.sync_api import sync_playwright

import cpp_solver as cpp

FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom no sandbox starts
        settings = {"args": FLAGS.split(), "chromium_sandbox": not is_root}
        yield playwright.chromium.launch(executable_path=program, **settings)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if a script does, or opens a dialog, or asks the network."""
    faults, pages = [], []

    def open_file(path, width=1920, height=1080, **settings):
        page = browser.new_page(viewport={"width": width, "height": height}, **settings)
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url[:5] in ("file:", "data:") or faults.append(sent))
        page.goto(path.resolve().as_uri())
        return page

    yield open_file
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def report(visit, tmp_path):
    """Opens the page of an explanation, or of a result with its data and options."""
    numbers = count()

    def write_and_open(outcome, data=None, *, window=(1920, 1080), **options):
        path = tmp_path / f"{next(numbers)}.html"
        cpp.write_report(outcome, path, data, **options)
        return visit(path, *window)

    return write_and_open
