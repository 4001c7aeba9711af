"""The user actions and page queries that the browser tests share."""

import csv
import io

import numpy as np
from playwright.sync_api import expect
from rasterio.io import MemoryFile

JOB_TIMEOUT_MS = 600_000
WAIT_TWO_FRAMES_SCRIPT = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def create_project(page, name):
    page.get_by_label("Project name").fill(name)
    page.get_by_role("button", name="Create project").click()
    expect(page.get_by_text("Drop a folder or files here")).to_be_visible()
    page.wait_for_url("**/data")
    return page.url.split("/")[-2]


def open_view(page, path):
    page.goto(f"{page.url.partition('#')[0]}#{path}")


def open_tab(page, tab):
    link = page.get_by_role("navigation", name="Views").get_by_role("link", name=tab)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def drop_files(page, *paths):
    """Drop `paths` on the page through the DevTools protocol, because a scripted event cannot contain a directory."""
    box = page.get_by_text("Drop a folder or files here").bounding_box()
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    # The page adds its drop listeners just after it is painted.
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 150)))")
    session = page.context.new_cdp_session(page)
    for event_type in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": event_type, "x": box["x"], "y": box["y"], "data": data})


def wait_for_tiles(page, *sources):
    for source in sources:
        expect(page.locator(f"img.leaflet-tile-loaded[src*='{source}']").first).to_be_attached(timeout=JOB_TIMEOUT_MS)
    expect(page.locator("img.leaflet-tile:not(.leaflet-tile-loaded)")).to_have_count(0, timeout=JOB_TIMEOUT_MS)


def wait_for_jobs(page):
    expect(page.get_by_role("progressbar")).to_have_count(0, timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("alert")).to_have_count(0)


def measure_warm_color_fraction(page):
    """Return the fraction of the map's pixels that are yellow or red, like the susceptibility classes."""
    with MemoryFile(page.get_by_role("application").screenshot()) as image, image.open() as dataset:
        red, _, blue = dataset.read()[:3].astype(int)
    return np.mean(red - blue > 60)


def download_file(page, control):
    with page.expect_download(timeout=JOB_TIMEOUT_MS) as download:
        control.click()
    return download.value.path().read_bytes()


def get_chart(page, title):
    return page.get_by_role("figure", name=title, exact=True)


def hover_for_tooltip(page, mark):
    """Hover over `mark` and return the tooltip. It waits for all charts first, because a late one moves the mark."""
    expect(page.get_by_role("heading", name="What the map relies on")).to_be_visible()
    expect(page.get_by_text("Loading")).to_have_count(0)
    page.evaluate(WAIT_TWO_FRAMES_SCRIPT)
    mark.hover()
    return page.get_by_role("tooltip")


def download_chart_rows(page, title):
    """Download the CSV of the chart `title`, and return its rows, including the header."""
    text = download_file(page, get_chart(page, title).get_by_role("button", name="CSV")).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text), quoting=csv.QUOTE_NONNUMERIC))
