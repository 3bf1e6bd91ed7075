"""Chromium for tests. A page's console errors, and its requests to other hosts, fail its test."""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@contextmanager
def watched_page(browser, *, refusals=False, **options):
    """With `refusals`, the browser may log that the server refused a request."""
    faults = []

    def logged(message):
        is_refusal = refusals and message.text.startswith("Failed to load resource")
        if message.type in ("error", "warning") and not is_refusal:
            faults.append(message.text)

    def requested(request):
        if urlsplit(request.url).hostname not in (None, "127.0.0.1"):
            faults.append(request.url)

    with browser.new_context(**options) as context:
        context.on("console", logged)
        context.on("request", requested)
        context.on("weberror", lambda failure: faults.append(str(failure.error)))
        yield context.new_page()
    assert faults == []
