import json
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest
import rasterio
import shapely
from numpy.testing import assert_allclose, assert_array_equal
from pyogrio.raw import read

from headscarp.errors import InputError
from headscarp.grids.rasters import ArrayRaster
from headscarp.zoning.amendments import amend_zoning
from headscarp.zoning.building import build_zoning
from headscarp.zoning.changes import compare_zonings
from headscarp.zoning.files import read_zoning, write_changes, write_zoning
from headscarp.zoning.rules import Cause, LevelCode, Override, ZoningRules
from tests.engine.zoning.landscapes import build_flat_zoning, make_flat_inputs, make_override
from tests.support.arrays import CELL_AREA_KM2, make_features
from tests.support.files import make_cell_box
from tests.support.surfaces import GRID_CASES, compute_lonlat, make_case_grid


def read_layer(path, layer_name):
    metadata, _, geometries, fields = read(path, layer=layer_name)
    return shapely.from_wkb(geometries), dict(zip(metadata["fields"], fields, strict=True))


@pytest.fixture(scope="module")
def amended_zoning(hilly_zoning):
    overrides = [make_override(make_cell_box(20, 480, 60, 60), LevelCode.low)]
    return amend_zoning(hilly_zoning, None, overrides=overrides)


@pytest.fixture(scope="module")
def output_directory(amended_zoning, tmp_path_factory):
    path = tmp_path_factory.mktemp("zoning")
    write_zoning(amended_zoning, path)
    return path


def test_raster_and_polygons_agree_at_random_points(amended_zoning, output_directory):
    polygons, columns = read_layer(output_directory / "zoning.gpkg", "zones")
    with rasterio.open(output_directory / "zoning.tif") as dataset:
        assert (dataset.nodata, dataset.dtypes[0], dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"]) == (0, "uint8", "COG")
        points = np.random.default_rng(0).uniform(dataset.bounds[:2], dataset.bounds[2:], (5000, 2))
        cells = rasterio.transform.rowcol(dataset.transform, *points.T)
        codes = dataset.read(1)[cells]
    point_indices, zone_indices = shapely.STRtree(polygons).query(shapely.points(points), "intersects")
    assert set(codes) == {0, 1, 2, 3, 4}
    assert_array_equal(np.sort(point_indices), np.flatnonzero(codes))
    assert_array_equal(columns["code"][zone_indices], codes[point_indices])
    assert_array_equal(columns["zone"][zone_indices], amended_zoning.compute_zone_numbers()[cells][point_indices])
    levels = amended_zoning.record.rules.levels
    for code, cause, zone_index in zip(
        codes[point_indices], amended_zoning.causes[cells][point_indices], zone_indices, strict=True
    ):
        assert columns["action"][zone_index] == levels[code - 1].action
        assert columns["is_restricted"][zone_index] == (code > 1)
        assert Cause(cause).name in columns["all_causes"][zone_index].split(",")


def test_each_zone_is_one_valid_polygon_across_blocks(amended_zoning, output_directory):
    polygons, columns = read_layer(output_directory / "zoning.gpkg", "zones")
    levels = amended_zoning.levels
    assert len(set(columns["zone"])) == len(polygons) == len(list(rasterio.features.shapes(levels, levels > 0)))
    assert shapely.is_valid(polygons).all()
    assert shapely.contains(polygons, make_cell_box(50, 511, 1, 2)).sum() == 1
    assert_allclose(columns["area_km2"], shapely.area(polygons) / 100 * CELL_AREA_KM2, rtol=0.002)


def test_zoning_is_read_back_unchanged(amended_zoning, output_directory):
    restored = read_zoning(output_directory)
    assert (restored.grid, restored.record) == (amended_zoning.grid, amended_zoning.record)
    assert_array_equal(restored.levels, amended_zoning.levels)
    assert_array_equal(restored.causes, amended_zoning.causes)


def test_markup_in_level_text_is_written_verbatim(tmp_path):
    text = """<b a="1">&amp; ]]> '); -- 低"""
    levels = [level.model_dump() for level in ZoningRules().levels]
    levels[0] |= {"name": text, "action": text}
    write_zoning(build_zoning(make_flat_inputs(), ZoningRules(levels=levels, index_thresholds=(1, 2))), tmp_path)
    with closing(sqlite3.connect(tmp_path / "zoning.gpkg")) as connection:
        assert connection.execute("SELECT level, action FROM zones").fetchall() == [(text, text)]
        (style,) = connection.execute("SELECT styleQML FROM layer_styles").fetchone()
    assert ElementTree.fromstring(style).find(".//category").get("label") == text
    with rasterio.open(tmp_path / "zoning.tif") as dataset:
        assert json.loads(dataset.tags()["levels"])["levels"][0]["name"] == text
    assert read_zoning(tmp_path).record.rules.levels[0].action == text


def test_existing_zoning_is_not_overwritten(hilly_zoning, output_directory):
    with pytest.raises(InputError, match="already exists"):
        write_zoning(hilly_zoning, output_directory)


def test_changes_are_written_as_polygons(hilly_zoning, amended_zoning, tmp_path):
    write_changes(compare_zonings(hilly_zoning, amended_zoning), tmp_path / "changes.gpkg")
    polygons, columns = read_layer(tmp_path / "changes.gpkg", "changes")
    assert set(columns["new_code"]) == {1}
    assert shapely.area(polygons).sum() == 100 * np.count_nonzero(hilly_zoning.levels[20:80, 480:540] > 1)


def test_identical_zonings_give_empty_layer_of_changes(hilly_zoning, tmp_path):
    write_changes(compare_zonings(hilly_zoning, hilly_zoning), tmp_path / "changes.gpkg")
    assert len(read_layer(tmp_path / "changes.gpkg", "changes")[0]) == 0


@pytest.mark.parametrize("case_name", GRID_CASES)
def test_landslide_and_override_land_on_their_cells_in_any_crs(case_name, tmp_path):
    grid = make_case_grid(case_name, 40, 60)
    lonlat = np.stack(compute_lonlat(grid), axis=-1)
    zeros = ArrayRaster(grid, np.zeros((40, 60)))
    landslides = [make_features([shapely.Point(lonlat[10, 50])], crs="EPSG:4326")]
    polygon = shapely.Polygon(lonlat[[20, 20, 29, 29], [5, 14, 14, 5]])
    override = Override(geometry=polygon, level=3, reason="Cracks", author="A. Geologist", date="2026-05-01")
    write_zoning(build_flat_zoning([override], index=zeros, dem=zeros, landslides=landslides), tmp_path)
    zoning = read_zoning(tmp_path)
    assert zoning.causes[10, 50] == Cause.known_landslide
    assert (zoning.levels[20:30, 5:15] == 3).sum() == (zoning.levels == 3).sum() == 100
    _, columns = read_layer(tmp_path / "zoning.gpkg", "zones")
    assert list(columns["cause"]) == ["low_susceptibility", "override", "known_landslide"]
