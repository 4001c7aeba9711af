"""The end-to-end workflows of a planner and of an analyst, on the public data set of Pakistan."""

import re
from urllib.parse import parse_qs
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    JOB_TIMEOUT_MS,
    create_project,
    download_chart_rows,
    download_file,
    drop_files,
    get_chart,
    hover_for_tooltip,
    measure_warm_color_fraction,
    open_tab,
    open_view,
    wait_for_jobs,
    wait_for_tiles,
)
from tests.browser.view_checks import check_view
from tests.support.files import require_public_data

_JARGON_PATTERN = re.compile(
    r"\b(AUC|ROC|folds?|intervals?|seed|validation|ensemble|forest|regression|log-odds)\b", re.I
)


def test_planner_drops_directory_and_creates_map_with_defaults(page, client):
    directory = require_public_data("pakistan")
    check_view(page, "projects")
    project = create_project(page, "Pakistan")
    expect(page.get_by_role("button", name="Make a map")).to_be_disabled()
    check_view(page, "data-empty")
    drop_files(page, directory)
    expect(page.get_by_text("It seems to be the same map as Geology.tif.")).to_be_visible()
    check_view(page, "data-staged")
    page.get_by_role("button", name="Upload 5 layers").click()
    expect(page.get_by_text("Everything that a map needs is here.")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    assert {item["name"]: (item["role"], item["kind"]) for item in client.get_json(f"/projects/{project}/layers")} == {
        "AW3D30": ("dem", "continuous"),
        "Confirmed_faults": ("features", "continuous"),
        "Geology": ("factor", "categorical"),
        "Landcover": ("factor", "categorical"),
        "landslides": ("inventory", None),
    }
    wait_for_tiles(page, "/hillshade/", "/features/")
    assert not _JARGON_PATTERN.search(page.inner_text("body"))
    check_view(page, "data-ready")

    page.get_by_role("button", name="Make a map").click()
    expect(page.get_by_text(re.compile(r"\d+%, about \d+ (s|min) left"))).to_be_visible(timeout=JOB_TIMEOUT_MS)
    check_view(page, "making")
    results = page.get_by_role("complementary", name="Results")
    expect(results.get_by_text("How well it works")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    (study,) = client.get_json(f"/projects/{project}/studies")
    client.request_json("DELETE", f"/jobs/{client.get_job_result(study['job_id'])['analysis_job_id']}")

    run = client.get_json(f"/runs/{study['runs'][0]['id']}")
    assert run["model"] == "auto"
    expect(page.locator(".score")).to_have_text(f"{1 - run['metrics']['missed_by_top_fifth']:.0%}")
    rows = page.get_by_role("table", name="Class areas").locator("tbody tr")
    for row, expected in zip(rows.all(), reversed(run["class_areas"]), strict=True):
        expect(row.locator("th")).to_have_text(expected["name"])
        expect(row.locator("td").first).to_have_text(f"{expected['area_km2']:,.2f}")
    expect(page.get_by_text("3,813 landslides used. Dropped: 6 repeating another, 1 outside the grid.")).to_be_visible()
    wait_for_jobs(page)
    wait_for_tiles(page, "style=classes", "/hillshade/", "/inventory/")
    assert measure_warm_color_fraction(page) > 0.05
    assert not _JARGON_PATTERN.search(page.inner_text("body"))
    check_view(page, "map-planner")
    assert download_file(page, page.get_by_role("link", name="GeoTIFF"))[:2] == b"II"

    page.get_by_label("Show", exact=True).select_option(label="Uncertainty")
    wait_for_tiles(page, "style=uncertainty")
    expect(page.get_by_role("group", name="Legend")).to_contain_text("Uncertainty of the index")
    check_view(page, "map-uncertainty")
    open_tab(page, "Publish")
    assert download_file(page, page.get_by_role("link", name="Uncertainty (GeoTIFF)"))[:2] == b"II"


def test_analyst_configures_study_and_compares_runs(page, client):
    require_public_data("pakistan")
    project = client.create_pakistan_project()
    incomparable_study = client.run_study(
        project, models=["fr"], validation="landslide", terrain={"factors": ["slope"]}
    )
    client.request_json("DELETE", f"/jobs/{incomparable_study['analysis_job_id']}")
    open_view(page, f"/projects/{project}/study")
    study = configure_study(page, client, project)
    runs = [client.get_json(f"/runs/{run['id']}") for run in study["runs"]]
    check_compare_view(page, client, study, runs)
    check_map_view(page, client, runs)
    check_charts_and_tables(page, client, runs[2])

    open_tab(page, "Compare")
    expect(get_chart(page, "ROC curve")).to_be_visible()
    expect(page.get_by_text("Loading")).to_have_count(0)
    expect(get_chart(page, "Kappa between the classed maps")).to_be_visible()
    page.get_by_role("button", name="Delete study").click()
    expect(page.get_by_role("table", name="Runs").locator("tbody tr")).to_have_count(1)
    assert len(client.get_json(f"/projects/{project}/studies")) == 1


def configure_study(page, client, project):
    page.get_by_role("checkbox", name="Automatic").uncheck()
    page.get_by_role("checkbox", name="Frequency ratio", exact=True).check()
    page.get_by_role("checkbox", name="Information content with AHP weights").check()
    page.get_by_label("Interval counts").fill("4, 8")
    for name in ("plan_curvature", "profile_curvature", "relief", "roughness", "twi", "solar_radiation", "Landcover"):
        page.get_by_role("checkbox", name=name, exact=True).uncheck()
    page.get_by_role("button", name="Screen these factors").click()

    ahp_editor = page.get_by_role("region", name="AHP judgements")
    ahp_editor.get_by_label("slope against aspect").select_option("9")
    ahp_editor.get_by_label("aspect against Geology").select_option("5")
    expect(ahp_editor.get_by_role("status")).to_contain_text("It must be 0.1 or less.")
    ahp_editor.get_by_label("aspect against Geology").select_option("1/3")
    ahp_editor.get_by_label("elevation against aspect").select_option("2")
    expect(ahp_editor.get_by_role("status")).to_contain_text("agree well enough")
    page.reload()
    displayed_ratio = ahp_editor.get_by_role("status").inner_text()
    expect(get_chart(page, "Cramér's V")).to_contain_text("Geology", timeout=JOB_TIMEOUT_MS)
    check_view(page, "study")

    page.get_by_role("button", name="Run the study").click()
    expect(page.get_by_text("How well it works")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    study = client.get_json(f"/projects/{project}/studies")[0]
    client.get_job_result(study["job_id"])
    study = client.wait_for_analysis(study)
    assert study["factors"] == ["elevation", "slope", "aspect", "Geology"]
    assert [(run["model"], run["intervals"]) for run in study["runs"]] == [
        (model, count) for model in ("fr", "ahp_icm") for count in (4, 8)
    ]
    assert (
        f"ratio {client.get_table_rows(study['runs'][2], 'consistency')[0]['consistency_ratio']:.3f}."
        in displayed_ratio
    )
    wait_for_jobs(page)
    return study


def check_compare_view(page, client, study, runs):
    open_tab(page, "Compare")
    rows = page.get_by_role("table", name="Runs").locator("tbody tr")
    expect(rows.filter(has_text="Not alike")).to_have_text([re.compile("another validation.*Study 1")])
    page.get_by_role("button", name="AUC", exact=True).click()
    aucs = sorted((run["metrics"]["auc"] for run in runs), reverse=True)
    expect(rows.filter(has_text="Study 2").locator("strong")).to_have_text([f"{auc:.3f}" for auc in aucs])

    expect(get_chart(page, "ROC curve").locator(".series path")).to_have_count(4)
    auc_rows = download_chart_rows(page, "AUC by model and interval count")
    assert [auc for row in auc_rows[1:] for auc in row[1:]] == [run["metrics"]["auc"] for run in runs]
    kappas, pair = download_chart_rows(page, "Kappa between the classed maps"), client.get_table_rows(study, "kappa")[0]
    assert kappas[1][2] == kappas[2][1] == pair["kappa"]
    differences = download_chart_rows(page, "Differences in AUC")
    assert differences[3][1] == -differences[1][3] == pytest.approx(auc_rows[2][1] - auc_rows[1][1])
    p_values = download_chart_rows(page, "Do the index values differ?")
    assert p_values[1][2] == client.get_table_rows(study, "pairwise")[0]["p_value"]
    check_view(page, "compare")

    for row in rows.filter(has_text="Study 2").filter(has_text="8 intervals").all():
        row.get_by_role("checkbox").uncheck()
    page.reload()
    expect(get_chart(page, "Prediction-rate curves").locator(".series path")).to_have_count(2)


def check_map_view(page, client, runs):
    page.get_by_role("link", name="Swipe their maps").click()
    wait_for_tiles(page, f"{runs[0]['id']}/tiles", f"{runs[2]['id']}/tiles", "/hillshade/")
    page.get_by_label("Swipe between the two maps").fill("30")
    left, right = page.locator(".susceptibility").evaluate_all("(layers) => layers.map((layer) => layer.style.clip)")
    assert left.split()[1].rstrip(",") == right.split()[3].rstrip(")")
    check_view(page, "map-swipe")
    layer_select, legend = page.get_by_label("Show", exact=True), page.get_by_role("group", name="Legend")
    layer_select.select_option(label="Where the classes differ")
    wait_for_tiles(page, "/differences/")
    page.reload()
    wait_for_tiles(page, "/differences/", "/hillshade/")
    expect(legend).to_contain_text("one class higher")
    check_view(page, "map-differences")

    page.get_by_label("Compare with").select_option(label="Nothing")
    page.get_by_label("Map to show").select_option(runs[2]["id"])
    layer_select.select_option(label="slope")
    wait_for_tiles(page, "factor=slope")
    check_view(page, "map-factor")
    layer_select.select_option(label="Susceptibility, continuous")
    wait_for_tiles(page, "style=index")

    for key in ("+", "Enter"):
        page.get_by_role("application").press(key)
        page.wait_for_url(re.compile("view=" if key == "+" else "at="))
    lat, lon = parse_qs(page.url.partition("?")[2])["at"][0].split(",")
    point = client.get_json(f"/runs/{runs[2]['id']}/point?lon={lon}&lat={lat}")
    location_panel = page.get_by_role("region", name="This place")
    expect(location_panel.locator("dd")).to_have_text([point["class"], f"{point['susceptibility']:.3f}"])
    expect(location_panel.get_by_role("table", name="Why").get_by_role("rowheader")).to_have_count(
        4, timeout=JOB_TIMEOUT_MS
    )
    page.get_by_text("Scores and settings").click()
    expect(page.locator(".auc")).to_have_text(f"{runs[2]['metrics']['auc']:.3f}")
    check_view(page, "map-place")


def check_charts_and_tables(page, client, run):
    open_tab(page, "Charts")
    page.get_by_label("Factor", exact=True).select_option("Geology")
    ratios = get_chart(page, "Frequency ratios of Geology")
    murree = next(row for row in client.get_table_rows(run, "frequency_ratios") if row["label"] == "Murree")
    expect(hover_for_tooltip(page, ratios.locator("[data-tip^=Murree]"))).to_contain_text(
        f"Frequency ratio: {murree['ratio']:.4g}"
    )
    svg = ElementTree.fromstring(download_file(page, ratios.get_by_role("button", name="SVG")))
    assert {"Murree", "Geology", "Frequency ratio"} <= {item.text for item in svg.iterfind(".//{*}text")}
    assert dict(download_chart_rows(page, "Weights")[1:]) == {
        item["factor"]: item["weight"] for item in client.get_table_rows(run, "weights")
    }
    for title in ("Importance", "Histogram of the index", "Index by Geology", "Index by Geology and elevation"):
        expect(get_chart(page, title).locator("[data-tip]").first).to_be_attached()
    check_view(page, "charts")

    open_tab(page, "Tables")
    page.get_by_label("Tables of").select_option("study")
    page.get_by_label("Table", exact=True).select_option("class_areas")
    expect(page.get_by_role("table", name="Class areas").locator("tbody tr")).to_have_count(20)
    assert b"very high" in download_file(page, page.get_by_role("link", name="CSV"))
    assert download_file(page, page.get_by_role("link", name="Workbook of all"))[:2] == b"PK"
    check_view(page, "tables")
