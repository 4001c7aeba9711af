"""Inferred unsurveyed ground, slope units and the score on later landslides, through the API and the workers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pyproj import Transformer
from scipy import ndimage

from tests.support.files import UTM_CRS, make_cell_box, make_cell_center, write_raster, write_vector
from tests.support.projects import assert_problem, decode_raster, get_tile_color
from tests.support.publications import publish_run

RNG = np.random.default_rng(0)
ELEVATIONS, RAIN = (500 + 1500 * ndimage.gaussian_filter(field, 4) for field in RNG.normal(size=(2, 120, 120)))
# Only the western half was searched.
LANDSLIDE_CELLS = [cell for cell in np.unique(RNG.integers(0, [120, 60], (700, 2)), axis=0) if RAIN[*cell] > 480]
SETTINGS = {"models": [{"name": "auto", "members": 2, "trees": 20}], "terrain": {"factors": ["slope", "aspect"]}}


def get_lonlat(row, column):
    point = make_cell_center(row, column)
    return Transformer.from_crs(UTM_CRS, "EPSG:4326", always_xy=True).transform(point.x, point.y)


def download_raster(client, run_id, name):
    return decode_raster(client.get(f"/runs/{run_id}/{name}.tif").raise_for_status().content)


def assert_constant_within_units(values, labels):
    assert len(np.unique(np.column_stack([labels.ravel(), values.ravel()]), axis=0)) == len(np.unique(labels))


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("study_maps")


@pytest.fixture(scope="module")
def study(client, input_directory):
    project = client.create_project()
    client.upload_layers(project, "dem", write_raster(input_directory / "dem.tif", ELEVATIONS))
    client.upload_layers(project, "factor", write_raster(input_directory / "rain.tif", RAIN))
    points = [make_cell_center(*cell) for cell in LANDSLIDE_CELLS]
    years = [f"{2000 + index % 10}-03-15" for index in range(len(points))]
    inventory_path = write_vector(input_directory / "slides.gpkg", points, date=years)
    client.upload_layers(project, "inventory", inventory_path, date_field="date")
    return client.wait_for_analysis(client.run_study(project, units="slope_units", slope_unit_hectares=0.3, **SETTINGS))


@pytest.fixture(scope="module")
def run(client, study):
    return client.get_json(f"/runs/{study['runs'][0]['id']}")


def test_unsurveyed_ground_is_counted_reported_and_mapped(client, study, run):
    unsurveyed = download_raster(client, run["id"], "unsurveyed")
    assert unsurveyed[:, 65:].mean() > 0.7 > 0.2 > unsurveyed[:, :55].mean()
    assert study["inferred_unsurveyed_cells"] == unsurveyed.sum()
    assert any("appears unsurveyed" in note for note in study["notes"])
    assert {"unsurveyed", "slope_units"} <= set(run["maps"])
    for cell, expected_alpha in ((np.argwhere(ndimage.binary_erosion(unsurveyed))[0], 255), (LANDSLIDE_CELLS[50], 0)):
        color = get_tile_color(client, f"/runs/{run['id']}/tiles", *get_lonlat(*cell), query="?style=unsurveyed")
        assert color[3] == expected_alpha


def test_dated_inventory_is_scored_on_later_landslides(run):
    later = run["metrics"]["later_landslides"]
    assert later["split_date"] == "2007-03-15"
    assert later["training_count"] + later["held_out_count"] == len(LANDSLIDE_CELLS)
    assert later["auc"] > 0.55


def test_reclassification_keeps_units_and_held_out_shares(client, study, run):
    labels = download_raster(client, run["id"], "slope_units")
    assert study["unit_count"] == len(np.unique(labels))
    job_id = client.request_json("PUT", f"/runs/{run['id']}/classes", {})["job_id"]
    assert client.get_job_result(job_id)["class_areas"] == [
        {name: value for name, value in class_area.items() if name != "colour"} for class_area in run["class_areas"]
    ]
    for name in ("susceptibility", "class_change", "applicability"):
        assert_constant_within_units(download_raster(client, run["id"], name), labels)


def test_scenario_keeps_units_and_unsurveyed_ground(client, study, run, input_directory):
    (layer,) = client.upload_layers(study["project_id"], "factor", write_raster(input_directory / "wet.tif", RAIN + 40))
    accepted = client.request_json("POST", f"/runs/{run['id']}/applications", {"replace": {"rain": layer["id"]}})
    (scenario_id,) = client.get_job_result(accepted["job_id"])["run_ids"]
    for name in ("unsurveyed", "slope_units"):
        assert_array_equal(download_raster(client, scenario_id, name), download_raster(client, run["id"], name))
    index = download_raster(client, scenario_id, "susceptibility")
    assert_constant_within_units(index, download_raster(client, run["id"], "slope_units"))
    assert index.mean() > download_raster(client, run["id"], "susceptibility").mean()


def test_uploaded_polygons_are_units_only_on_request(client, study, input_directory):
    boxes = [make_cell_box(row, column, 10, 10) for row in range(0, 120, 10) for column in range(0, 120, 10)]
    client.upload_layers(study["project_id"], "slope_units", write_vector(input_directory / "units.gpkg", boxes))
    settings = SETTINGS | {"models": ["fr"], "infer_unsurveyed": False}
    by_unit = client.run_study(study["project_id"], units="slope_units", **settings)
    assert by_unit["unit_count"] == 144
    index = decode_raster(client.download_map(by_unit["runs"][0]))
    assert_array_equal(index, np.kron(index[::10, ::10], np.ones((10, 10))))
    by_cell = client.run_study(study["project_id"], **settings)
    assert by_cell["unit_count"] is None
    for name in ("slope_units", "unsurveyed"):
        assert_problem(client.get(f"/runs/{by_cell['runs'][0]['id']}/{name}.tif"), 404, "no_such_map")


def test_point_is_explained_by_the_values_of_its_unit(client, run):
    longitude, latitude = get_lonlat(60, 30)
    labels = download_raster(client, run["id"], "slope_units")
    accepted = client.request_json("POST", f"/runs/{run['id']}/explanations", {"lon": longitude, "lat": latitude})
    explanation = client.get_job_result(accepted["job_id"])
    assert explanation["susceptibility"] == pytest.approx(decode_raster(client.download_map(run))[60, 30], abs=1e-6)
    (rain,) = (term for term in explanation["contributions"] if term["factor"] == "rain")
    assert rain["value"] == pytest.approx(RAIN[labels == labels[60, 30]].mean())


def test_publication_on_slope_units_does_not_clear_unsurveyed_ground(client, run):
    publication = publish_run(client, run)
    codes = decode_raster(client.get(f"/publications/{publication['id']}/files/zoning.tif").raise_for_status().content)
    is_restricted = np.isin(
        codes, [level["code"] for level in publication["zoning"]["levels"] if level["is_restricted"]]
    )
    assert is_restricted[download_raster(client, run["id"], "unsurveyed") == 1].all()
