import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.errors import InputError, LimitError
from headscarp.grids.rasters import ComputedRaster
from headscarp.zoning.building import build_zoning
from headscarp.zoning.rules import Cause, LevelCode, ZoningRules
from headscarp.zoning.tables import build_cause_table, build_level_table
from tests.engine.zoning.landscapes import (
    SHAPE,
    build_flat_zoning,
    make_flat_inputs,
    make_hillside,
    make_rates,
)
from tests.support.arrays import CELL_AREA_KM2, make_features, make_grid, make_raster
from tests.support.files import make_cell_box

RAMP = np.arange(SHAPE[0] * SHAPE[1], dtype=float).reshape(SHAPE)


def get_cell(zoning, row, column):
    return zoning.levels[row, column], zoning.causes[row, column]


def test_level_ground_with_low_index_is_one_low_zone():
    zoning = build_flat_zoning()
    assert zoning.zone_count == 1
    assert (zoning.levels == LevelCode.low).all()


def test_levels_hold_stated_shares_of_held_out_landslides():
    # On the curve y = √x, 50% of the landslides are in the top 25% of the area, and 86.6% in the top 75%.
    inputs = make_flat_inputs(index=make_raster(RAMP), rates=make_rates(0.5))
    zoning = build_zoning(inputs, ZoningRules(landslide_shares=(0.5, 0.866)))
    assert_array_equal(zoning.levels[:, 40], [1] * 15 + [3] * 30 + [4] * 15)
    # One landslide is in the high zone, and one has three quarters of its area in the low zone.
    test_landslides = make_features([make_cell_box(50, 5, 2, 2), make_cell_box(12, 5, 4, 4)])
    table = build_level_table(zoning, inputs, [test_landslides])
    assert_allclose(table.get_column("held_out_share"), [0.134, 0, 0.366, 0.5], atol=0.002)
    assert_allclose(table.get_column("area_km2"), np.array([15, 0, 30, 15]) * 80 * CELL_AREA_KM2, rtol=0.002)
    assert_allclose(table.get_column("test_landslides"), [0.75, 0, 0.25, 1], atol=1e-4)
    assert table.get_column("zones") == [1, 0, 1, 1]
    assert sum(build_cause_table(zoning).get_column("area_share")) == pytest.approx(1)


def test_thresholds_come_from_surveyed_area_and_unsurveyed_ground_is_not_low():
    surveyed = [make_features([make_cell_box(20, 0, 40, 80)])]
    inputs = make_flat_inputs(index=make_raster(RAMP), rates=make_rates(1), surveyed_areas=surveyed)
    zoning = build_zoning(inputs, ZoningRules(landslide_shares=(0.25, 0.5)))
    assert_array_equal(zoning.levels[:, 40], [2] * 20 + [1] * 20 + [3] * 10 + [4] * 10)
    assert zoning.causes[5, 40] == Cause.unsurveyed


def test_ground_inferred_to_be_unsurveyed_is_not_low():
    zoning = build_flat_zoning(unsurveyed=make_raster(20 * SHAPE[1] > RAMP))
    assert_array_equal(zoning.causes[:, 40], [Cause.unsurveyed] * 20 + [Cause.low_susceptibility] * 40)


def test_constant_index_clears_no_ground():
    assert (build_zoning(make_flat_inputs(rates=make_rates(1))).levels > LevelCode.low).all()


@pytest.mark.parametrize("applicability_value", [0, np.nan])
def test_single_unassessed_cell_is_not_low(applicability_value):
    index = np.zeros(SHAPE)
    index[10, 10] = np.nan
    applicability = np.ones(SHAPE)
    applicability[40, 40] = applicability_value
    zoning = build_flat_zoning(index=make_raster(index), applicability=make_raster(applicability))
    assert get_cell(zoning, 10, 10) == get_cell(zoning, 40, 40) == (LevelCode.not_assessed, Cause.unassessed)


def test_no_ground_is_low_without_dem():
    assert (build_flat_zoning(dem=None).causes == Cause.no_elevation).all()


@pytest.mark.parametrize(
    ("slope", "expected"),
    [
        (33, (LevelCode.low, Cause.low_susceptibility)),
        (37, (LevelCode.moderate, Cause.steep_slope)),
        (53, (LevelCode.high, Cause.very_steep_slope)),
    ],
)
def test_steep_slope_is_restricted_whatever_its_index(slope, expected):
    assert get_cell(build_flat_zoning(dem=make_hillside(slope)), 18, 40) == expected


