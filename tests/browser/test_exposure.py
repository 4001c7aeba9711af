"""Earlier checks, exposure, and the links to a publication, on the public area with synthetic buildings and roads."""

import re
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from tests.browser.actions import JOB_TIMEOUT_MS
from tests.browser.publication_actions import MARKUP, get_assessment, open_visitor_page, submit_publication
from tests.browser.view_checks import PHONE_VIEWPORT, check_view
from tests.support.files import require_public_data, write_vector
from tests.support.publications import extract_pdf_pages, publish_run, run_site_check

BUILDING_COUNT = 60


@pytest.fixture(scope="module")
def valley(client, server, tmp_path_factory):
    require_public_data("pakistan")
    project = client.create_pakistan_project()
    study = client.wait_for_analysis(client.run_study(project, models=["fr"], terrain={"factors": ["slope", "aspect"]}))
    directory = tmp_path_factory.mktemp("valley")
    rng = np.random.default_rng(0)
    centers = shapely.points(rng.uniform((73.38, 34.60), (73.42, 34.64), (BUILDING_COUNT, 2)))
    buildings_path = write_vector(
        directory / "buildings.gpkg",
        shapely.buffer(centers, 2e-4, cap_style="square"),
        "EPSG:4326",
        APN=[f"007-{index:03d}" for index in range(BUILDING_COUNT)],
        OWNER_NAME=[f"Owner {index}" for index in range(BUILDING_COUNT)],
        population=rng.integers(1, 12, BUILDING_COUNT),
    )
    road = shapely.LineString([(73.35, 34.55), (73.40, 34.62), (73.30, 34.68), (73.27, 34.715)])
    wards = [shapely.box(73.2, 34.5, 73.6, 34.62), shapely.box(73.2, 34.62, 73.6, 34.8)]
    road_path = write_vector(directory / "roads.gpkg", [road], "EPSG:4326", name=["Valley Road"])
    wards_path = write_vector(directory / "wards.gpkg", wards, "EPSG:4326", name=["South ward", MARKUP])
    for role, path in (("zones", buildings_path), ("features", road_path), ("zones", wards_path)):
        client.upload_layers(project, role, path)
    publication = publish_run(client, study["runs"][0])
    return SimpleNamespace(
        project=project,
        run=study["runs"][0],
        publication=publication,
        url=f"{server.address}/#/publications/{publication['id']}",
        buildings_path=buildings_path,
        road_path=road_path,
    )


def read_viewport(page):
    """Return the latitude, longitude and zoom level that the map has saved in the page's URL."""
    page.wait_for_url(re.compile("view="))
    return [float(number) for number in re.search(r"view=([^&]+)", page.evaluate("location.hash"))[1].split(",")]


def test_check_is_renamed_summed_by_district_and_found_again(page, client, valley):
    page.goto(valley.url)
    panel = page.get_by_role("region", name="Many sites")
    panel.locator("input[type=file]").set_input_files(valley.buildings_path)
    site_list = panel.get_by_role("list", name="Sites, the gravest first")
    expect(site_list).to_contain_text("007-0", timeout=JOB_TIMEOUT_MS)
    panel.get_by_label("Name the sites by").select_option("OWNER_NAME")
    expect(site_list).to_contain_text("Owner")
    panel.get_by_label("Sum by the districts in").select_option(label="wards")
    expect(panel.get_by_role("table", name="Exposure by district")).to_contain_text(MARKUP)
    job_id = re.search(r"check=([\w-]+)", page.url)[1]
    exposure = client.get_json(f"/jobs/{job_id}/tables/exposure.json")
    sums = [f"{row[exposure['columns'].index('sum of population')]:.0f}" for row in reversed(exposure["rows"])]
    expect(panel.get_by_role("row", name="sum of population").get_by_role("cell")).to_have_text(sums)
    panel.get_by_role("heading", name="By district").scroll_into_view_if_needed()
    check_view(page, "exposure")

    page.goto(valley.url)
    page.reload()
    checks = panel.get_by_role("list", name="Earlier checks")
    expect(checks.get_by_role("listitem").first).to_contain_text("60 sites, named by OWNER_NAME, summed by wards")
    checks.scroll_into_view_if_needed()
    check_view(page, "earlier-checks")
    checks.get_by_role("link", name="buildings.gpkg").last.click()
    expect(site_list).to_contain_text("007-0")
    latitude, longitude, zoom = read_viewport(page)
    assert (latitude, longitude) == pytest.approx((34.62, 73.40), abs=0.005)
    assert zoom >= 13


def test_highest_ranked_segment_is_assessed(page, client, valley):
    job = run_site_check(client, valley.publication, valley.road_path)
    page.goto(f"{valley.url}?check={job['id']}")
    segment = job["result"]["first_segments"][0]["properties"]
    page.get_by_role("list", name="Segments, the gravest first").get_by_role("button").first.click()
    expect(get_assessment(page)).to_contain_text(segment["action"])
    expect(get_assessment(page).get_by_role("heading", name="Level: high")).to_be_visible()
    page.get_by_role("heading", name="Segments of lines").scroll_into_view_if_needed()
    check_view(page, "segments")


def test_map_link_offers_the_current_version_first(page, server, valley):
    page.goto(f"{server.address}/#/projects/{valley.project}/sharing")
    page.get_by_label("What it is for").fill("County GIS")
    page.get_by_role("button", name="Make map link").click()
    for label in ("WMTS", "XYZ tiles", "TileJSON", "OGC API Features", "GeoTIFF", "STAC"):
        url = page.get_by_label(label, exact=True).input_value().format(z=0, x=0, y=0)
        assert "/publications/current/" in url
        assert httpx.get(url, trust_env=False, follow_redirects=True).status_code == 200
    check_view(page, "map-links")


def test_address_of_the_current_version_opens_the_next_one_with_its_exposure(page, browser, client, server, valley):
    client.request_json("PATCH", f"/publications/{valley.publication['id']}", {"is_public": True})
    page.goto(valley.url)
    page.get_by_text("Links for people and for a GIS").click()
    current_url = page.get_by_label("This page", exact=True).input_value()
    assert httpx.get(page.get_by_label("WMTS", exact=True).input_value(), trust_env=False).status_code == 200
    page.get_by_label("STAC", exact=True).scroll_into_view_if_needed()
    check_view(page, "publication-links")

    page.goto(f"{server.address}/#/projects/{valley.project}/runs/{valley.run['id']}/publish")
    fields = page.get_by_role("group", name="Exposure in the report")
    fields.get_by_label("roads", exact=True).check()
    expect(fields.get_by_role("checkbox", checked=True)).to_have_count(1)
    fields.get_by_label("buildings", exact=True).check()
    fields.get_by_label("Districts", exact=True).select_option(label="wards")
    second = submit_publication(page, client)
    report = " ".join(extract_pdf_pages(client.get(f"/publications/{second['id']}/files/report.pdf").content))
    assert all(text in report for text in ("Sum of population", "Valley Road", "South ward"))
    client.request_json("PATCH", f"/publications/{second['id']}", {"is_public": True})
    with open_visitor_page(browser, PHONE_VIEWPORT) as visitor_page:
        visitor_page.goto(current_url)
        expect(visitor_page.get_by_text("Version 2, published")).to_be_visible()
        assert visitor_page.url == current_url
