import numpy as np
import pytest
import shapely
from affine import Affine
from numpy.testing import assert_array_equal
from scipy import ndimage

from headscarp.errors import InputError
from headscarp.zoning.amendments import amend_zoning
from headscarp.zoning.building import build_zoning
from headscarp.zoning.changes import compare_zonings
from headscarp.zoning.rules import Cause, LevelCode
from tests.engine.zoning.landscapes import (
    FIXED_RULES,
    SHAPE,
    build_flat_zoning,
    make_flat_inputs,
    make_hillside,
    make_override,
)
from tests.support.arrays import CELL_AREA_KM2, make_features, make_raster
from tests.support.files import DEFAULT_TRANSFORM, make_cell_box

HIGH_INDEX = make_raster(np.full(SHAPE, 3))


def make_landslides(*boxes):
    return [make_features([make_cell_box(*box) for box in boxes])]


def test_new_landslide_changes_only_nearby_zones(hilly_inputs, hilly_zoning):
    distances = ndimage.distance_transform_edt(np.pad(hilly_zoning.levels == LevelCode.low, 1))[1:-1, 1:-1]
    row, column = np.unravel_index(distances.argmax(), distances.shape)
    amended = amend_zoning(hilly_zoning, hilly_inputs.dem, make_landslides((row, column, 4, 4)))
    assert (amended.causes[row : row + 4, column : column + 4] == Cause.known_landslide).all()
    assert (amended.levels >= hilly_zoning.levels).all()
    is_changed = amended.levels != hilly_zoning.levels
    patches, patch_count = ndimage.label(is_changed | (amended.levels > LevelCode.low), np.ones((3, 3)))
    assert patch_count > 1
    assert set(patches[is_changed]) == {patches[row, column]}
    assert is_changed.mean() < 0.01

    old_numbers = hilly_zoning.compute_zone_numbers()
    new_numbers = amended.compute_zone_numbers()
    untouched = np.setdiff1d(old_numbers, old_numbers[ndimage.binary_dilation(is_changed)])
    assert len(untouched) > 0.9 * hilly_zoning.zone_count
    assert_array_equal(*(np.where(np.isin(numbers, untouched), numbers, 0) for numbers in (old_numbers, new_numbers)))


def test_empty_amendment_changes_nothing(hilly_inputs, hilly_zoning):
    amended = amend_zoning(hilly_zoning, hilly_inputs.dem)
    assert amended.record == hilly_zoning.record
    assert_array_equal(amended.levels, hilly_zoning.levels)


def test_new_landslide_restricts_ground_below_it():
    dem = make_hillside(30)
    amended = amend_zoning(build_flat_zoning(dem=dem), dem, make_landslides((12, 38, 5, 5)))
    assert (amended.levels[22, 40], amended.causes[22, 40]) == (LevelCode.moderate, Cause.runout)
    assert amended.levels[22, 20] == LevelCode.low
    # The plateau is within reach of the grid's edge. Runout would govern if it also reached there.
    assert amended.causes[5, 40] == Cause.below_unmapped_slopes


def test_new_landslide_point_restricts_ground_below_it():
    dem = make_hillside(30)
    amended = amend_zoning(build_flat_zoning(dem=dem), dem, [make_features([make_cell_box(14, 40, 1, 1).centroid])])
    assert (amended.levels[22, 40], amended.causes[22, 40]) == (LevelCode.moderate, Cause.runout)


def test_override_raises_touched_cells_and_lowers_only_contained_cells():
    polygon = shapely.buffer(make_cell_box(10, 10, 6, 6), -3, join_style="mitre")
    raised = amend_zoning(build_flat_zoning(), None, overrides=[make_override(polygon, LevelCode.high)])
    lowered = amend_zoning(build_flat_zoning(index=HIGH_INDEX), None, overrides=[make_override(polygon, LevelCode.low)])
    assert (raised.levels[10:16, 10:16] == LevelCode.high).sum() == (raised.causes == Cause.override).sum() == 36
    assert (lowered.levels[11:15, 11:15] == LevelCode.low).sum() == (lowered.causes == Cause.override).sum() == 16


def test_override_never_clears_known_landslide_in_either_order():
    landslides = make_landslides((20, 20, 2, 2))
    overrides = [make_override(make_cell_box(10, 10, 30, 30), LevelCode.low)]
    override_last = build_flat_zoning(overrides, landslides=landslides)
    override_first = amend_zoning(build_flat_zoning(overrides), None, landslides)
    for zoning in (override_last, override_first):
        assert (zoning.levels[20:22, 20:22] == LevelCode.high).all()
        assert (zoning.causes[20:22, 20:22] == Cause.known_landslide).all()


