"""The pages of a publication that release 0.3.0 stored, which has classes and no zoning."""

import pytest
from playwright.sync_api import expect

from harness.server import Server
from tests.browser.actions import JOB_TIMEOUT_MS, wait_for_tiles
from tests.browser.publication_actions import get_assessment, open_visitor_page, submit_search
from tests.browser.view_checks import check_view
from tests.releases.probes import BACKUP_NAME, RELEASES_DIRECTORY
from tests.support.projects import get_study_center


@pytest.mark.slow
def test_publication_without_zoning_keeps_its_classes_and_advises_its_editors(browser, tmp_path):
    server = Server(tmp_path / "data")
    server.run_command("restore", str(RELEASES_DIRECTORY / "0.3.0" / BACKUP_NAME), check=True)
    with server, server.create_client() as client, open_visitor_page(browser, {"width": 1500, "height": 900}) as page:
        path = "/publications/" + next(
            version["id"]
            for project in client.get_json("/projects")
            for version in client.get_json(f"/projects/{project['id']}/publications")
            if version["upgrade_notice"] and version["number"] == version["latest_number"]
        )
        publication = client.get_json(path)
        page.goto(f"{server.address}/#/sign-in/{client.key}")
        expect(page.get_by_role("heading", name="Projects")).to_be_visible()
        page.goto(f"{server.address}/#{path}")
        for published_class in publication["classes"]:
            expect(page.get_by_role("region", name="Actions")).to_contain_text(published_class["action"])

        center = get_study_center(publication)
        submit_search(page, "{lat} {lon}".format(**center))
        expected = client.get(f"{path}/site", params=center).json()
        expect(get_assessment(page)).to_contain_text(expected["wording"]["verdict"] + expected["action"])
        wait_for_tiles(page, "/tiles/")
        check_view(page, "earlier-publication")

        page.get_by_role("link", name="Publish a new version").click()
        expect(page.get_by_role("table", name="Levels")).to_be_visible(timeout=JOB_TIMEOUT_MS)
        expect(page.get_by_text("A new version is safer")).to_be_visible()
        expect(page.get_by_label("Title")).to_have_value(publication["title"])
        check_view(page, "earlier-publish")
