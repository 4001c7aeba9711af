import numpy as np
import pytest
import shapely
from pyproj import Transformer

from headscarp.errors import InputError
from headscarp.features import InventoryStatus, rasterize_area_mask
from headscarp.inventory.assignment import assign_inventory
from headscarp.units.cells import MappedCells
from tests.support.arrays import make_factor, make_features
from tests.support.files import UTM_CRS, make_cell_box, make_cell_center, make_ramp


def assign_layers(*layers):
    values = make_ramp()
    values[10:, :5] = np.nan
    factor = make_factor(values)
    area_mask = rasterize_area_mask([make_features([make_cell_box(0, 0, 20, 25)])], factor.raster.grid)
    cells = MappedCells([factor], area_mask)
    return assign_inventory(layers, cells, area_mask), cells


def test_every_record_gets_the_expected_status():
    records = [
        (make_cell_box(1, 1, 2, 2), 1, "used"),
        (shapely.reverse(make_cell_box(1, 1, 2, 2)), 1, "duplicate"),
        (make_cell_center(5.3, 5.3).buffer(1), 1, "used"),
        (make_cell_box(9, 0, 3, 1), 1, "used"),
        (None, 1, "no_location"),
        (None, 1, "no_location"),
        (make_cell_center(-4, 3), 1, "outside_grid"),
        (make_cell_center(3, 27), 1, "outside_study_area"),
        (make_cell_center(15, 2), 1, "on_nodata"),
        (make_cell_center(1, 1), 0, "on_a_landslide"),
        (make_cell_center(18, 18), 0, "used"),
    ]
    shapes, labels, expected_statuses = zip(*records, strict=True)
    inventory, cells = assign_layers(make_features(shapes, np.array(labels)))
    assert [InventoryStatus(status).name for status in inventory.statuses] == list(expected_statuses)
    coordinates = np.transpose(cells.get_coordinates(inventory.landslides.cell_ids)).tolist()
    assert coordinates == [[1, 1], [1, 2], [2, 1], [2, 2], [5, 5], [9, 0]]
    assert inventory.landslides.weights.tolist() == [0.25] * 4 + [1, 1]


def test_inventories_in_different_crs_are_merged_and_deduplicated():
    to_degrees = Transformer.from_crs(UTM_CRS, 4326, always_xy=True).transform
    lonlat_points = [
        shapely.Point(to_degrees(point.x, point.y)) for point in (make_cell_center(2, 2), make_cell_center(4, 9))
    ]
    inventory, cells = assign_layers(
        make_features([make_cell_center(2, 2)]), make_features([*lonlat_points, shapely.Point(15, 95)], crs="EPSG:4326")
    )
    assert inventory.count_by_status(landslides=True) == {"used": 2, "duplicate": 1, "outside_grid": 1}
    assert np.transpose(cells.get_coordinates(inventory.landslides.cell_ids)).tolist() == [[2, 2], [4, 9]]


def test_unusable_inventory_error_lists_status_counts():
    with pytest.raises(InputError, match=r"No landslide .*1 outside grid, 1 on nodata"):
        assign_layers(make_features([make_cell_center(-4, 3), make_cell_center(15, 2)]))
