"""The journey of an editor and a planner on the public area: preview, publish, check sites, amend and compare."""

import json

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect

from tests.browser.actions import JOB_TIMEOUT_MS, download_file, open_tab, wait_for_tiles
from tests.browser.publication_actions import (
    MARKUP,
    draw_polygon,
    get_assessment,
    record_drawn_shapes,
    submit_publication,
    submit_search,
    wait_for_filled_shapes,
)
from tests.browser.view_checks import check_view
from tests.support.files import require_public_data, write_text, write_vector
from tests.support.publications import extract_pdf_pages

RED_ACTION = f"No building. {MARKUP}"
# The cliff's slope is 53 degrees.
CLIFF = 34.71527, 73.26688


@pytest.fixture(scope="module")
def study(client, tmp_path_factory):
    """Run a study of the public area, and then add synthetic villages, a road and parcels to its project."""
    require_public_data("pakistan")
    project = client.create_pakistan_project()
    study = client.run_study(project, models=["lr"], terrain={"factors": ["elevation", "slope", "aspect"]})
    directory = tmp_path_factory.mktemp("reference")
    lat, lon = CLIFF
    villages = shapely.points([(73.35, 34.55), (73.40, 34.62), (73.30, 34.68)])
    road = shapely.LineString([*shapely.get_coordinates(villages), (lon, lat)])
    parcels = [shapely.box(lon - 0.001, lat - 0.001, lon + 0.001, lat + 0.001), shapely.box(73.3, 34.6, 73.32, 34.62)]
    for role, name, geometries, columns in (
        ("features", "villages", villages, {"name": ["Lower Bridge", "Upper Bridge", MARKUP]}),
        ("features", "roads", [road], {"name": ["Valley Road"]}),
        ("zones", "parcels", parcels, {"APN": ["007-001", "007-002"], "OWNER_NAME": ["Jane Roe", "John Doe"]}),
    ):
        client.upload_layers(
            project, role, write_vector(directory / f"{name}.gpkg", geometries, "EPSG:4326", **columns)
        )
    return study


def test_editor_publishes_and_amends_a_zoning_on_which_sites_are_checked(page, client, server, study, tmp_path):
    record_drawn_shapes(page)
    page.goto(f"{server.address}/#/projects/{study['project_id']}/runs/{study['runs'][0]['id']}/publish")
    first = preview_and_publish(page, client)
    check_sites_by_search(page, client, first)
    check_drawn_parcel(page)
    check_uploaded_sites(page, first, tmp_path)
    amend_and_compare(page, client, first)


def preview_and_publish(page, client):
    level_table = page.get_by_role("table", name="Levels")
    expect(level_table).to_be_visible(timeout=JOB_TIMEOUT_MS)
    default_table_text = level_table.inner_text()
    page.get_by_label("Title").fill(f"Valley {MARKUP}")
    page.get_by_label("At least moderate from a slope of").fill("30")
    page.get_by_label("Name of level 4").fill("Red zone")
    page.get_by_label("Action of level 4").fill(RED_ACTION)
    page.get_by_label("Count landslides within").fill("1500")
    page.get_by_label("Reviewer").fill("R. Reviewer")
    page.get_by_role("button", name="Add a section").click()
    page.get_by_label("Heading of section 1").fill("Geology")
    page.get_by_label("Text of section 1").fill("Slates dip towards the river.")
    page.reload()
    expect(page.get_by_label("At least moderate from a slope of")).to_have_value("30")
    expect(level_table).to_contain_text("Red zone", timeout=JOB_TIMEOUT_MS)
    assert level_table.inner_text().replace("Red zone", "high") != default_table_text
    previewed_rows = [row.split("\t") for row in level_table.inner_text().splitlines()[1:]]
    wait_for_tiles(page, "/zoning/")
    check_view(page, "publish")

    publication = submit_publication(page, client)
    assert previewed_rows == [
        [
            level["name"],
            f"{level['zones']:,}",
            f"{level['area_km2']:,.2f}",
            f"{level['area_share']:.1%}",
            f"{level['held_out_share']:.1%}",
        ]
        for level in reversed(publication["zoning"]["levels"])
    ]
    assert publication["zoning"]["rules"]["steep_slopes"] == [30, 50]
    assert publication["sections"] == [{"heading": "Geology", "text": "Slates dip towards the river."}]
    expect(page.get_by_role("heading", name=f"Valley {MARKUP}")).to_be_visible()
    expect(page.get_by_text("Prepared by administrator. Reviewed by R. Reviewer.")).to_be_visible()
    expect(page.get_by_role("region", name="Actions")).to_contain_text(f"Red zone{RED_ACTION}")
    for label in ("Upper Bridge", "Valley Road", MARKUP):
        expect(page.get_by_role("application").get_by_text(label)).to_be_visible()
    check_view(page, "publication")
    return publication


