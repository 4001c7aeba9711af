"""Answering an import's questions on the page."""

from playwright.sync_api import expect

from tests.browser.actions import JOB_TIMEOUT_MS, open_view
from tests.browser.view_checks import check_view
from tests.engine.readers.samples import make_lonlat_points, write_table


def test_previews_are_shown_and_several_labels_can_be_chosen(page, client, project, tmp_path):
    labels = ["Frana"] * 12 + ["Colata"] * 8 + ["Stabilità"] * 20 + ["Dubbio"] * 5
    path = write_table(tmp_path / "punti.csv", make_lonlat_points(45), encoding="cp1252", tipo=labels)
    (layer,) = client.upload_layers(project, "inventory", path)
    open_view(page, f"/projects/{project}/data?layer={layer['id']}")
    check_view(page, "question-encoding")
    page.get_by_role("button", name="Western European (cp1252) Stabilità").click()
    page.get_by_label("“Frana” (12)").select_option("Landslides", timeout=JOB_TIMEOUT_MS)
    page.get_by_label("“Colata” (8)").select_option("Landslides")
    page.get_by_label("“Dubbio” (5)").select_option("Leave out")
    check_view(page, "question-labels")
    page.get_by_role("button", name="Records: 20 landslide, 20 non-landslide").click()
    expect(page.get_by_text("That is 20 landslides and 20 non-landslides.")).to_be_visible(timeout=JOB_TIMEOUT_MS)

    page.get_by_text("Change an earlier answer").click()
    page.get_by_label("“Frana” (12)").select_option("Landslides")
    page.get_by_role("button", name="Records: 12 landslide, 33 non-landslide").click()
    expect(page.get_by_text("That is 12 landslides and 33 non-landslides.")).to_be_visible(timeout=JOB_TIMEOUT_MS)
