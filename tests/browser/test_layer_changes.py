"""Replacing and correcting layers on the page, and uploads that continue in other views."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.actions import JOB_TIMEOUT_MS, open_tab, open_view, wait_for_jobs
from tests.browser.view_checks import check_view
from tests.support.files import make_ramp, write_raster, write_text, write_vector
from tests.support.small_projects import LANDSLIDE_CELLS, RAIN, SmallProject, make_points


def test_near_copy_opens_its_question_and_a_file_replaces_a_layer(page, client, tmp_path):
    project = SmallProject(client, tmp_path)
    open_view(page, f"/projects/{project.id}/data?layer={project.rain['id']}")
    corrected_path = write_vector(tmp_path / "landslides.gpkg", make_points(LANDSLIDE_CELLS[:140]))
    page.get_by_label("Choose files").set_input_files(corrected_path)
    page.get_by_role("button", name="Upload 1 layer").click()
    replace_button = page.get_by_role("button", name="Replace the earlier “slides”")
    expect(replace_button).to_be_visible(timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("button", name="Make a map")).to_be_disabled()
    check_view(page, "data-near-copy")
    replace_button.click()
    expect(page.get_by_role("link", name="slides version 2")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    assert [layer["counts"].get("landslides") for layer in project.list_records("layers")] == [None, None, 140]

    page.get_by_role("link", name=re.compile("^rain")).click()
    page.get_by_label("Replace with a file").set_input_files(write_raster(tmp_path / "gauges.tif", RAIN + 50))
    expect(page.get_by_label("Use of gauges.tif")).to_have_value(project.rain["id"])
    check_view(page, "data-replace")
    page.get_by_role("button", name="Upload 1 layer").click()
    expect(page.get_by_role("link", name="rain version 2")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    expect(page.locator(".layer")).to_have_count(3)


def test_staged_files_and_import_failures_are_shown_in_other_views(page, project, tmp_path):
    open_view(page, f"/projects/{project}/data")
    page.get_by_label("Choose files").set_input_files(write_text(tmp_path / "slope.tif", "not a raster"))
    expect(page.get_by_label("Role of slope.tif")).to_be_visible()
    open_tab(page, "Compare")
    page.get_by_role("link", name="See the files").click()
    page.get_by_role("button", name="Upload 1 layer").click()
    open_tab(page, "Compare")
    expect(page.get_by_role("alert")).to_contain_text("“slope.tif” cannot be read", timeout=JOB_TIMEOUT_MS)

    open_tab(page, "Data")
    page.get_by_label("Choose files").set_input_files(write_raster(tmp_path / "slope.tif", make_ramp() / 20))
    page.get_by_role("button", name="Upload 1 layer").click()
    expect(page.locator(".layer")).to_have_count(1, timeout=JOB_TIMEOUT_MS)
    wait_for_jobs(page)


def test_classes_are_named_and_a_band_is_changed(page, client, project, expected_statuses, tmp_path):
    expected_statuses.add(422)
    codes = (np.indices((20, 30))[0] // 10 + 1).astype(np.uint8)
    path = write_raster(tmp_path / "rock.tif", [codes, codes + 5])
    (layer,) = client.upload_layers(project, "factor", path, band=1, kind="categorical")
    open_view(page, f"/projects/{project}/data?layer={layer['id']}")
    page.get_by_text("how it is read").click()
    expect(page.get_by_label("Kind", exact=True)).to_have_value("categorical")
    page.get_by_label("Band", exact=True).fill("0")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_role("alert")).to_have_text("Band: Must be at least 1.")
    page.get_by_label("Band", exact=True).fill("2")
    page.get_by_role("button", name="Read it again").click()
    page.get_by_text("Name its classes").click()
    page.get_by_label("Class 6").fill("Marl", timeout=JOB_TIMEOUT_MS)
    page.get_by_role("button", name="Save the names").click()
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Marl", timeout=JOB_TIMEOUT_MS)
    check_view(page, "data-classes")
