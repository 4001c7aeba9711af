"""Tracing results to their inputs on the page, and comparing them with scenarios and existing maps."""

import re
from xml.etree import ElementTree

import numpy as np
import shapely.affinity
from playwright.sync_api import expect

from tests.browser.actions import (
    JOB_TIMEOUT_MS,
    download_chart_rows,
    download_file,
    get_chart,
    open_tab,
    open_view,
    wait_for_tiles,
)
from tests.browser.view_checks import check_view
from tests.support.files import write_raster, write_vector
from tests.support.small_projects import COLUMNS, LANDSLIDE_CELLS, RAIN, ROWS, SmallProject, make_points


def test_studies_keep_their_numbers_and_list_their_layers_and_differences(page, client, tmp_path):
    project = SmallProject(client, tmp_path)
    deleted_study, first_study = project.run_study(), project.run_study(intervals=[4, 8])
    client.request_json("DELETE", f"/studies/{deleted_study['id']}")
    project.upload("factor", "rain.tif", RAIN[::-1], replaces=project.rain["id"])
    second_study = project.run_study(seed=3, classes={"count": 3})
    first_study = client.wait_for_analysis(first_study)
    run_ids = ",".join(study["runs"][0]["id"] for study in (first_study, second_study))
    open_view(page, f"/projects/{project.id}/compare?study={first_study['id']}&runs={run_ids}")
    for noun, name in {"project": "Valley", "study": "Baseline"}.items():
        page.get_by_role("button", name=f"Rename {noun}").click()
        page.get_by_label(f"Name of the {noun}").fill(name)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("heading", name=name)).to_be_visible()
    expect(page.get_by_role("heading", name="Within Study 2 (Baseline)")).to_be_visible()
    sources, differences = (page.get_by_role("table", name=name) for name in ("Layers that it read", "What differs"))
    expect(sources.get_by_role("row", name="rain")).to_contain_text("replaced by version 2")
    expect(differences.get_by_role("row", name="Layer rain").locator("td")).to_have_text(
        ["rain, version 1", "rain, version 2"]
    )
    expect(differences.get_by_role("row", name="Seed").locator("td")).to_have_text(["0", "3"])
    assert [row[0] for row in download_chart_rows(page, "Class areas, 3 classes")[1:]] == ["high", "moderate", "low"]
    expect(get_chart(page, "ROC curve")).to_contain_text(f"AUC {first_study['runs'][0]['metrics']['auc']:.3f}")
    check_view(page, "compare-provenance")

    (pair,) = client.get_table_rows(first_study, "auc_differences")
    assert download_chart_rows(page, "Differences in AUC")[1][2::2] == [pair["difference"], pair["low"], pair["high"]]
    with page.expect_download() as download:
        get_chart(page, "Differences in AUC").get_by_role("button", name="SVG").click()
    assert download.value.suggested_filename == "study-2-baseline-differences-in-auc.svg"
    text = "".join(ElementTree.parse(download.value.path()).getroot().itertext())
    assert f"{pair['low']:.3f} to {pair['high']:.3f}" in text and "…" not in text
    assert download_file(page, page.get_by_role("button", name="Maps side by side")).startswith(b"%PDF")
    expect(page.get_by_role("link", name="Maps side by side (PDF)")).to_be_visible()

    moved_points = [shapely.affinity.translate(point, 2) for point in make_points(LANDSLIDE_CELLS)]
    project.upload("inventory", "slides.gpkg", moved_points, replaces=project.slides["id"])
    project.run_study()
    page.reload()
    expect(page.get_by_role("row").filter(has_text="Study 4").first).to_contain_text("Not alike: other inventory data")


