"""The projection, scale and division of a series of sheets."""

import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import Geod, Transformer

from headscarp.cartography.series import format_letters, plan_series, trace_footprint
from headscarp.errors import InputError, LimitError
from headscarp.grids.crs import get_crs_code, parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster

UTM_GRID = Grid(parse_crs("EPSG:32643"), Affine(30, 0, 340_000, 0, -30, 3_850_000), 1000, 1000)


def create_grid(code, longitude, latitude, cell_size):
    x, y = Transformer.from_crs(4326, code, always_xy=True).transform(longitude, latitude)
    return Grid(parse_crs(f"EPSG:{code}"), Affine(cell_size, 0, x, 0, -cell_size, y), 1000, 1000)


def plan_whole_grid(grid, *arguments, **options):
    return plan_series(shapely.box(*grid.bounds), grid, *arguments, **options)


@pytest.mark.parametrize(
    ("grid", "expected_code"),
    [
        pytest.param(UTM_GRID, "EPSG:32643", id="UTM"),
        pytest.param(create_grid(32633, 17.8, 1, 30), "EPSG:32633", id="the edge of a UTM zone"),
        pytest.param(create_grid(2227, -122, 37.5, 100), "EPSG:2227", id="feet"),
        pytest.param(create_grid(4326, 85.5, 28, 0.0003), "EPSG:32645", id="degrees"),
        pytest.param(create_grid(4326, 179.9, -17, 0.0003), "EPSG:32701", id="across the antimeridian"),
        pytest.param(create_grid(3857, 10, 61, 50), "EPSG:32632", id="Web Mercator"),
        pytest.param(create_grid(3035, -8, 40, 30), "EPSG:32629", id="equal area"),
        pytest.param(create_grid(4326, 82, 29, 0.002), None, id="wider than one scale factor"),
    ],
)
def test_distances_on_paper_are_geodesic_distances_within_half_a_millimeter(grid, expected_code):
    series = plan_whole_grid(grid, "A0", 25_000)
    assert get_crs_code(series.sheets[0].frame.crs) == expected_code
    rng = np.random.default_rng(0)
    for frame in (series.sheets[0].frame, series.sheets[-1].frame):
        to_lonlat = Transformer.from_crs(frame.crs, 4326, always_xy=True)
        starts, ends = rng.uniform(0, (frame.width_mm, frame.height_mm), (2, 200, 2)).transpose(0, 2, 1)
        start_lonlat, end_lonlat = (to_lonlat.transform(*frame.transform @ tuple(xy)) for xy in (starts, ends))
        meters = Geod(ellps="WGS84").inv(*start_lonlat, *end_lonlat)[2]
        assert np.abs(meters * 1000 / 25_000 - np.hypot(*(ends - starts))).max() < 0.5


@pytest.mark.parametrize("seed", range(5))
def test_sheets_cover_every_mapped_cell_once_and_none_is_empty(seed):
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((1000, 1000))
    is_mapped = np.abs(rows - rng.uniform(0.3, 2) * columns) < 40
    footprint = trace_footprint(ArrayRaster(UTM_GRID, np.where(is_mapped, 1, np.nan)))
    series = plan_series(footprint, UTM_GRID, rng.choice(["A4", "A3"]), int(rng.integers(10_000, 30_000)))
    x, y = UTM_GRID.transform @ (columns[is_mapped] + 0.5, rows[is_mapped] + 0.5)
    bounds = [sheet.frame.bounds for sheet in series.sheets]
    is_inside = np.array([(x >= west) & (x < east) & (y >= south) & (y < north) for west, south, east, north in bounds])
    assert (is_inside.sum(axis=0) == 1).all()
    mapped_area = shapely.multipoints(np.column_stack([x, y]))
    assert shapely.dwithin(mapped_area, shapely.box(*np.array(bounds).T), 30).all()
    assert len({sheet.name for sheet in series.sheets}) == len(series.sheets) > 1


def test_footprint_of_a_large_grid_keeps_a_single_cell():
    grid = Grid(UTM_GRID.crs, UTM_GRID.transform, 601, 4099)
    values = np.full(grid.window.shape, np.nan)
    values[600, 4098] = 1
    footprint = trace_footprint(ArrayRaster(grid, values))
    assert footprint.covers(shapely.Point(grid.transform @ (4098.5, 600.5)))
    assert shapely.box(*grid.bounds).covers(footprint)


def test_default_scale_is_the_largest_conventional_one_that_fits_one_sheet():
    # The area is 30 km square, and the shorter side of an A3 map is 265 mm.
    series = plan_whole_grid(UTM_GRID, "A3")
    assert (len(series.sheets), series.scale) == (1, 125_000)


def test_adjoining_sheets_are_named_by_side():
    series = plan_whole_grid(UTM_GRID, "A3", 40_000, "landscape")
    assert series.get_adjoining_names(series.sheets[4]) == {"top": "A2", "left": "B1", "right": "B3", "bottom": "C2"}
    assert [format_letters(index) for index in (0, 25, 26, 701, 702)] == ["A", "Z", "AA", "ZZ", "AAA"]


def test_bounds_select_part_of_the_map():
    (sheet,) = plan_whole_grid(UTM_GRID, "A4", 10_000, bounds=(73.40, 34.62, 73.41, 34.63)).sheets
    center = shapely.box(*sheet.frame.lonlat_bounds).centroid
    assert (center.x, center.y) == pytest.approx((73.405, 34.625), abs=1e-4)
    with pytest.raises(InputError, match="no mapped ground"):
        plan_whole_grid(UTM_GRID, "A4", bounds=(73, 30, 74, 31))


def test_bounds_of_the_world_select_the_whole_map():
    assert plan_whole_grid(UTM_GRID, "A3", bounds=(-180, -90, 180, 90)).scale == 125_000


@pytest.mark.parametrize("scale", [500, 5000])
def test_series_that_is_too_long_raises_limit_error(scale):
    with pytest.raises(LimitError, match="sheets of A4, and the limit is 200"):
        plan_whole_grid(UTM_GRID, "A4", scale)
