"""Launch a real Chromium for tests and benchmarks."""

import shutil

from playwright.sync_api import Browser, Playwright

# The headless shell is first because the full browser spends over a second of CPU on each window's hidden toolbars.
_PROGRAMS = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"


def launch_browser(playwright: Playwright) -> Browser:
    """Launch the first browser that is on the PATH, or else the one that Playwright installed."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    return playwright.chromium.launch(executable_path=program)
