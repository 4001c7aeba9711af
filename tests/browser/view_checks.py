"""The accessibility and layout checks that every view must pass."""

import os
from pathlib import Path

from tests.browser.actions import WAIT_TWO_FRAMES_SCRIPT, wait_for_tiles
from tests.support.files import skip_or_fail_in_ci

_AXE_PATH = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
_OVERFLOW_HEIGHT_SCRIPT = (
    "((view) => view ? view.scrollHeight - view.clientHeight : 0)(document.querySelector('.scroller'))"
)
_SERIOUS_VIOLATIONS_SCRIPT = """async () => {
    const rules = axe._audit.rules.filter((rule) => rule.enabled && !rule.tags.includes("experimental"));
    const runOnly = rules.filter((rule) => ["serious", "critical"].includes(rule.impact)).map((rule) => rule.id);
    const { violations } = await axe.run({ runOnly, resultTypes: ["violations"] });
    return violations.map((violation) => [violation.id, violation.nodes[0].html.slice(0, 200)]);
}"""
PHONE_VIEWPORT = {"width": 390, "height": 800}


def check_view(page, name):
    """Assert that `page` has no serious axe-core violation and no horizontal overflow, at its own and a phone's width.

    If SCREENSHOTS is set, screenshots are saved in that directory, with `name` as their prefix.
    """
    if not _AXE_PATH.exists():
        skip_or_fail_in_ci("axe-core is not installed. Run npm ci.")
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE_PATH.read_text())
    original_viewport = page.viewport_size
    for size in (original_viewport, PHONE_VIEWPORT):
        page.set_viewport_size(size)
        page.evaluate(WAIT_TWO_FRAMES_SCRIPT)
        assert page.evaluate(_SERIOUS_VIOLATIONS_SCRIPT) == [], name
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
        if directory := os.environ.get("SCREENSHOTS"):
            # The viewport is made taller, so that the screenshot includes all of a scrolling view.
            page.set_viewport_size(size | {"height": size["height"] + page.evaluate(_OVERFLOW_HEIGHT_SCRIPT)})
            page.wait_for_timeout(700)
            wait_for_tiles(page)
            page.screenshot(path=f"{directory}/{name}-{size['width']}.png", full_page=True)
    page.set_viewport_size(original_viewport)
