"""Checks of many sites, from uploaded files or from a layer."""

import subprocess
import sys

import numpy as np
import pytest
import shapely
from pyproj import Transformer

from tests.backend.features.publications.helpers import CLASS_NAMES, download_class_codes, transform_cells_to_lonlat
from tests.support.files import write_text, write_vector
from tests.support.projects import assert_problem, get_study_center
from tests.support.publications import run_site_check

CELL_AREA_KM2 = 625e-6


def test_district_areas_match_the_class_raster_for_files_and_layers(client, publication, area_dem, tmp_path):
    boxes = np.array([shapely.box(0, 0, 100, 200), shapely.box(100, 0, 260, 200)])
    districts = transform_cells_to_lonlat(area_dem, shapely.segmentize(boxes, 5))
    path = write_vector(tmp_path / "districts.gpkg", districts, "EPSG:4326", name=["=西区", "East"])
    class_codes = download_class_codes(client, publication)
    expected_west_areas = np.bincount(class_codes[:, :100].ravel(), minlength=7)[1:] * CELL_AREA_KM2
    (layer,) = client.upload_layers(publication["project_id"], "zones", path)
    for job in (run_site_check(client, publication, path), run_site_check(client, publication, layer=layer["id"])):
        table = client.get_json(f"/jobs/{job['id']}/tables/sites.json")
        west, _ = (dict(zip(table["columns"], row, strict=True)) for row in table["rows"])
        west_areas = [west[f"in {name}"] for name in (*CLASS_NAMES, "not assessed")]
        # The tolerance allows for the projection's scale factor, which is 0.9998 there.
        assert west_areas == pytest.approx(expected_west_areas, rel=1e-3, abs=1e-4)
        total_area = sum(row[3] for row in job["result"]["totals"]["rows"])
        assert total_area == pytest.approx(200 * 260 * CELL_AREA_KM2, rel=1e-3)
        assert '"\'=西区"' in client.get(f"/jobs/{job['id']}/tables/sites.csv").text
        assert client.get_json(f"/jobs/{job['id']}/file")["features"][0]["properties"] == west


def test_missing_or_wrong_crs_returns_a_question_and_no_table(client, published_study, publication, tmp_path):
    center = get_study_center(published_study)
    x, y = Transformer.from_crs(4326, 32650, always_xy=True).transform(center["lon"], center["lat"])
    path = write_text(tmp_path / "houses.csv", f"name,x,y\nA,{x},{y}\n")
    job = run_site_check(client, publication, path)
    assert job["result"]["status"] == "needs_input"
    assert job["result"]["audit"]["question"]["likely"] == {"crs": "EPSG:32650"}
    assert_problem(client.get(f"/jobs/{job['id']}/tables/sites.csv"), 409, "needs_input", "again with crs")

    assert run_site_check(client, publication, path, crs="EPSG:32650")["result"]["sites"] == 1
    wrong_zone_job = run_site_check(client, publication, path, crs="EPSG:32649")
    assert wrong_zone_job["result"]["audit"]["question"]["code"] == "misplaced"


def test_request_without_files_or_layer_returns_422(client, publication):
    assert_problem(client.post(f"/publications/{publication['id']}/checks"), 422, "no_files")


def test_handler_imports_no_modeling_library():
    code = "import sys, headscarp_worker.handlers.sites; print({'torch', 'sklearn', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