@pytest.mark.parametrize("is_amended", [True, False])
@pytest.mark.parametrize("column_shift", [0, 3])
def test_carried_override_does_not_clear_runout_of_later_landslide(is_amended, column_shift):
    dem = make_hillside(30)
    old_landslides, new_landslides = make_landslides((12, 18, 5, 5)), make_landslides((12, 48, 5, 5))
    overrides = [make_override(make_cell_box(18, 10, 10, 60), LevelCode.low)]
    previous = build_flat_zoning(overrides, dem=dem, landslides=old_landslides)
    if is_amended:
        previous = amend_zoning(previous, dem, new_landslides)
    transform = DEFAULT_TRANSFORM @ Affine.translation(-column_shift, 0)
    inputs = make_flat_inputs(
        index=make_raster(np.zeros(SHAPE), transform),
        dem=make_raster(dem.read(), transform),
        landslides=old_landslides + new_landslides,
    )
    below_old, below_new = (22, 20 + column_shift), (22, 50 + column_shift)
    first = build_zoning(
        inputs, FIXED_RULES, overrides, previous=previous, new_landslides=[] if is_amended else new_landslides
    )
    for zoning in (first, build_zoning(inputs, FIXED_RULES, overrides, previous=first)):
        assert (zoning.levels[below_old], zoning.causes[below_old]) == (LevelCode.low, Cause.override)
        assert (zoning.levels[below_new], zoning.causes[below_new]) == (LevelCode.moderate, Cause.runout)
    signed_again = [overrides[0].model_copy(update={"reason": "Barrier built"})]
    assert build_zoning(inputs, FIXED_RULES, signed_again, previous=first).levels[below_new] == LevelCode.low


def test_carried_override_without_effect_stays_in_the_record():
    overrides = [make_override(make_cell_box(20, 20, 2, 2), LevelCode.low)]
    inputs = make_flat_inputs(landslides=make_landslides((18, 18, 6, 6)))
    zoning = build_zoning(inputs, FIXED_RULES, overrides, previous=build_flat_zoning(overrides))
    assert (zoning.levels[20:22, 20:22] == LevelCode.high).all()
    assert zoning.record.overrides == tuple(overrides)


def test_landslide_point_covers_one_mean_cell_width_of_cells_that_are_not_square():
    # The cells are 10 m wide and 40 m high, so the geometric mean of their sides is 20 m.
    transform = DEFAULT_TRANSFORM @ Affine.scale(1, 4)
    zeros = make_raster(np.zeros(SHAPE), transform)
    landslides = [make_features([shapely.Point(transform @ (40.5, 30.5))])]
    zoning = build_flat_zoning(index=zeros, dem=zeros, landslides=landslides)
    assert np.flatnonzero(zoning.causes[30] == Cause.known_landslide).tolist() == [38, 39, 40, 41, 42]


def test_small_override_survives_later_amendment():
    overrides = [make_override(make_cell_box(5, 5, 2, 2), LevelCode.low)]
    zoning = build_flat_zoning(overrides, index=HIGH_INDEX)
    amended = amend_zoning(zoning, None, make_landslides((40, 40, 2, 2)))
    assert_array_equal(amended.levels, zoning.levels)
    assert amended.record.overrides == tuple(overrides)


def test_number_of_removed_zone_is_not_reused():
    box = make_cell_box(5, 5, 5, 5)
    zoning = build_flat_zoning([make_override(box, LevelCode.high)])
    removed = amend_zoning(zoning, None, overrides=[make_override(box, LevelCode.low)])
    added = amend_zoning(removed, None, make_landslides((40, 40, 5, 5)))
    assert [version.record.zone_numbers for version in (zoning, removed, added)] == [(1, 2), (1,), (1, 3)]


def test_amendment_outside_grid_is_refused():
    with pytest.raises(InputError, match="None of landslides"):
        amend_zoning(build_flat_zoning(), None, make_landslides((500, 500, 2, 2)))
    with pytest.raises(InputError, match="applies to no cell"):
        amend_zoning(build_flat_zoning(), None, overrides=[make_override(make_cell_box(500, 500, 2, 2), 4)])


def test_changes_give_polygons_and_table():
    zoning = build_flat_zoning()
    boxes = [(5, 5, 4, 5), (30, 30, 5, 6)]
    changes = compare_zonings(zoning, amend_zoning(zoning, None, make_landslides(*boxes)))
    assert shapely.equals(changes.polygons, [make_cell_box(*box) for box in boxes]).all()
    assert changes.table.rows == [[1, 4, "low", "high", 2, pytest.approx(50 * CELL_AREA_KM2, rel=0.002)]]


def test_zonings_on_different_grids_are_compared_over_both():
    shifted = make_raster(np.zeros(SHAPE), DEFAULT_TRANSFORM @ Affine.translation(10, 0))
    changes = compare_zonings(build_flat_zoning(), build_flat_zoning(index=shifted, dem=shifted))
    assert [row[2:4] for row in changes.table.rows] == [["no data", "low"], ["low", "no data"]]
    assert shapely.equals(changes.polygons, [make_cell_box(0, 80, 60, 10), make_cell_box(0, 0, 60, 10)]).all()
