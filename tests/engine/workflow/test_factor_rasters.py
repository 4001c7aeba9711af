"""Factors that are computed only near a study area."""

import numpy as np
import pytest
import shapely
from numpy.testing import assert_array_equal

from headscarp.derived.settings import TERRAIN_KINDS, TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.design import Design
from headscarp.encoding.multiscale.source import MultiscaleSource
from headscarp.encoding.sources import SourceData
from headscarp.factors import Factor
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ArrayRaster, ComputedRaster, list_data_blocks
from headscarp.models.auto.model import AutoSettings
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study
from headscarp.workflow.factor_rasters import build_factor_raster, find_required_blocks
from tests.support.arrays import make_features
from tests.support.surfaces import make_hills, make_undistorted_grid


def make_study_area(grid, first_column, last_column):
    (west, east), (north, south) = grid.cells_to_map(np.array([2, 20]), np.array([first_column, last_column]))
    return make_features([shapely.box(west, south, east, north)], crs=grid.crs)


def test_required_blocks_are_those_within_the_margin():
    grid = make_undistorted_grid(30, 2000)
    assert find_required_blocks([make_study_area(grid, 560, 900)], grid) == [grid.blocks[1]]
    assert find_required_blocks([make_study_area(grid, 530, 900)], grid) == grid.blocks[:2]
    assert find_required_blocks([make_study_area(grid, 530, 1600)], grid) is None
    assert find_required_blocks([], grid) is None


def test_factors_in_required_blocks_equal_those_of_whole_grid():
    grid = make_undistorted_grid(30, 1600)
    dem = ArrayRaster(grid, make_hills(30, 1600) + np.arange(1600))
    settings = TerrainSettings(factors=tuple(TERRAIN_KINDS)[1:], stream_catchment_km2=0.1)
    roads = make_study_area(grid, 10, 20)
    blocks = [grid.blocks[1]]

    def build_rasters(blocks):
        factors = derive_terrain(dem, settings, blocks=blocks)
        distances = build_factor_raster(roads, "features", "continuous", grid, blocks=blocks)
        copy = build_factor_raster(dem, "factor", "continuous", grid, blocks=blocks)
        return [distances, copy, *(factor.raster for factor in factors)]

    for actual, expected in zip(build_rasters(blocks), build_rasters(None), strict=True):
        assert list_data_blocks(actual) == blocks
        assert_array_equal(actual.read(blocks[0]), expected.read(blocks[0]))


@pytest.mark.parametrize("cell_size", [2, 6.6, 8.5, 30, 90])
def test_auto_reads_factors_only_within_the_margin(cell_size):
    grid = make_undistorted_grid(30, 2500, cell_size)
    values = ArrayRaster(grid, make_hills(30, 2500))
    read_columns = []

    def read_window(window):
        read_columns.append(window.column + window.width - 1)
        return values.read(window)

    area = make_study_area(grid, 1100, 1130)
    landslides = make_features(
        shapely.points(*grid.cells_to_map(np.arange(3.5, 19), np.arange(1103.5, 1119))), crs=grid.crs
    )
    study = Study(
        [Factor("rain", "continuous", ComputedRaster(grid, read_window))],
        [landslides],
        [area],
        Design(validation="cell"),
    )
    validator = CrossValidator(study, AutoSettings(), 8)
    # A source that is restored from its state reads only what each window needs.
    state = validator.inputs.source.saved_state
    source = MultiscaleSource(SourceData(validator.binned_factors.factor_intervals, None, saved_state=state))
    read_columns.clear()

    # A study area that ends `reach` cells before a block must require that block.
    source.read(Window(2, 1100, 18, 30))
    reach = max(read_columns) - 1129
    assert reach > 0
    assert grid.blocks[3] in (
        find_required_blocks([make_study_area(grid, 1500 - reach, 1537 - reach)], grid) or grid.blocks
    )
