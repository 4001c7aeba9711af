"""The study form: its errors, its AHP judgements, and its choice of layers, landslides and mapping units."""

import re

from playwright.sync_api import expect
from pyproj import Transformer

from tests.browser.actions import JOB_TIMEOUT_MS, get_chart, open_tab, open_view, wait_for_jobs, wait_for_tiles
from tests.browser.publication_actions import submit_publication
from tests.browser.view_checks import check_view
from tests.support.files import UTM_CRS
from tests.support.projects import get_tile_color
from tests.support.small_projects import FLOW_CELLS, RAIN, SmallProject, make_points


def test_errors_are_shown_beside_their_fields_until_the_draft_changes(page, client, expected_statuses, tmp_path):
    expected_statuses.add(422)
    project = SmallProject(client, tmp_path)
    open_view(page, f"/projects/{project.id}/study")
    run_button, alert = page.get_by_role("button", name="Run the study"), page.get_by_role("alert")
    page.get_by_label("Interval counts").fill("8, 1")
    page.get_by_text("Drawing non-landslides").click()
    page.get_by_label("Buffer").fill("-5")
    page.get_by_text("Drawing non-landslides").click()
    run_button.click()
    expect(alert).to_contain_text("Interval counts: Must be at least 2.")
    expect(alert).to_contain_text("Buffer: Must be at least 0")
    expect(page.locator("label", has_text="Buffer").locator(".field-error")).to_be_visible()
    check_view(page, "study-errors")
    page.get_by_label("Interval counts").fill("8")
    expect(alert).to_have_count(0)

    # The browser's own validation rejects this field, in a collapsed section.
    page.get_by_text("Grid and seed").click()
    page.get_by_label("Seed").fill("-1")
    page.get_by_text("Grid and seed").click()
    run_button.click()
    expect(page.get_by_label("Seed")).to_be_focused()


