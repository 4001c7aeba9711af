"""Tests that start studies and screenings, and check the layers, grid and landslides that they use."""

import shutil

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.io import MemoryFile

from tests.support.files import (
    DEFAULT_TRANSFORM,
    NORTH,
    WEST,
    make_cell_box,
    make_cell_center,
    make_ramp,
    write_raster,
    write_vector,
)
from tests.support.projects import (
    FAST_MODEL,
    assert_problem,
    count_project_rows,
    create_populated_project,
    decode_raster,
)

LANDSLIDE_POINTS = [make_cell_center(*cell) for cell in np.random.default_rng(0).choice(60, (30, 2))]


def get_ratio_tables(client, study):
    run = client.get_json(f"/runs/{study['runs'][0]['id']}")
    return {table["factor"]: table["rows"] for table in run["frequency_ratios"]}


def test_study_has_one_run_per_model_and_interval_count(client, study):
    assert [(run["model"], run["intervals"]) for run in study["runs"]] == [("rf", 8), ("rf", 4), ("fr", 8), ("fr", 4)]
    assert (study["landslides"]["used"], study["landslides"]["dropped"]) == (60, 0)
    for run in study["runs"]:
        tables = client.get_json(f"/runs/{run['id']}")["frequency_ratios"]
        assert [len(table["rows"]) for table in tables[:2]] == [run["intervals"]] * 2
    assert client.get_json(f"/jobs/{study['job_id']}")["progress"] == 100


def test_default_settings_are_auto_with_8_intervals_and_spatial_folds(client, study):
    accepted = client.request_json("POST", f"/projects/{study['project_id']}/studies", {"models": [], "intervals": []})
    settings = client.get_json(f"/studies/{accepted['id']}")["settings"]
    client.request_json("DELETE", f"/studies/{accepted['id']}")
    assert [model["name"] for model in settings["models"]] == ["auto"]
    assert (settings["intervals"], settings["validation"]) == ([8], "spatial")


def test_same_files_and_seed_give_identical_map_in_any_project_and_without_cache(server, client, area, study):
    expected = client.download_map(study["runs"][0])
    shutil.rmtree(server.data_dir / "cache")
    project = create_populated_project(client, area, ("lithology", "slope", "elevation"))
    assert client.download_map(client.run_study(project, models=[FAST_MODEL])["runs"][0]) == expected
    assert client.download_map(client.run_study(project, models=[FAST_MODEL])["runs"][0]) == expected
    assert client.download_map(client.run_study(project, models=[FAST_MODEL], seed=1)["runs"][0]) != expected
    assert client.download_map(study["runs"][0]) == expected


def test_study_keeps_its_layer_versions_until_it_is_deleted(client, resources, area):
    project = create_populated_project(client, area, ("slope", "lithology"))
    study = client.run_study(project, models=["fr"])
    before = client.download_map(study["runs"][0]), client.get_json(f"/studies/{study['id']}/inventory.geojson")
    slope, _, inventory = client.get_json(f"/projects/{project}/layers")
    client.update_layer(slope, {"nodata": 0})
    client.request_json("DELETE", f"/layers/{inventory['id']}")
    assert (
        client.download_map(study["runs"][0]),
        client.get_json(f"/studies/{study['id']}/inventory.geojson"),
    ) == before
    client.request_json("DELETE", f"/studies/{study['id']}")
    assert count_project_rows(resources, project) == {"layers": 2, "layer_versions": 2, "uploads": 2, "files": 2}


def test_missing_or_conflicting_layers_are_rejected_with_cause(client, project, area):
    studies_url = f"/projects/{project}/studies"
    assert_problem(client.post(studies_url), 409, "no_inventory")
    (inventory,) = client.upload_layers(project, "inventory", area.inventory)
    assert_problem(client.post(studies_url), 409, "no_factors")
    assert_problem(client.post(studies_url, json={"factors": [inventory["id"]]}), 422, "unknown_layer")
    client.upload_layers(project, "dem", area.dem)
    client.upload_layers(project, "dem", area.dem, name="again")
    assert_problem(client.post(studies_url), 409, "several_dems", "“again”")


def test_tiled_dem_defines_grid_and_gives_same_map_as_single_file(client, area, tmp_path):
    with rasterio.open(area.dem) as file:
        dem, transform, crs = file.read(1), file.transform, file.crs
    coarse_factor = write_raster(
        tmp_path / "rain.tif", make_ramp(30, 40), transform @ Affine.translation(-7, -7) @ Affine.scale(7), crs
    )
    tiles = [
        write_raster(tmp_path / "east.tif", dem[:, 100:], transform @ Affine.translation(100, 0), crs),
        write_raster(tmp_path / "west.tif", dem[:, :100], transform, crs),
    ]
    maps = []
    for dem_paths in ([area.dem], tiles):
        project = client.create_project()
        for role, path in [
            ("factor", coarse_factor),
            ("inventory", area.inventory),
            *(("dem", path) for path in dem_paths),
        ]:
            client.upload_layers(project, role, path)
        study = client.run_study(project, models=["fr"])
        maps.append(client.download_map(study["runs"][0]))
    assert len(study["factors"]) == 10
    assert {"slope", "aspect", "twi", "solar_radiation", "rain"} < set(study["factors"])
    assert_array_equal(decode_raster(maps[0]), decode_raster(maps[1]))
    with MemoryFile(maps[1]) as memory, memory.open() as file:
        assert (file.transform, file.shape, file.crs) == (transform, dem.shape, crs)
    assert client.run_study(project, models=["fr"], terrain={"factors": ["slope"]})["factors"] == ["slope", "rain"]


