"""Rasterisation of geometries, and its inverse for connected components."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal
from rasterio.features import rasterize
from scipy import ndimage

from headscarp.grids.connected_components import polygonize_positive_cells
from headscarp.grids.rasterization import find_covered_cells, rasterize_polygons, transform_to_cell_units
from headscarp.grids.rasters import save
from tests.support.arrays import make_grid, make_raster
from tests.support.files import DEFAULT_TRANSFORM, make_cell_box, make_cell_center

GRID = make_grid((600, 600))


def list_covered_cells(*geometries):
    """Return a [geometry index, row, column] list for each cell of `GRID` that `geometries` cover."""
    in_cell_units = transform_to_cell_units(np.array(geometries), GRID.crs, GRID)
    return np.transpose(find_covered_cells(in_cell_units, GRID)).tolist()


@pytest.mark.parametrize("seed", range(8))
def test_polygon_cells_match_gdal_rasterization(seed):
    rng = np.random.default_rng(seed)
    center = make_cell_center(*rng.uniform(400, 620, 2))
    ring = center.buffer(rng.uniform(400, 1500)).difference(center.buffer(rng.uniform(10, 200)))
    expected = rasterize([ring], (600, 600), transform=DEFAULT_TRANSFORM) > 0
    assert [cell[1:] for cell in list_covered_cells(ring)] == np.argwhere(expected).tolist()
    assert_array_equal(save(rasterize_polygons(np.array([ring]), np.ones(1), GRID.crs, GRID)).read() == 1, expected)


def test_small_polygons_points_and_lines_get_underlying_cells():
    small_polygon = make_cell_center(3.4, 7.4).buffer(0.5)
    line = shapely.LineString([make_cell_center(9, -5), make_cell_center(9, 2)])
    expected = [[0, 3, 7], [1, 5, 6], [2, 9, 0], [2, 9, 1], [2, 9, 2]]
    assert (
        list_covered_cells(
            small_polygon, make_cell_center(5, 6), line, make_cell_center(-1, 0), make_cell_center(0, 600), None
        )
        == expected
    )


def test_smaller_polygon_takes_precedence_in_either_order():
    for step in (1, -1):
        polygons = np.array([make_cell_box(1, 1), make_cell_box(0, 0, 3, 3)])[::step]
        values = np.array([5.0, 9.0])[::step]
        assert rasterize_polygons(polygons, values, GRID.crs, GRID).read()[1, :3].tolist() == [9, 5, 9]


@pytest.mark.parametrize("seed", range(3))
def test_connected_components_match_scipy_across_blocks(seed):
    positive = ndimage.binary_dilation(np.random.default_rng(seed).random((600, 600)) < 0.004, iterations=2)
    labels, count = ndimage.label(positive, np.ones((3, 3)))
    geometry_indices, rows, columns = np.transpose(
        list_covered_cells(*polygonize_positive_cells(make_raster(positive)))
    )
    assert len(rows) == positive.sum()
    assert geometry_indices.max() + 1 == count == len(set(zip(geometry_indices, labels[rows, columns], strict=True)))
