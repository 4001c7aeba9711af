"""The first start of the server, as the README describes it."""

import pytest
from playwright.sync_api import expect

from harness.server import Server
from tests.browser.actions import wait_for_tiles


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo") / "data", options=()) as server:
        yield server


def test_first_start_creates_finished_synthetic_demo(server):
    client = server.create_client()
    (demo,) = [project for project in client.get_json("/projects") if project["is_synthetic"]]
    (study,) = client.get_json(f"/projects/{demo['id']}/studies")
    assert "synthetic" in demo["name"]
    assert study["status"] == "successful"
    assert study["runs"][0]["metrics"]["auc"] > 0.7


def test_printed_link_opens_demo_map_labelled_synthetic(anonymous_page, server):
    anonymous_page.goto(server.sign_in_link)
    anonymous_page.get_by_role("link", name="Synthetic demo").click()
    expect(anonymous_page.get_by_text("Synthetic terrain and landslides")).to_be_visible()
    wait_for_tiles(anonymous_page, "/hillshade/", "/runs/")
    assert "sign-in" not in anonymous_page.url