def test_polygons_keep_labels_and_features_outside_grid_give_distances(client, project, tmp_path):
    client.upload_layers(project, "factor", write_raster(tmp_path / "base.tif", make_ramp(60, 60)))
    rocks = write_vector(
        tmp_path / "rocks.gpkg", [make_cell_box(0, 0, 60, 15), make_cell_box(0, 15, 60, 45)], rock=["Löss", "Marl"]
    )
    road = shapely.LineString([(WEST - 100, NORTH + 900), (WEST - 100, NORTH - 900)])
    layers = client.upload_layers(project, "factor", rocks)
    layers += client.upload_layers(project, "features", write_vector(tmp_path / "road.gpkg", [road]))
    client.upload_layers(project, "inventory", write_vector(tmp_path / "slides.gpkg", LANDSLIDE_POINTS))
    tables = get_ratio_tables(
        client, client.run_study(project, models=["fr"], factors=[layer["id"] for layer in layers])
    )
    assert list(tables) == ["rocks", "distance to road"]
    assert [(row["label"], round(row["area_share"], 4)) for row in tables["rocks"]] == [("Löss", 0.25), ("Marl", 0.75)]
    distances = tables["distance to road"]
    assert_allclose([distances[0]["lower"], distances[-1]["upper"]], np.array([105, 695]) / 0.9996, atol=0.3)


def test_coarse_grid_adds_note_and_grid_layer_overrides_it(client, project, tmp_path):
    client.upload_layers(
        project, "factor", write_raster(tmp_path / "rain.tif", make_ramp(12, 12), DEFAULT_TRANSFORM @ Affine.scale(5))
    )
    (fine_layer,) = client.upload_layers(project, "factor", write_raster(tmp_path / "slope.tif", make_ramp(60, 60).T))
    client.upload_layers(project, "inventory", write_vector(tmp_path / "slides.gpkg", LANDSLIDE_POINTS))
    assert "“slope” has cells of 10 m" in client.run_study(project, models=["fr"])["notes"][-1]
    study = client.run_study(project, models=["fr"], grid_layer=fine_layer["id"])
    assert (study["mapped_cells"], [note for note in study["notes"] if "has cells of" in note]) == (3600, [])


def test_dropped_landslides_are_counted_by_reason_and_served_as_geojson(client, project, tmp_path):
    client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", make_ramp(60, 70)))
    client.upload_layers(project, "study_area", write_vector(tmp_path / "area.gpkg", [make_cell_box(0, 0, 60, 60)]))
    client.upload_layers(project, "inventory", write_vector(tmp_path / "a.gpkg", LANDSLIDE_POINTS))
    client.upload_layers(
        project,
        "inventory",
        write_vector(tmp_path / "b.gpkg", [LANDSLIDE_POINTS[0], make_cell_center(5, 65), make_cell_center(5, 75)]),
    )
    study = client.run_study(project, models=["fr"])
    reasons = ["duplicate", "outside_study_area", "outside_grid"]
    assert study["landslides"] == {"used": 30, "dropped": 3, "reasons": dict.fromkeys(reasons, 1)}
    features = client.get_json(f"/studies/{study['id']}/inventory.geojson")["features"]
    assert [feature["properties"]["fate"] for feature in features] == ["used"] * 30 + reasons


def test_study_with_too_few_landslides_fails_and_has_no_map(client, project, tmp_path):
    client.upload_layers(project, "factor", write_raster(tmp_path / "a.tif", make_ramp(60, 60)))
    client.upload_layers(project, "inventory", write_vector(tmp_path / "a.gpkg", LANDSLIDE_POINTS[:3]))
    accepted = client.request_json("POST", f"/projects/{project}/studies")
    job = client.wait_for_job(accepted["job_id"])
    assert (job["status"], job["error"]["code"]) == ("failed", "too_few_landslides")
    (run,) = client.get_json(f"/studies/{accepted['id']}")["runs"]
    assert client.get_json(f"/runs/{run['id']}")["metrics"] is None
    assert_problem(client.get(f"/runs/{run['id']}/susceptibility.tif"), 409, "run_not_finished")


def test_screening_correlations_match_uploaded_values(client, study, area):
    job_id = client.request_json("POST", f"/projects/{study['project_id']}/screenings")["job_id"]
    result = client.get_job_result(job_id)
    pearson = result["correlations"]["pearson"]
    values = [decode_raster(area.factors[name].read_bytes()).ravel() for name in ("elevation", "slope")]
    expected = np.corrcoef(values)[0, 1]
    assert pearson[0][1] == pytest.approx(expected, abs=1e-6)
    assert result["correlations"]["vif"] == pytest.approx([1 / (1 - expected**2)] * 2)
    assert np.shape(result["cramers_v"]) == (3, 3)
    assert client.get_json(f"/jobs/{job_id}/tables/pearson.json")["rows"][0] == ["elevation", *pearson[0]]