def check_sites_by_search(page, client, publication):
    assessment = get_assessment(page)
    submit_search(page, "bridge")
    page.get_by_role("list", name="Matches").get_by_role("button", name="Upper Bridge").click()
    expect(assessment).to_contain_text("Upper Bridge, 34.62000° N, 73.40000° E")
    submit_search(page, "007001")
    expect(assessment).to_contain_text("007-001, Parcel")
    expect(assessment).to_contain_text(RED_ACTION)

    west, south, east, north = publication["bounds"]
    locations = np.random.default_rng(0).uniform((south, west), (north, east), (400, 2)).round(5)
    answers = (
        (lat, lon, client.get_json(f"/publications/{publication['id']}/site?lon={lon}&lat={lat}"))
        for lat, lon in locations
    )
    lat, lon, expected = next(
        answer for answer in answers if answer[2]["zoning"]["runout"] and answer[2]["landslides_nearby"] > 20
    )
    submit_search(page, f"{lon} {lat}")
    expect(page.get_by_role("alert")).to_contain_text("swapped")
    expect(assessment).to_be_hidden()
    submit_search(page, f"N{lat} E{lon}")
    zoning = expected["zoning"]
    for text in (zoning["level"]["action"], f"Zone {zoning['zones'][0]}", zoning["cause"]["text"]):
        expect(assessment).to_contain_text(text)
    expect(assessment).to_contain_text(zoning["runout"]["text"])
    expect(assessment).to_contain_text("the rating", timeout=60_000)
    # A change of size redraws the whole canvas.
    page.set_viewport_size({"width": 1500, "height": 901})
    wait_for_filled_shapes(page, "#ffffff", expected["landslides_nearby"])
    wait_for_filled_shapes(page, publication["reach_colour"], 1)
    check_view(page, "place")


def check_drawn_parcel(page):
    assessment = get_assessment(page)
    with page.expect_response(lambda response: response.url.endswith("/site")) as response_info:
        draw_polygon(page, "Draw a parcel", "Check this parcel", ((400, 300), (470, 310), (450, 370)))
    shares = [item for item in response_info.value.json()["zoning"]["shares"] if item["share"] > 0.001]
    assert shares
    for item in shares:
        expect(assessment.get_by_role("list", name="Shares")).to_contain_text(f"{item['name']}{item['share']:.1%}")
    page.get_by_label("Name of this site").fill("Plot 12, Mill Lane")
    with page.expect_download() as download:
        page.get_by_role("button", name="one-page PDF").click()
    assert download.value.suggested_filename == "Plot 12, Mill Lane.pdf"
    (text,) = extract_pdf_pages(download.value.path().read_bytes())
    assert "Plot 12, Mill Lane" in text
    page.reload()
    expect(assessment).to_contain_text("Plot 12, Mill Lane, Parcel")
    expect(assessment.get_by_role("status")).to_have_count(0)
    check_view(page, "parcel")