def test_scenario_names_its_source_and_scorings_are_listed(page, client, expected_statuses, tmp_path):
    expected_statuses.add(422)
    project = SmallProject(client, tmp_path)
    (run,) = client.wait_for_analysis(project.run_study())["runs"]
    project.upload("factor", "rain_2080.tif", RAIN + 20)
    for name, offset in (("spring", 7), ("autumn", 31)):
        project.upload("inventory", f"{name}.gpkg", make_points(np.arange(offset, 6400, 97)))
    open_view(page, f"/projects/{project.id}/runs/{run['id']}/reuse")
    for name in ("spring", "autumn"):
        page.get_by_label("Inventory", exact=True).select_option(label=name)
        page.get_by_role("button", name="Score the map").click()
        expect(page.get_by_role("heading", name=f"On {name}, version 1")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    open_tab(page, "Data")
    open_tab(page, "Reuse")
    page.get_by_role("table", name="Scorings").get_by_role("row", name="spring").get_by_role("link").click()
    expect(page.locator(".auc")).to_have_text(f"{project.list_records('scorings')[1]['result']['auc']:.3f}")
    check_view(page, "reuse-scorings")

    page.get_by_label("Name of the scenario").fill("Wetter")
    page.get_by_label("rain", exact=True).select_option(label="Replace with rain_2080")
    page.get_by_role("button", name="Make the new map").click()
    expect(page.get_by_text("Scenario 2 (Wetter).")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    for tab in ("Charts", "Tables", "Reuse", "Compare", "Map"):
        open_tab(page, tab)
        expect(page.get_by_text("Run fr of Study 1, with “rain_2080” in place of “rain”").first).to_be_visible()

    page.get_by_text("Change the classes").click()
    page.get_by_label("Cut classes by").select_option("edges")
    page.get_by_label("Edges", exact=True).fill("1000")
    page.get_by_role("button", name="Use these classes").click()
    expect(page.get_by_label("Edges", exact=True)).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Cut classes by").select_option("equal")
    page.get_by_label("Number of classes").fill("2")
    page.get_by_role("button", name="Use these classes").click()
    expect(page.get_by_role("table", name="Class areas").locator("tbody tr")).to_have_count(2, timeout=JOB_TIMEOUT_MS)
    page.get_by_label("Compare with").select_option(run["id"])
    page.get_by_label("Show", exact=True).select_option("differences")
    wait_for_tiles(page, "/differences/")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("both on the source run's class edges")
    check_view(page, "map-scenario")


def test_existing_map_is_scored_and_swiped_and_the_address_restores_the_view(page, client, tmp_path):
    project = SmallProject(client, tmp_path)
    study = client.wait_for_analysis(project.run_study())
    open_view(page, f"/projects/{project.id}/data")
    page.get_by_label("Choose files").set_input_files(
        write_raster(tmp_path / "office.tif", (4 - COLUMNS // 20).astype(np.uint8))
    )
    page.get_by_label("Role of office.tif").select_option("existing_map")
    page.get_by_role("button", name="Upload 1 layer").click()
    open_tab(page, "Compare")
    page.get_by_role("button", name="Score existing maps").click(timeout=JOB_TIMEOUT_MS)
    scores = page.get_by_role("table", name="Runs against office")
    expect(scores).to_be_visible(timeout=JOB_TIMEOUT_MS)
    (difference,) = client.get_json(f"/studies/{study['id']}")["existing_maps"][0]["differences"]
    expect(scores).to_contain_text("{:.3f} to {:.3f}".format(*difference["interval"]))
    check_view(page, "compare-existing-map")

    scores.get_by_role("link").click()
    wait_for_tiles(page, "/layers/", "style=classes")
    check_view(page, "map-existing-map")
    swipe, opacity = page.get_by_label("Swipe between the two maps"), page.get_by_label("Opacity")
    swipe.fill("30")
    opacity.fill("0.5")
    page.get_by_role("application").press("+")
    page.wait_for_url(re.compile("view="))
    shared_url, shared_scale = page.url, page.locator(".leaflet-control-scale-line").get_attribute("style")
    swipe.fill("80")
    page.get_by_role("application").press("+")
    page.wait_for_url(lambda url: url.partition("view=")[2] != shared_url.partition("view=")[2])
    for navigate in (lambda: page.goto(shared_url), page.reload):
        navigate()
        expect(swipe).to_have_value("30")
        expect(opacity).to_have_value("0.5")
        expect(page.locator(".leaflet-control-scale-line")).to_have_attribute("style", shared_scale)


def test_map_shows_unsurveyed_ground_and_the_score_on_later_landslides(page, client, project, tmp_path):
    rng = np.random.default_rng(0)
    client.upload_layers(project, "factor", write_raster(tmp_path / "rain.tif", RAIN))
    weights = (np.exp(ROWS / 40) * (COLUMNS < 40)).ravel()
    cells = rng.choice(weights.size, 300, replace=False, p=weights / weights.sum())
    path = write_vector(tmp_path / "slides.gpkg", make_points(cells), year=[2001, 2005, 2009] * 100)
    client.upload_layers(project, "inventory", path)
    (run,) = client.wait_for_analysis(client.run_study(project, models=["fr"]))["runs"]
    open_view(page, f"/projects/{project}/runs/{run['id']}")
    later_auc = run["metrics"]["later_landslides"]["auc"]
    expect(page.get_by_text(f"it scores {later_auc:.2f} on those from 2009")).to_be_visible()
    wait_for_tiles(page, "style=classes", "style=unsurveyed")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("appears unsurveyed")
    check_view(page, "map-unsurveyed")
