"""Exact areas and lengths of geometries in each cell."""

import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import Geod

from headscarp.grids.coverage import compute_coverage, group_geometries_by_block
from headscarp.grids.crs import transform_geometries
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import rasterize_polygons, transform_to_cell_units

# An equal-area CRS, so that every cell has 100 m² on the ground.
GRID = Grid("EPSG:3035", Affine(10, 0, 4_321_000, 0, -10, 3_210_000), 530, 540)


def compute_dense_coverage(geometries, grid=GRID):
    """Return the coverage of each cell by each geometry, with shape (geometries, height, width)."""
    coverage = np.zeros((len(geometries), grid.height, grid.width))
    for window, members in group_geometries_by_block(geometries, grid):
        for geometry_indices, rows, columns, amounts in compute_coverage(geometries[members], grid, window):
            np.add.at(coverage, (members[geometry_indices], rows, columns), amounts)
    return coverage


def generate_geometries(rng, as_lines):
    """Yield geometries around a corner of four blocks and across the grid's edge, some with vertices on grid lines."""
    for _ in range(12):
        points = rng.uniform(500, 545, 2) + rng.normal(0, rng.choice([0.2, 2, 6]), (7, 2))
        points = points.round() if rng.random() < 0.3 and not as_lines and np.ptp(points) > 5 else points
        if as_lines:
            yield shapely.LineString(points)
        else:
            polygon = shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)
            yield shapely.difference(polygon, shapely.point_on_surface(polygon).buffer(0.05))


@pytest.mark.parametrize("as_lines", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_cell_coverage_matches_shapely_intersection(seed, as_lines):
    geometries = np.array(list(generate_geometries(np.random.default_rng(seed), as_lines)))
    rows, columns = np.mgrid[470 : GRID.height, 470 : GRID.width]
    intersections = shapely.intersection(geometries[:, None, None], shapely.box(columns, rows, columns + 1, rows + 1))
    expected = 10 * shapely.length(intersections) if as_lines else 100 * shapely.area(intersections)
    actual = compute_dense_coverage(geometries)
    assert expected.sum() > 0
    assert actual[:, 470:, 470:] == pytest.approx(expected, abs=1e-3)
    assert actual.sum() == pytest.approx(expected.sum(), rel=1e-5)


def test_line_and_point_on_block_boundary_are_counted_once():
    geometries = np.array(
        [shapely.LineString([(512, 100), (512, 520)]), shapely.MultiPoint([(512, 512), (3.5, 2), (-1, 2)])]
    )
    assert compute_dense_coverage(geometries).sum(axis=(1, 2)) == pytest.approx([4200, 2], rel=1e-5)


def test_area_and_length_on_geographic_grid_are_geodesic():
    grid = Grid("EPSG:4326", Affine(0.001, 0, 10, 0, -0.001, 61), 600, 600)
    district = shapely.Point(10.3, 60.7).buffer(0.25, quad_segs=64)
    geometries = transform_to_cell_units(np.array([district, district.exterior]), "EPSG:4326", grid)
    area, perimeter = Geod(ellps="WGS84").geometry_area_perimeter(district)
    assert compute_dense_coverage(geometries, grid).sum(axis=(1, 2)) == pytest.approx([abs(area), perimeter], rel=1e-4)


def test_reprojected_cell_outlines_keep_their_area_at_block_boundaries():
    grid = Grid("EPSG:32643", Affine(30, 0, 490_000, 0, -30, 3_800_000), 600, 600)
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[508:516, 508:516]
    masks = rng.random((150, 8, 8)) < 0.6
    cell_boxes = shapely.box(columns, rows, columns + 1, rows + 1)
    traced = shapely.transform(
        [shapely.union_all(cell_boxes[mask]) for mask in masks], lambda xy: np.transpose(grid.transform @ xy.T)
    )
    lonlat_polygons = transform_geometries(traced, grid.crs, "EPSG:4326")
    geometries = transform_to_cell_units(lonlat_polygons, "EPSG:4326", grid)
    actual = np.zeros(masks.shape)
    for window, members in group_geometries_by_block(geometries, grid):
        for geometry_indices, cell_rows, cell_columns, amounts in compute_coverage(geometries[members], grid, window):
            np.add.at(
                actual,
                (members[geometry_indices], (cell_rows - 508).clip(0, 7), (cell_columns - 508).clip(0, 7)),
                amounts,
            )
    assert np.abs(actual - 900 * masks).max() < 1
    for geometry, mask in zip(lonlat_polygons[:40], masks, strict=False):
        raster = rasterize_polygons(np.array([geometry]), np.ones(1), "EPSG:4326", grid)
        assert np.array_equal(raster.read_cells(rows.ravel(), columns.ravel()) == 1, mask.ravel())
