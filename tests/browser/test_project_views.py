"""Signing in, and the views of a project."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.actions import (
    JOB_TIMEOUT_MS,
    create_project,
    download_chart_rows,
    drop_files,
    get_chart,
    hover_for_tooltip,
    open_tab,
    open_view,
    wait_for_jobs,
    wait_for_tiles,
)
from tests.browser.view_checks import check_view
from tests.support.accounts import add_project_member, make_unique_name
from tests.support.files import (
    make_cell_box,
    make_cell_center,
    make_ramp,
    require_public_data,
    write_raster,
    write_text,
    write_vector,
)
from tests.support.projects import create_populated_project, execute_sql


def test_anonymous_user_sees_sign_in_form_and_signs_in_with_key(anonymous_page, server, client):
    anonymous_page.goto(server.address)
    anonymous_page.get_by_label("Key").fill("wrong")
    anonymous_page.get_by_role("button", name="Sign in").click()
    expect(anonymous_page.get_by_role("alert")).to_contain_text("wrong, used or expired")
    anonymous_page.get_by_label("Key").fill(client.key)
    anonymous_page.get_by_role("button", name="Sign in").click()
    anonymous_page.get_by_role("button", name="Sign out").click()
    expect(anonymous_page.get_by_label("Key")).to_be_visible()
    anonymous_page.reload()
    expect(anonymous_page.get_by_label("Key")).to_be_visible()


def test_ambiguous_import_blocks_study_until_answered(page):
    directory = require_public_data("ecuador")
    create_project(page, "Ecuador")
    drop_files(page, directory / "ta.tif", directory / "lsl.csv", directory / "study_mask.gpkg")
    page.get_by_role("button", name="Upload 3 layers").click()
    expect(page.get_by_text("Answer the question about “lsl”.")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    wait_for_jobs(page)
    check_view(page, "data-question")
    page.get_by_role("button", name="UTM zone 17S").click()
    expect(page.get_by_role("button", name="Make a map")).to_be_enabled(timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("group", name="Legend")).to_contain_text("non-landslide")


def test_proposed_roles_are_editable_and_sidecars_are_grouped_by_directory(page, client, tmp_path):
    project = create_project(page, "Corrections")
    for name, crs in (("east", "EPSG:32633"), ("west", "EPSG:25833")):
        (tmp_path / name).mkdir()
        write_vector(tmp_path / name / "things.shp", [make_cell_box(0, 0, 5, 5)], crs=crs)
    write_raster(tmp_path / "rain.tif", np.floor(make_ramp()) % 5)
    for name in ("README.txt", "LICENSE", "map.qgz", "weather.hdf"):
        write_text(tmp_path / name, "")
    page.get_by_label("Choose a folder").set_input_files(tmp_path)
    expect(page.get_by_text(re.compile("missing its main file: weather.hdf$"))).to_be_visible()
    page.get_by_label("Kind of rain.tif").select_option("continuous")
    for field, role in zip(page.get_by_label("Role of things.shp").all(), ("study_area", "features"), strict=True):
        expect(field).to_have_value("")
        field.select_option(role)
    page.get_by_role("button", name="Upload 3 layers").click()
    expect(page.locator(".layer")).to_have_count(3, timeout=JOB_TIMEOUT_MS)
    layers = {layer["role"]: layer for layer in client.get_json(f"/projects/{project}/layers")}
    assert layers["factor"]["kind"] == "continuous"
    assert "32633" in str(layers["study_area"]["audit"]) and "25833" in str(layers["features"]["audit"])


def test_study_form_submits_presets_sweeps_and_advanced_settings(page, client, area):
    project = create_populated_project(client, area)
    # The stored draft has edges for a categorical factor, which the form must not submit.
    page.evaluate(f"localStorage['study of {project}'] = JSON.stringify({{edges: {{lithology: '2'}}}})")
    open_view(page, f"/projects/{project}/study")
    page.get_by_label("Start from").select_option("zhidan")
    page.get_by_text("Settings of Random forest").click()
    expect(page.get_by_label("Trees", exact=True)).to_have_value("800")
    page.get_by_label("Trees", exact=True).fill("4000; many")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_role("alert")).to_contain_text("“many” is not a number")
    page.get_by_label("Trees", exact=True).fill("4000; 5000")
    page.get_by_label("Folds").select_option("regions")
    for title in ("Intervals and ratios", "Drawing non-landslides", "Classes of the map"):
        page.get_by_text(title).click()
    page.get_by_label("Edges of slope").fill("8, 15, 25")
    page.get_by_label("Buffer").fill("100")
    page.get_by_label("Number of classes").fill("4")
    check_view(page, "study-advanced")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_role("progressbar", name="Study")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    wait_for_jobs(page)

    (study,) = client.get_json(f"/projects/{project}/studies")
    settings = study["settings"]
    assert study["status"] == "dismissed"
    assert [run["label"] for run in study["runs"]] == ["lrc_dbn", "rf (trees 4000)", "rf (trees 5000)", "lr", "svm"]
    assert (settings["models"][0]["weighting"], settings["layout"]) == ("cell", "regions")
    assert (settings["edges"], settings["sampling"]["buffer"]) == ({"slope": [8, 15, 25]}, 100)
    assert settings["classes"]["count"] == 4

    accepted = client.request_json("POST", f"/projects/{project}/studies", {"intervals": [4, 8, 12]})
    client.request_json("DELETE", f"/jobs/{accepted['job_id']}")
    open_tab(page, "Compare")
    page.reload()
    rows = page.get_by_role("table", name="Runs").get_by_role("row")
    expect(rows.filter(has_text="Automatic")).to_have_text([re.compile("Automaticcancelled")])


def test_run_is_reclassified_scored_on_newer_inventory_and_applied_to_changed_layers(page, client, tmp_path):
    project = client.create_project()
    client.upload_layers(project, "factor", write_raster(tmp_path / "rain.tif", make_ramp(40, 60)))
    older_points, newer_points = (
        [make_cell_center(row, column) for row in rows for column in range(2, 60, 5)] for rows in ((30, 36), (33,))
    )
    client.upload_layers(project, "inventory", write_vector(tmp_path / "older.gpkg", older_points))
    (survey,) = client.upload_layers(
        project, "surveyed_area", write_vector(tmp_path / "south.gpkg", [make_cell_box(20, 0, 20, 60)])
    )
    client.run_study(project, models=["fr"], validation="landslide")
    client.request_json("DELETE", f"/layers/{survey['id']}")
    network = {"name": "dbn", "iterations": 100, "pretraining_iterations": 20}
    study = client.wait_for_analysis(
        client.run_study(project, models=["fr", network], validation="landslide", classes={"count": 2})
    )
    run, network_run = study["runs"]
    client.upload_layers(project, "inventory", write_vector(tmp_path / "newer.gpkg", newer_points))
    client.upload_layers(project, "factor", write_raster(tmp_path / "wetter.tif", make_ramp(40, 60) + 300))

    open_view(page, f"/projects/{project}/runs/{network_run['id']}/charts")
    last_record = [row for row in client.get_table_rows(network_run, "training_curves") if row["fold"] == "map"][-1]
    assert download_chart_rows(page, "Training loss")[-1][1:] == [
        last_record["iteration"],
        last_record["held_out_loss"],
    ]
    check_view(page, "charts-network")

    open_view(page, f"/projects/{project}/runs/{run['id']}?against={network_run['id']}&layer=differences")
    wait_for_tiles(page, "/differences/")
    page.get_by_label("Compare with").select_option(label="Nothing")
    page.get_by_text("Change the classes").click()
    page.get_by_label("Cut classes by").select_option("equal")
    page.get_by_label("Number of classes").fill("3")
    page.get_by_role("button", name="Use these classes").click()
    expect(page.get_by_role("group", name="Legend")).to_contain_text("moderate", timeout=JOB_TIMEOUT_MS)
    page.route(f"**/runs/{network_run['id']}/tiles/**", lambda route: route.fulfill(body="not a picture"), times=1)
    page.get_by_label("Compare with").select_option(network_run["id"])
    expect(page.get_by_text("One map has 3 classes and the other 2.")).to_be_visible()
    expect(page.locator("img[src*='/differences/']")).to_have_count(0)
    expect(page.get_by_role("alert")).to_contain_text("Part of the map did not load")
    page.get_by_label("Compare with").select_option(label="Nothing")
    expect(page.get_by_role("alert")).to_have_count(0)

    open_tab(page, "Reuse")
    page.get_by_role("button", name="Score the map").click()
    expect(page.get_by_text("12 landslides used.")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    scoring = client.get_job_result(page.url.rpartition("scoring=")[2])
    expect(page.locator(".auc")).to_have_text(f"{scoring['auc']:.3f}")
    check_view(page, "reuse")
    page.get_by_label("rain", exact=True).select_option(label="Replace with wetter")
    page.get_by_role("button", name="Make the new map").click()
    expect(page.get_by_role("link", name="Open the source run")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    applied_study = client.get_json(f"/projects/{project}/studies")[0]
    assert applied_study["applies_run"] == run["id"]
    sources = client.get_json(f"/studies/{applied_study['id']}/sources")
    wetter_version_id = client.get_json(f"/projects/{project}/layers")[-1]["version_id"]
    assert (sources[0]["name"], sources[0]["version_id"]) == ("rain", wetter_version_id)
    open_tab(page, "Compare")
    expect(page.get_by_text("Not alike")).to_have_text(
        [re.compile("the run that it applies"), re.compile("other ground")]
    )


def test_date_validated_study_is_reanalyzed_and_applied_to_new_dem(page, client, resources, tmp_path):
    project = client.create_project()
    client.upload_layers(project, "dem", write_raster(tmp_path / "old.tif", make_ramp(40, 60)))
    landslides = [make_cell_center(row, column) for row in (30, 36) for column in range(2, 60, 5)]
    client.upload_layers(
        project, "inventory", write_vector(tmp_path / "a.gpkg", landslides, year=[2001, 2005, 2009] * 8)
    )
    open_view(page, f"/projects/{project}/study")
    page.get_by_role("checkbox", name="Automatic").uncheck()
    page.get_by_role("checkbox", name="Frequency ratio", exact=True).check()
    page.get_by_label("Validation").select_option("date")
    page.get_by_label("First day that tests").fill("2003-06-01")
    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_text("of the landslides from 2003-06-01 on")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    (study,) = client.get_json(f"/projects/{project}/studies")
    analysis_job_id = client.get_job_result(study["job_id"])["analysis_job_id"]
    assert client.get_table_rows(study["runs"][0], "folds")[0]["held_out"] == 16

    # The analysis job finishes too quickly to cancel, so its status is set in the database.
    client.get_job_result(analysis_job_id)
    execute_sql(resources, "UPDATE jobs SET status = 'dismissed' WHERE id = :id", id=analysis_job_id)
    (new_dem,) = client.upload_layers(project, "dem", write_raster(tmp_path / "new.tif", make_ramp(40, 60)[::-1]))
    open_tab(page, "Tables")
    page.reload()
    page.get_by_role("button", name="Work them out").click()
    expect(page.get_by_role("link", name="Workbook of all")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    assert client.get_json(f"/studies/{study['id']}")["analysis_job_id"] != analysis_job_id

    open_tab(page, "Reuse")
    page.get_by_label("Derive the terrain from new").check()
    page.get_by_role("button", name="Make the new map").click()
    expect(page.get_by_text("the area that the original map rates highest")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    applied_study = client.get_json(f"/projects/{project}/studies")[0]
    assert client.get_json(f"/studies/{applied_study['id']}/sources")[0]["version_id"] == new_dem["version_id"]


def test_failed_import_displays_dismissible_error(page, tmp_path):
    create_project(page, "Broken")
    drop_files(page, write_text(tmp_path / "slope.tif", "not a raster"))
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("“slope.tif” cannot be read as a GeoTIFF")
    check_view(page, "data-failed")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_views_display_empty_states_and_project_can_be_deleted(page, client):
    project = create_project(page, "Empty")
    for tab in ("Map", "Charts", "Tables", "Reuse", "Publish"):
        open_tab(page, tab)
        expect(page.get_by_text("There is no map yet")).to_be_visible()
    check_view(page, "no-map")
    open_tab(page, "Compare")
    expect(page.get_by_text("There is nothing to compare yet")).to_be_visible()
    open_tab(page, "Study")
    expect(page.get_by_role("button", name="Run the study")).to_be_disabled()
    # A request of the view that is still pending would get 404 once the project is deleted.
    with page.expect_response("**/map-tokens"):
        open_tab(page, "Sharing")
    expect(page.get_by_role("region", name="Members").get_by_role("listitem")).to_have_count(1)
    expect(page.get_by_role("button", name="Make map link")).to_be_visible()
    expect(page.get_by_text("created the project")).to_be_visible()
    page.get_by_role("button", name="Delete project").click()
    expect(page.get_by_role("heading", name="Projects")).to_be_visible()
    assert client.get(f"/projects/{project}").status_code == 404


def test_user_text_is_escaped_in_page_and_chart_downloads(page, client, tmp_path):
    markup, formula = "<img src=x onerror=alert(1)>", '=SUM(1,"2") 滑坡'
    project = create_project(page, markup)
    client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", make_ramp()), name="rain")
    strips = [make_cell_box(0, 0, 9, 30), make_cell_box(9, 0, 2, 30), make_cell_box(11, 0, 9, 30)]
    rocks = write_vector(tmp_path / "rocks.gpkg", strips, rock=[markup, "10 to 20", formula])
    client.upload_layers(project, "factor", rocks, name=f"{markup}&{{z}}")
    client.upload_layers(project, "inventory", write_vector(tmp_path / "slides.gpkg", [make_cell_box(8, 3, 8, 3)]))
    client.wait_for_analysis(client.run_study(project, models=["fr"], validation="cell"))
    page.reload()

    legend = page.get_by_role("group", name="Legend")
    page.get_by_role("link", name=markup).click()
    wait_for_tiles(page, "/features/")
    expect(legend.get_by_text(markup, exact=True)).to_be_visible()
    check_view(page, "data-layer")
    open_tab(page, "Map")
    page.get_by_label("Show", exact=True).select_option(label=f"{markup}&{{z}}")
    wait_for_tiles(page, "/factor-maps/")
    expect(legend.get_by_text(formula)).to_be_visible()
    page.get_by_role("application").press("Enter")
    expect(page.get_by_role("table", name="Why").get_by_role("cell", name="10 to 20")).to_be_visible(
        timeout=JOB_TIMEOUT_MS
    )
    open_tab(page, "Charts")
    page.get_by_label("Factor", exact=True).select_option(label=f"{markup}&{{z}}")
    title = f"Frequency ratios of {markup}&{{z}}"
    assert [row[0] for row in download_chart_rows(page, title)[1:]] == ["10 to 20", markup, f"'{formula}"]
    expect(hover_for_tooltip(page, get_chart(page, title).locator("[data-tip]").nth(1))).to_contain_text(markup)
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_layer_is_reimported_with_new_options_and_deleted(page, client, tmp_path):
    project = create_project(page, "Options")
    (layer,) = client.upload_layers(project, "factor", write_raster(tmp_path / "rain.tif", make_ramp()))
    page.reload()
    page.get_by_role("link", name=re.compile("^rain")).click()
    expect(page.get_by_text("It has 30 × 20 cells")).to_be_visible()
    wait_for_tiles(page, "/layers/")
    page.get_by_text("how it is read").click()
    page.get_by_label("No-data value").fill("100.25")
    page.get_by_role("button", name="Read it again").click()
    expect(page.get_by_text("599 cells have a value")).to_be_visible()
    assert client.get_json(f"/layers/{layer['id']}")["options"]["nodata"] == 100.25
    wait_for_tiles(page, "/layers/")
    page.get_by_role("button", name="Delete layer").click()
    expect(page.locator(".layer")).to_have_count(0)


def test_viewer_sees_no_editing_controls_and_can_request_explanations(page, server, client, area):
    project = create_populated_project(client, area, ["slope"])
    client.wait_for_analysis(client.run_study(project, models=["fr"]))
    viewer = client.request_json("POST", "/users", {"name": make_unique_name("viewer")})
    add_project_member(client, project, viewer, "viewer")
    page.goto(viewer["link"])
    expect(page.get_by_role("heading", name="Choose a password")).to_be_visible()
    open_view(page, f"/projects/{project}")
    page.get_by_label("Show", exact=True).select_option(label="slope")
    wait_for_tiles(page, "factor=slope")
    page.get_by_role("application").click()
    expect(page.get_by_role("table", name="Why")).to_contain_text("slope", timeout=JOB_TIMEOUT_MS)

    tabs = {"Map": "How well", "Data": "Layers", "Compare": "Within Study 1", "Sharing": "Members"}
    expect(page.get_by_role("navigation").get_by_role("link", name=re.compile("Study|Reuse"))).to_have_count(0)
    for tab, heading in tabs.items():
        open_tab(page, tab)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        expect(page.get_by_text(re.compile("Delete|Drop a folder|Make a map|Change the classes"))).to_have_count(0)