def check_uploaded_sites(page, publication, directory):
    lat, lon = CLIFF
    west, south, east, north = publication["bounds"]
    sites = {
        MARKUP: shapely.Point(lon, lat).buffer(0.002),
        "Off the map": shapely.Point(east + 0.01, lat).buffer(0.002),
    } | {
        f"House {index}": shapely.Point(location)
        for index, location in enumerate(np.linspace((west, south), (east, north), 42)[1:-1])
    }
    features = [
        {"type": "Feature", "geometry": item.__geo_interface__, "properties": {"name": name}}
        for name, item in sites.items()
    ]
    assessment, bulk_panel = get_assessment(page), page.get_by_role("region", name="Many sites")
    file_input = bulk_panel.locator("input[type=file]")
    file_input.set_input_files(write_text(directory / "a.csv", f"name,x,y\nA,{lon},{lat}\n"))
    bulk_panel.get_by_role("button", name="WGS 84 (EPSG:4326)").click()
    expect(bulk_panel).to_contain_text("1 checked")
    collection = json.dumps({"type": "FeatureCollection", "features": features})
    file_input.set_input_files(write_text(directory / "parcels.geojson", collection))
    expect(bulk_panel.get_by_role("listitem").first).to_have_text(f"{MARKUP}Red zone")
    bulk_panel.get_by_role("button", name="Off the map").click()
    expect(assessment.get_by_role("heading", name="not assessed")).to_be_visible()
    bulk_panel.get_by_role("button", name=MARKUP).click()
    expect(assessment).to_contain_text(RED_ACTION)
    page.get_by_label("Ground that a landslide could reach").check()
    check_view(page, "many-sites")
    assert MARKUP in download_file(page, bulk_panel.get_by_role("link", name="CSV")).decode()


def amend_and_compare(page, client, first):
    page.get_by_role("link", name="Its project").click()
    open_tab(page, "Publish")
    expect(page.get_by_label("Action of level 4")).to_have_value(RED_ACTION)
    expect(page.get_by_role("button", name="Discard the draft")).to_be_hidden()
    page.get_by_role("link", name="Amend version 1").click()
    expect(page.get_by_text("0 in the project's inventories")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("button", name="Publish the amendment")).to_be_disabled()
    # The outline surrounds the map's centre, through which the row of houses passes.
    size = page.get_by_role("application").bounding_box()
    corners = [(size["width"] / 2 + x, size["height"] / 2 + y) for x, y in ((-60, 70), (-60, -70), (60, -70), (60, 70))]
    draw_polygon(page, "Draw an override", "Use this outline", corners)
    page.get_by_label("Reason").fill(f"Open cracks {MARKUP}")
    page.get_by_label("Date").fill("2026-05-01")
    page.get_by_role("button", name="Add the override").click()
    expect(page.get_by_role("table", name="Changes of level")).to_contain_text("→ Red zone", timeout=JOB_TIMEOUT_MS)
    check_view(page, "amendment")
    second = submit_publication(page, client, "Publish the amendment")
    (override,) = second["zoning"]["overrides"]
    assert (second["amends_number"], override["level"], override["date"]) == (1, 4, "2026-05-01")
    center = shapely.geometry.shape(override["geometry"]).centroid
    submit_search(page, f"{center.y} {center.x}")
    expect(get_assessment(page)).to_contain_text(f"Open cracks {MARKUP}administrator, 1 May 2026")

    page.go_back()
    page.go_back()
    page.get_by_role("form", name="Comparison").get_by_role("button").click()
    changes = page.get_by_role("region", name="Changes")
    expect(changes).to_contain_text("From version 1 to version 2", timeout=JOB_TIMEOUT_MS)
    assert page.url.split("since=")[1].startswith(first["id"])
    house = changes.get_by_role("list", name="Affected sites").get_by_role("listitem").first
    expect(house).to_contain_text("→ Red zone")
    polygons = json.loads(download_file(page, changes.get_by_role("link", name="GeoJSON")))["features"]
    wait_for_filled_shapes(page, "#7a0177", len(polygons))
    check_view(page, "changes")
    house.get_by_role("button").click()
    expect(get_assessment(page)).to_contain_text(RED_ACTION)
