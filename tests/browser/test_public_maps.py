"""A visitor's use of a public map: coordinates, lost connections, other versions, and a phone's screen."""

from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from playwright.sync_api import expect

from tests.browser.actions import JOB_TIMEOUT_MS, download_file
from tests.browser.publication_actions import get_assessment, open_visitor_page, submit_publication, submit_search
from tests.browser.view_checks import PHONE_VIEWPORT, check_view
from tests.support.accounts import extract_link_token, make_unique_name
from tests.support.files import write_raster
from tests.support.projects import create_populated_project, get_study_center
from tests.support.publications import extract_pdf_pages, publish_run


@pytest.fixture(scope="module")
def public_map(client, server, area):
    study = client.wait_for_analysis(client.run_study(create_populated_project(client, area), models=["fr"]))
    publication = publish_run(client, study["runs"][0])
    set_public(client, publication, True)
    return SimpleNamespace(
        study=study,
        publication=publication,
        url=f"{server.address}/#/publications/{publication['id']}",
        center="{lat:.5f} {lon:.5f}".format(**get_study_center(study)),
    )


@pytest.fixture
def visitor_page(browser, public_map):
    with open_visitor_page(browser, PHONE_VIEWPORT) as page:
        page.clock.install()
        page.goto(public_map.url)
        expect(page.locator(".susceptibility .leaflet-tile-loaded").first).to_be_visible()
        yield page


def set_public(client, publication, is_public):
    client.request_json("PATCH", f"/publications/{publication['id']}", {"is_public": is_public})


def test_visitor_checks_a_location_by_keyboard_and_sees_no_members_controls(visitor_page):
    visitor_page.get_by_role("application").press("Enter")
    expect(visitor_page.get_by_role("heading", name="Confidence")).to_be_visible()
    expect(visitor_page.get_by_role("region", name="Many sites")).to_have_count(0)
    for name in ("Withdraw", "Sign out", "Save the sheets"):
        expect(visitor_page.get_by_role("button", name=name)).to_have_count(0)


def test_legend_is_collapsed_and_controls_are_large_on_a_phone(visitor_page):
    legend = visitor_page.get_by_role("group", name="Legend")
    expect(legend.get_by_text("moderate", exact=True)).to_be_hidden()
    legend.get_by_text("Legend").click()
    legend.get_by_text("moderate", exact=True).click()
    expect(legend.get_by_text("a geologist must assess the site")).to_be_visible()
    for control in visitor_page.get_by_role("button").all():
        assert min(control.bounding_box()[side] for side in ("width", "height")) >= 44, control.inner_text()
    check_view(visitor_page, "visitor")


def test_pasted_coordinates_are_checked_and_an_error_removes_the_last_result(visitor_page):
    expected_by_input = {
        "34.62 73.40": "34.62000° N, 73.40000° E",
        "34.5\t73.25": "34.50000° N, 73.25000° E",
        "S0.5 W0.25": "0.50000° S, 0.25000° W",
    }
    for text, expected in expected_by_input.items():
        submit_search(visitor_page, text)
        expect(get_assessment(visitor_page)).to_contain_text(expected)
        expect(visitor_page.get_by_role("alert")).to_have_count(0)
        submit_search(visitor_page, "3812345 345678")
        expect(visitor_page.get_by_role("alert")).to_contain_text("Give degrees")
        expect(get_assessment(visitor_page)).to_be_hidden()


def test_check_is_sent_again_after_a_dropped_connection(visitor_page, public_map):
    assessment = get_assessment(visitor_page)
    for retry_label in ("Check", "Try again"):
        visitor_page.route("**/site", lambda route: route.abort(), times=1)
        submit_search(visitor_page, public_map.center)
        expect(assessment.get_by_role("alert")).to_contain_text("not answering")
        visitor_page.get_by_role("button", name=retry_label).click()
        expect(assessment.get_by_role("heading", name="Confidence")).to_be_visible()


def test_missing_tiles_are_reported(visitor_page):
    visitor_page.route("**/tiles/**", lambda route: route.fulfill(body="not a picture"))
    visitor_page.reload()
    expect(visitor_page.get_by_role("alert")).to_contain_text("Part of the map did not load")


