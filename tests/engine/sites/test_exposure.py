"""Segments and sums on a map of 1 km by 1 km: low ground, then 200 m of moderate ground, then 100 m of high ground."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from affine import Affine

from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from headscarp.sites.attributes import append_attributes, read_quantities, rename_sites
from headscarp.sites.exposure import compute_exposure
from headscarp.sites.measurement import measure_zones
from headscarp.sites.rules import PublishedZoning
from headscarp.sites.segments import rank_segments
from headscarp.sites.zones import ZoningRasters
from headscarp.tables import Table
from headscarp.zoning.rules import Cause, ZoningRules

# At the origin of this projection, a metre of the grid is a metre of ground.
CRS, WEST, NORTH = "EPSG:3035", 4_321_000, 3_210_000
GRID = Grid(CRS, Affine(10, 0, WEST, 0, -10, NORTH), 100, 100)
ZONING = PublishedZoning.model_construct(levels=ZoningRules().levels)
ROWS, COLUMNS = np.indices((100, 100), float)
LEVELS = np.select([COLUMNS >= 90, COLUMNS >= 70], [4.0, 3.0], 1.0)
CAUSES = np.where((COLUMNS >= 90) & (ROWS < 10), float(Cause.known_landslide), float(Cause.high_susceptibility))
RASTERS = ZoningRasters(*(ArrayRaster(GRID, values) for values in (LEVELS, CAUSES, LEVELS, 0 * LEVELS)))
INDEX = ArrayRaster(GRID, ROWS / 100)


def make_sites(shapes, names=None, **attributes):
    """Create sites from `shapes`, whose coordinates are metres east and south of the grid's corner."""
    geometries = shapely.transform(np.array(shapes, object), lambda points: (WEST, NORTH) + points * (1, -1))
    return replace(
        Features.from_geometries(geometries, CRS),
        names=names or [f"site {index}" for index in range(len(shapes))],
        attributes={title: np.array(texts, object) for title, texts in attributes.items()},
    )


def list_segments(lines, rasters=RASTERS):
    return rank_segments(ZONING, rasters, INDEX, make_sites(lines)).table.to_records()


def sum_sites(sites, districts=None):
    return compute_exposure(ZONING, RASTERS, sites, measure_zones(RASTERS, sites.geometries, CRS), districts)


def test_road_is_split_where_its_level_changes_and_long_stretches_are_divided():
    segments = list_segments([shapely.LineString([(0, 505), (1200, 505)])])
    assert [(row["level"], row["from_km"], row["to_km"]) for row in segments] == [
        ("high", 0.9, 1.0),
        ("moderate", 0.7, 0.9),
        ("not assessed", 1.0, 1.2),
        ("low", 0, 0.35),
        ("low", 0.35, 0.7),
    ]


def test_known_landslide_and_then_susceptibility_rank_segments_of_one_level():
    lines = [shapely.LineString([(910, y), (990, y)]) for y in (305, 55, 805)]
    assert [row["site"] for row in list_segments([shapely.Point(5, 5), *lines])] == [3, 4, 2]


def test_rounding_error_at_either_end_makes_no_segment():
    segments = list_segments([shapely.LineString([(900.001, 505), (699.999, 505)])])
    assert [(row["level"], row["to_km"]) for row in segments] == [("moderate", 0.2)]


def test_chainage_follows_parts_that_are_stored_out_of_order():
    road = shapely.MultiLineString([[(800, 505), (950, 505)], [(600, 505), (800, 505)]])
    first_segment = list_segments([road])[0]
    assert (first_segment["level"], first_segment["from_km"], first_segment["to_km"]) == ("high", 0.3, 0.35)


