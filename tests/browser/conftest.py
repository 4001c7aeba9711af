"""The fixtures that provide a Chromium page."""

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from harness.browser import launch_browser
from tests.support.files import skip_or_fail_in_ci

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch_browser(playwright)
        except Error as error:
            skip_or_fail_in_ci(f"Chromium would not start; put it on the PATH. {error.message[:200]}")
        yield browser
        browser.close()


@pytest.fixture
def expected_statuses():
    """Return the HTTP error statuses that the page may receive. A test that provokes another one adds it."""
    return {401}


@pytest.fixture
def anonymous_page(browser, server, expected_statuses):
    """Yield a signed-out page that fails its test on any script error, and on any request to another host."""
    errors, allowed_prefixes = [], (server.address, "data:", f"blob:{server.address}")
    # Without a GPU, an animated spinner or progress bar uses half a core, so motion is reduced.
    with browser.new_context(viewport={"width": 1500, "height": 900}, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on(
            "console",
            lambda message: (
                message.type == "error"
                and not any(str(status) in message.text for status in expected_statuses)
                and errors.append((message.text, message.location["url"]))
            ),
        )
        page.on("request", lambda request: request.url.startswith(allowed_prefixes) or errors.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not errors


@pytest.fixture
def page(anonymous_page, server, client):
    anonymous_page.goto(f"{server.address}/#/sign-in/{client.key}")
    expect(anonymous_page.get_by_role("heading", name="Projects")).to_be_visible()
    return anonymous_page
