"""The user actions and page queries that the tests of publications share."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tests.browser.actions import JOB_TIMEOUT_MS

MARKUP = "<img src=x onerror=alert(1)>"


@contextmanager
def open_visitor_page(browser, viewport):
    """Yield a signed-out page that fails its test on a script error, but not on a request that fails."""
    errors = []
    with browser.new_context(viewport=viewport, reduced_motion="reduce", timezone_id="America/Lima") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
    assert not errors


def submit_search(page, text):
    field = page.get_by_role("search").get_by_role("textbox")
    field.fill(text)
    field.press("Enter")


def get_assessment(page):
    return page.get_by_role("region", name="Answer")


def draw_polygon(page, start_label, finish_label, corners):
    page.get_by_role("button", name=start_label).click()
    for x, y in corners:
        page.get_by_role("application").click(position={"x": x, "y": y})
    page.get_by_role("button", name=finish_label).click()


def submit_publication(page, client, button_name="Publish"):
    """Click `button_name` once the preview is ready, and return the publication whose page then opens."""
    page.get_by_role("button", name=button_name, exact=True).click(timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("search")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    return client.get_json("/publications/" + page.url.split("/")[-1].split("?")[0])


def record_drawn_shapes(page):
    """Record the outlines that pages of `page` fill on a canvas, in `filledShapes`, since each last clearing."""
    page.add_init_script("""
        window.filledShapes = [];
        const { clearRect, fill } = CanvasRenderingContext2D.prototype;
        Object.assign(CanvasRenderingContext2D.prototype, {
            clearRect(...values) {
                filledShapes = filledShapes.filter((shape) => shape.context !== this);
                clearRect.apply(this, values);
            },
            fill(...values) {
                filledShapes.push({ context: this, color: this.fillStyle });
                fill.apply(this, values);
            },
        });""")


def wait_for_filled_shapes(page, color, count):
    script = "([color, count]) => filledShapes.filter((shape) => shape.color === color).length === count"
    page.wait_for_function(script, arg=[color, count])