def test_segments_cover_each_random_line_once_and_agree_with_its_measured_levels():
    rng = np.random.default_rng(0)
    levels = ArrayRaster(GRID, np.kron(rng.integers(0, 5, (20, 20)), np.ones((5, 5))))
    rasters = replace(RASTERS, levels=levels)
    lines = [*shapely.linestrings(rng.uniform(-200, 1200, (30, 5, 2))), shapely.LineString([(0, 0), (1000, 1000)])]
    segments = list_segments(lines, rasters)
    expected_lengths = measure_zones(rasters, make_sites(lines).geometries, CRS).amounts_by_level
    for number, (line, expected) in enumerate(zip(lines, expected_lengths, strict=True), 1):
        rows = sorted(
            (row for row in segments if row["site"] == number), key=lambda row: (row["from_km"], row["to_km"])
        )
        assert [row["from_km"] for row in rows] == [0] + [row["to_km"] for row in rows[:-1]]
        assert rows[-1]["to_km"] == pytest.approx(line.length / 1000, abs=1e-3)
        actual = [sum(row["length_m"] for row in rows if row["level"] == level.name) for level in ZONING.levels]
        # Each segment's length is rounded to 0.1 m.
        assert actual == pytest.approx(expected, abs=1)


def test_values_are_summed_whole_and_apportioned_by_level_and_district():
    block = shapely.box(600, 400, 1000, 600)
    sites = make_sites([block, shapely.Point(5, 5), shapely.Point(955, 955), None], population=["800", "3", "5", "7"])
    districts = make_sites([shapely.box(0, 0, 1000, 450), shapely.box(0, 450, 1000, 900)], ["North", "South"])
    exposure = sum_sites(sites, districts)
    assert exposure.by_level.get_column("sites") == [1, 1, 0, 2]
    assert exposure.by_level.get_column("sum of population") == [3, 7, 0, 805]
    assert exposure.by_level.get_column("apportioned population") == pytest.approx([203, 7, 400, 205])
    by_district = exposure.by_district
    assert by_district.get_column("district")[::4] == ["North", "South", "outside the districts"]
    assert by_district.get_column("sum of population") == [3, 0, 0, 0, 0, 0, 0, 800, 0, 7, 0, 5]
    expected = [53, 0, 100, 50, 150, 0, 300, 150, 0, 7, 0, 5]
    assert by_district.get_column("apportioned population") == pytest.approx(expected, abs=0.01)


def test_road_on_the_border_of_two_districts_is_counted_once():
    districts = make_sites([shapely.box(0, 0, 1000, 455), shapely.box(0, 455, 1000, 1000)])
    exposure = sum_sites(make_sites([shapely.LineString([(100, 455), (500, 455), (500, 655)])]), districts)
    assert exposure.by_district.get_column("length_km")[::4] == pytest.approx([0.4, 0.2, 0], abs=1e-4)


def test_record_with_a_polygon_and_a_track_is_counted_once_at_its_highest_level():
    shapes = [shapely.box(0, 0, 10, 10), shapely.LineString([(10, 505), (950, 505)])]
    table = sum_sites(make_sites(shapes, ["Farm"] * 2, residents=["4", "4"])).by_level
    assert (table.get_column("sites"), table.get_column("sum of residents")) == ([0, 0, 0, 1], [0, 0, 0, 4])


def test_only_quantities_are_summed_and_unread_values_are_reported():
    sites = make_sites(
        [shapely.Point(5, 5)] * 3,
        value=["1,200", "3.5", ""],
        height=["1,5", "2,25", "n/a"],
        parcel=["007", "008", "100"],
        OBJECTID=["1", "2", "3"],
        yearBuilt=["1990", "2001", "2002"],
        owner=["A", "B", "12"],
    )
    assert {title: item.values.sum() for title, item in read_quantities(sites).items()} == {
        "value": 1203.5,
        "height": 3.75,
    }
    assert sum_sites(sites).notes == ["The sums of “height” leave out 1 value that could not be read."]


def test_colliding_attributes_are_kept_under_a_prefix():
    table = Table.from_rows("sites", "", ["name", "level"], [["A", "high"]])
    attributes = {"name": "A", "level": "02", "input_level": "x", "LEVEL": "y"}
    columns = append_attributes(table, {title: np.array([text], object) for title, text in attributes.items()})
    (row,) = table.to_records()
    assert {title: row[column] for title, column in columns.items()} == attributes
    assert list(row) == ["name", "level", "input_input_level", "input_level", "LEVEL"]
    assert row["level"] == "high"


def test_unknown_naming_attribute_is_rejected():
    with pytest.raises(InputError, match="APN"):
        rename_sites(make_sites([None], APN=["1"]), "apn2")