def test_runout_restricts_ground_below_source_but_not_above():
    index = np.zeros(SHAPE)
    index[12:18, 30:50] = 3
    zoning = build_flat_zoning(index=make_raster(index), dem=make_hillside(30))
    assert get_cell(zoning, 15, 40) == (LevelCode.high, Cause.high_susceptibility)
    assert get_cell(zoning, 26, 40) == (LevelCode.moderate, Cause.runout)
    assert zoning.levels[41, 40] == LevelCode.low
    # The plateau is within reach of the grid's edge. Runout would govern if it also reached there.
    assert zoning.causes[5, 40] == Cause.below_unmapped_slopes


def test_ground_below_slope_outside_study_area_is_not_low():
    index = np.zeros(SHAPE)
    index[:25] = np.nan
    study_areas = [make_features([make_cell_box(25, 0, 35, 80)])]
    zoning = build_flat_zoning(index=make_raster(index), dem=make_hillside(30), study_areas=study_areas)
    assert not zoning.levels[:25].any()
    assert not zoning.causes[:25].any()
    assert get_cell(zoning, 26, 40) == (LevelCode.not_assessed, Cause.below_unassessed_ground)
    assert zoning.levels[41, 40] == LevelCode.low


def test_ground_below_slope_that_leaves_grid_is_not_low():
    heights = (15 - np.arange(SHAPE[0]).clip(max=15)) * 10 * np.tan(np.radians(30))
    zoning = build_flat_zoning(dem=make_raster(np.tile(heights[:, None], SHAPE[1])))
    assert get_cell(zoning, 10, 40) == (LevelCode.not_assessed, Cause.below_unmapped_slopes)
    assert zoning.levels[41, 40] == LevelCode.low


def test_known_landslides_cover_every_touched_cell_and_non_landslides_none():
    sliver = shapely.buffer(make_cell_box(10, 10, 2, 2), -9.5)
    point = make_cell_box(30, 30, 1, 1).centroid
    stable_point = make_cell_box(50, 60, 1, 1).centroid
    zoning = build_flat_zoning(landslides=[make_features([sliver, point, stable_point, None], [1, 1, 0, 1])])
    expected = np.zeros(SHAPE, bool)
    expected[10:12, 10:12] = expected[29:32, 29:32] = True
    assert_array_equal(zoning.causes == Cause.known_landslide, expected)
    assert (zoning.levels[expected] == LevelCode.high).all()


def test_minimum_mapping_unit_follows_scale():
    # 16 mm² at 1:25,000 is one hectare, or 100 cells of 10 m.
    rules = ZoningRules(index_thresholds=(1, 2), scale=25_000)
    assert build_zoning(make_flat_inputs(), rules).record.min_zone_cell_count == 100


def test_grid_past_limit_is_refused_before_any_cell_is_read():
    index = ComputedRaster(make_grid((20_000, 20_001)), lambda window: pytest.fail("A cell was read."))
    with pytest.raises(LimitError, match="400,020,000 cells"):
        make_flat_inputs(index=index)


def test_dem_on_another_grid_is_refused():
    with pytest.raises(InputError, match="dem must have"):
        make_flat_inputs(dem=make_raster(np.zeros((5, 5))))


def test_map_without_rates_requires_thresholds():
    with pytest.raises(InputError, match="index_thresholds"):
        build_zoning(make_flat_inputs())


def test_map_without_skill_requires_thresholds():
    fields = {"index": make_raster(RAMP), "rates": make_rates(1), "has_skill": False}
    with pytest.raises(InputError, match="better than chance"):
        build_zoning(make_flat_inputs(**fields))
    assert build_flat_zoning(**fields).record.index_thresholds == (1, 2)


def test_inventory_with_wrong_crs_is_refused():
    landslides = [make_features([make_cell_box(10, 10, 5, 5)], crs="EPSG:3857")]
    with pytest.raises(InputError, match="Check their CRS"):
        build_flat_zoning(landslides=landslides)


def test_minimum_source_area_applies_to_polygons_but_not_to_points():
    # Each footprint is 3 × 3 cells, or 900 m², and the minimum source area is 1,000 m².
    landslides = [make_features([make_cell_box(14, 20, 1, 1).centroid, make_cell_box(13, 59, 3, 3)])]
    zoning = build_flat_zoning(dem=make_hillside(30), landslides=landslides)
    assert get_cell(zoning, 22, 20) == (LevelCode.moderate, Cause.runout)
    assert zoning.levels[22, 60] == LevelCode.low
