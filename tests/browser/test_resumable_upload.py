"""The page's uploads, over a connection that drops."""

import os

from playwright.sync_api import expect


def test_upload_continues_after_a_dropped_connection_and_a_reload(browser, server, client, project, area, tmp_path):
    # GDAL ignores bytes after a TIFF's data. With them, the file needs two requests.
    path = tmp_path / "dem.tif"
    path.write_bytes(area.dem.read_bytes())
    os.truncate(path, 9 * 2**20)
    offsets = []

    def handle_chunk(route):
        if route.request.method != "PATCH":
            return route.continue_()
        offsets.append(int(route.request.headers["upload-offset"]))
        if len(offsets) == 2:
            return route.abort("connectionreset")
        # The third request stays pending, until the page is reloaded.
        return route.continue_() if len(offsets) != 3 else None

    def start_upload():
        page.get_by_label("Choose files").set_input_files(path)
        page.get_by_role("button", name="Upload 1 layer").click()

    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.route("**/api/v1/uploads/*", handle_chunk)
        page.goto(f"{server.address}/#/sign-in/{client.key}")
        expect(page.get_by_role("heading", name="Projects")).to_be_visible()
        page.goto(f"{server.address}/#/projects/{project}")
        start_upload()
        for _ in range(600):
            if len(offsets) < 3:
                page.wait_for_timeout(100)
        page.reload()
        with page.expect_response(lambda response: response.status == 202) as accepted:
            start_upload()
        assert client.get_job_result(accepted.value.json()["job_id"])["layer_ids"]
    assert offsets == [0, *[8 * 2**20] * 3]