def test_online_backgrounds_are_credited_on_the_map(visitor_page):
    # The browser answers these requests itself, so none leaves the machine.
    visitor_page.route("https://**", lambda route: route.fulfill(body=""))
    map_view = visitor_page.get_by_role("application")
    visitor_page.get_by_label("Background").select_option("streets")
    credit = map_view.get_by_role("link", name="OpenStreetMap")
    expect(credit).to_have_attribute("href", "https://www.openstreetmap.org/copyright")
    visitor_page.get_by_label("Background").select_option("satellite")
    expect(map_view.get_by_text("Powered by Esri")).to_be_visible()
    expect(credit).to_have_count(0)


def test_user_who_is_not_a_member_signs_out(visitor_page, client, server, public_map):
    user = client.request_json("POST", "/users", {"name": make_unique_name("planner")})
    visitor_page.goto(f"{server.address}/#/sign-in/{extract_link_token(user['link'])}")
    visitor_page.wait_for_url("**/#/account")
    set_public(client, public_map.publication, False)
    visitor_page.goto(public_map.url)
    expect(visitor_page.get_by_role("heading", name="This map is not open to you")).to_be_visible()
    set_public(client, public_map.publication, True)
    visitor_page.reload()
    with visitor_page.expect_event("load"):
        visitor_page.get_by_role("button", name="Sign out").click()
    expect(visitor_page.get_by_role("search")).to_be_visible()
    assert visitor_page.request.get(f"{server.address}/api/v1/me").status == 401


def test_member_saves_map_sheets_and_finds_them_again(page, public_map):
    page.goto(public_map.url)
    form = page.get_by_role("form", name="Map sheets")
    form.get_by_label("Paper").select_option("A4")
    form.get_by_label("Scale, 1 to").fill("50000")
    pdf = download_file(page, form.get_by_role("button"))
    assert "1:50,000" in extract_pdf_pages(pdf)[0]
    page.reload()
    assert download_file(page, form.get_by_role("link", name="A4 at 1:50,000")) == pdf


def test_run_without_skill_is_published_only_after_acceptance(page, client, server, area, tmp_path):
    with rasterio.open(area.dem) as dem:
        noise = np.random.default_rng(0).random(dem.shape, np.float32)
        noise_path = write_raster(tmp_path / "noise.tif", noise, dem.transform, dem.crs)
    project = create_populated_project(client, area, factors=())
    client.upload_layers(project, "factor", noise_path)
    study = client.run_study(project, models=["fr"])
    page.goto(f"{server.address}/#/projects/{study['project_id']}/runs/{study['runs'][0]['id']}/publish")
    acceptance = page.get_by_label("I accept that this run has no skill")
    expect(acceptance).to_be_visible(timeout=JOB_TIMEOUT_MS)
    page.get_by_role("button", name="Publish", exact=True).click()
    expect(acceptance).to_be_focused()
    acceptance.check()
    assert not submit_publication(page, client)["has_skill"]
    expect(page.get_by_text("did no better than chance")).to_be_visible()


def test_open_page_learns_of_newer_private_and_withdrawn_versions(visitor_page, client, public_map):
    """This withdraws the module's publication, so it comes last."""
    submit_search(visitor_page, public_map.center)
    expect(get_assessment(visitor_page)).to_contain_text("This answer is from version 1")
    second = publish_run(client, public_map.study["runs"][0])
    current_link = visitor_page.get_by_role("link", name="Open the current version")
    visitor_page.clock.fast_forward("01:00")
    expect(visitor_page.get_by_text("There is a newer map: version 2. It is not open to the public")).to_be_visible()
    set_public(client, second, True)
    visitor_page.clock.fast_forward("01:00")
    expect(current_link).to_be_visible()

    client.request_json("DELETE", f"/publications/{public_map.publication['id']}")
    visitor_page.clock.fast_forward("01:00")
    expect(visitor_page.get_by_role("heading", name="This map has been withdrawn")).to_be_visible()
    expect(get_assessment(visitor_page)).to_have_count(0)
    check_view(visitor_page, "withdrawn")
    current_link.click()
    expect(get_assessment(visitor_page)).to_contain_text("This answer is from version 2")

    set_public(client, second, False)
    visitor_page.clock.fast_forward("01:00")
    expect(visitor_page.get_by_text("its owner has since made it private")).to_be_visible()
    check_view(visitor_page, "private")