def test_judgements_and_edges_survive_a_rename_and_a_screening_does_not_outlive_its_inputs(page, client, tmp_path):
    project = SmallProject(client, tmp_path)
    # Release 0.3.0 stored a draft's values by factor name.
    legacy_draft = {"judgements": {"rain\nsteepness": 3, "steepness\nrain": 1 / 3}, "edges": {"rain": "1100"}}
    page.evaluate(
        "([key, draft]) => { localStorage[key] = JSON.stringify(draft); }", [f"study of {project.id}", legacy_draft]
    )
    open_view(page, f"/projects/{project.id}/study")
    page.get_by_label("Start from").select_option("changbai")
    page.get_by_role("button", name="Enter the matrix").click()
    expect(page.get_by_label("rain against steepness")).to_be_in_viewport()
    expect(page.get_by_label("rain against steepness")).to_have_value("3")
    page.get_by_label("rain against steepness").select_option("5")
    client.update_layer(project.rain, {"name": "rainfall"})
    page.reload()
    expect(page.get_by_label("rainfall against steepness")).to_have_value("5")
    expect(page.get_by_label("Edges of rainfall")).to_have_value("1100")

    page.get_by_role("button", name="Screen these factors").click()
    expect(get_chart(page, "Cramér's V")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    page.get_by_role("checkbox", name="steepness").uncheck()
    expect(get_chart(page, "Cramér's V")).to_have_count(0)
    page.get_by_role("link", name="Open the earlier screening").click()
    expect(page.get_by_text("may differ from those above")).to_be_visible()


def test_study_is_split_by_type_and_its_maps_combine_into_an_envelope(page, client, tmp_path):
    project = SmallProject(client, tmp_path)
    project.upload("factor", "rain_2080.tif", RAIN + 200, scenario_only=True)
    open_view(page, f"/projects/{project.id}/study")
    expect(page.get_by_role("checkbox", name="rain_2080")).not_to_be_checked()
    page.get_by_label("Name of the study").fill("Types")
    page.get_by_role("checkbox", name="Automatic").uncheck()
    page.get_by_role("checkbox", name="Frequency ratio", exact=True).check()
    page.get_by_label("Choose types by").select_option("kind")
    expect(page.get_by_role("checkbox", name="Rockfall (90)")).to_be_checked()
    page.get_by_label("One study for each type").check()
    page.get_by_label("Detect ground that was not searched").uncheck()
    check_view(page, "study-types")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_text("60 landslides used. Dropped: 90 of another type.")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    for study in project.list_records("studies"):
        client.get_job_result(study["job_id"])
        assert client.wait_for_analysis(study)["factors"] == ["rain", "steepness"]
    wait_for_jobs(page)
    rockfall_study = project.list_records("studies")[0]
    lon, lat = Transformer.from_crs(UTM_CRS, 4326, always_xy=True).transform(*make_points(FLOW_CELLS)[0].coords[0])
    dropped_color, used_color = (
        get_tile_color(client, f"/studies/{rockfall_study['id']}/inventory", lon, lat, 19, f"?ignore_filter={value}")
        for value in ("false", "true")
    )
    assert dropped_color != used_color == [255, 255, 255, 255]

    open_tab(page, "Compare")
    page.get_by_role("checkbox", name="Types: Debris flow").check()
    page.get_by_role("button", name="Combine into an envelope").click()
    page.get_by_label("Name of the envelope").fill("All types")
    page.get_by_role("button", name="Map the worst class").click()
    envelope_link = page.get_by_role("region", name="Envelopes").get_by_role("link", name="All types")
    expect(envelope_link).to_be_visible(timeout=JOB_TIMEOUT_MS)
    check_view(page, "compare-envelopes")
    envelope_link.click()
    expect(page.get_by_role("table", name="Members").get_by_role("link")).to_have_text(["Rockfall", "Debris flow"])
    page.get_by_role("link", name="Show which type governs").click()
    wait_for_tiles(page, "/governing/", "ignore_filter=true")
    page.get_by_role("application").press("Enter")
    expect(page.get_by_role("region", name="This place")).to_contain_text(re.compile("Governed by(Rockfall|Debris)"))
    check_view(page, "map-envelope")
    for tab, text in {"Charts": "Its weakest member", "Tables": "CSV", "Reuse": "Score the map"}.items():
        open_tab(page, tab)
        expect(page.get_by_text(text).first).to_be_visible()
        expect(page.get_by_text("Loading")).to_have_count(0)
    open_tab(page, "Publish")
    page.get_by_label("Author").fill("An author")
    assert submit_publication(page, client)["run_id"] == project.list_records("envelopes")[0]["id"]


def test_study_on_slope_units_includes_streams_and_has_a_density_map(page, client, project, area):
    client.upload_layers(project, "dem", area.dem)
    client.upload_layers(project, "inventory", area.inventory)
    open_view(page, f"/projects/{project}/study")
    page.get_by_role("checkbox", name="Automatic").uncheck()
    page.get_by_role("checkbox", name="Frequency ratio", exact=True).check()
    expect(page.get_by_role("checkbox", name="distance_to_streams")).not_to_be_checked()
    page.get_by_role("checkbox", name="distance_to_streams").check()
    page.get_by_role("checkbox", name="solar_radiation").uncheck()
    page.get_by_label("One index for each of").select_option("slope_units")
    page.get_by_label("Catchment of a channel").fill("4")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_text("How well it works")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    (study,) = client.get_json(f"/projects/{project}/studies")
    assert "distance_to_streams" in study["factors"] and study["settings"]["slope_unit_hectares"] == 4
    expect(page.get_by_text(f"The map has {study['unit_count']:,} slope units.")).to_be_visible()
    page.get_by_role("application").press("Enter")
    expect(page.get_by_role("region", name="This place")).to_contain_text("Slope unit")
    check_view(page, "map-slope-units")
    page.get_by_label("Show", exact=True).select_option(label="Landslide density")
    wait_for_tiles(page, "/density/")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Landslides per km²")
    check_view(page, "map-density")
