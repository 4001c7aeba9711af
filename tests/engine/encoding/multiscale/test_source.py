"""Tests of the multiscale feature source."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

from headscarp.encoding.binning import compute_factor_bins, compute_factor_statistics
from headscarp.encoding.multiscale.features import LOCAL_FEATURE_SIZE
from headscarp.encoding.multiscale.source import MultiscaleSource
from headscarp.encoding.sources import SourceData
from headscarp.errors import InputError
from headscarp.factors import Factor
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ArrayRaster
from headscarp.units.cells import MappedCells
from tests.support.surfaces import add_random_nodata, make_case_grid, make_hills, make_undistorted_grid

SHAPE = 90, 130
GRID = make_undistorted_grid(*SHAPE)
ELEVATIONS = add_random_nodata(make_hills(*SHAPE), 0.05)
RAIN = np.exp(make_hills(*SHAPE, 1) / 100)
ROCK = np.digitize(make_hills(*SHAPE, 2), [950, 1050]) * 10.0
ASPECT = np.where(ROCK == 0, -1, make_hills(*SHAPE, 3) % 360)


def make_source_data(grid=GRID, elevations=ELEVATIONS, rock=ROCK, rain=RAIN):
    """Return three factors and a DEM. The mapped cells are always those in which `ELEVATIONS` has a value."""
    layers = [("rain", "continuous", rain), ("rock", "categorical", rock), ("aspect", "aspect", ASPECT)]
    factors = [Factor(name, kind, ArrayRaster(grid, values)) for name, kind, values in layers]
    cells = MappedCells(factors, ArrayRaster(grid, ELEVATIONS))
    factor_bins = [compute_factor_bins(statistics, 8) for statistics in compute_factor_statistics(factors, cells)]
    return SourceData(factor_bins, None if elevations is None else ArrayRaster(grid, elevations), cells)


def read_features(source):
    return dict(zip(source.feature_names, source.read(GRID.window).reshape(-1, *SHAPE), strict=True))


@pytest.mark.parametrize("location", ["utm", "degrees", "oblong cells"])
def test_values_do_not_depend_on_the_window(location):
    source = MultiscaleSource(make_source_data(make_case_grid(location, *SHAPE)))
    full_grid = source.read(GRID.window).reshape(-1, *SHAPE)
    for window in Window(0, 0, 37, 64), Window(37, 61, 53, 69), Window(89, 129, 1, 1), Window(47, 15, 1, 1):
        expected = full_grid[:, *window.get_slices_in(GRID.window)].reshape(len(full_grid), -1)
        assert_array_equal(source.read(window), expected)


def test_factors_become_ranks_codes_class_fractions_and_aspect_components():
    features = read_features(MultiscaleSource(make_source_data()))
    is_mapped = ~np.isnan(ELEVATIONS)
    assert_allclose(features["rain"][is_mapped] / 255, stats.rankdata(RAIN[is_mapped]) / is_mapped.sum(), atol=0.011)
    assert_array_equal(features["rock"], ROCK / 10)
    class_weights, total_weights = (
        ndimage.gaussian_filter(1.0 * mask, 2, mode="constant", truncate=3) for mask in (ROCK == 10, ROCK < 99)
    )
    assert_allclose(features["share of rock 10 within 60 m"], 255 * np.sqrt(class_weights / total_weights), atol=0.51)
    eastness = np.where(ASPECT < 0, 0, np.sin(np.radians(ASPECT)))
    assert_allclose(features["eastness of aspect"], 127 * (1 + eastness), atol=0.51)


def test_class_that_occurs_only_in_unmapped_cells_is_not_counted_as_another_class():
    features = read_features(MultiscaleSource(make_source_data(rock=np.where(np.isnan(ELEVATIONS), 11, 10))))
    assert (features["share of rock 10 within 240 m"] / 255).mean() ** 2 == pytest.approx(0.95, abs=0.01)


def test_every_class_has_a_code_but_only_the_40_most_common_have_fractions():
    source = MultiscaleSource(make_source_data(rock=np.random.default_rng(0).integers(0, 100, SHAPE)))
    assert source.sizes.max() == 100
    assert 30 * 2 < sum(name.startswith("share of") for name in source.feature_names) <= 40 * 2


def test_term_names_are_factor_names_or_terrain_terms():
    expected = {"rain", "rock", "aspect", "slope", "relief", "roughness", "position on the hillside"}
    assert set(MultiscaleSource(make_source_data()).term_names) == expected


@pytest.mark.parametrize(
    "elevations", [None, add_random_nodata(ELEVATIONS, 0.01, 1)], ids=["no DEM", "a DEM with gaps"]
)
def test_terrain_features_require_an_elevation_in_every_mapped_cell(elevations):
    source = MultiscaleSource(make_source_data(elevations=elevations))
    assert set(source.term_names) == {"rain", "rock", "aspect"}
    assert len(source.notes) == (0 if elevations is None else 1)


def test_fine_numeric_features_are_local_only_if_there_is_a_dem():
    source = MultiscaleSource(make_source_data())
    local_names = {
        name for name, size in zip(source.feature_names, source.sizes, strict=True) if size == LOCAL_FEATURE_SIZE
    }
    assert local_names >= {"rain", "eastness of aspect", "mean rain within 60 m", "mean slope within 30 m"}
    assert not local_names & {"rock", "share of rock 10 within 60 m", "mean slope within 120 m"}
    assert LOCAL_FEATURE_SIZE not in MultiscaleSource(make_source_data(elevations=None)).sizes


def test_finest_scale_omits_the_finer_scales():
    names = MultiscaleSource(make_source_data(), finest_scale=4).feature_names
    assert {int(name.split()[-2]) for name in names if "within" in name} == {120, 240, 480, 960}


def test_restored_source_ranks_a_changed_factor_by_the_saved_quantiles():
    original = MultiscaleSource(make_source_data())
    changed_data = make_source_data(rain=RAIN + RAIN.max())
    restored = MultiscaleSource(
        SourceData(changed_data.factor_bins, changed_data.dem, saved_state=original.saved_state)
    )
    original_features = read_features(original)
    for name, values in read_features(restored).items():
        assert_array_equal(values, 255 if "rain" in name else original_features[name])


def test_restored_source_with_terrain_features_requires_a_dem():
    data = make_source_data()
    with pytest.raises(InputError, match="trained with a DEM"):
        MultiscaleSource(SourceData(data.factor_bins, saved_state=MultiscaleSource(data).saved_state))


def test_factor_means_on_fine_grid_match_those_on_30_m_cells():
    def make_source(cell_size, repeat_count):
        grid = make_undistorted_grid(40 * repeat_count, 50 * repeat_count, cell_size)
        factors = [
            Factor(name, kind, ArrayRaster(grid, np.kron(values[:40, :50], np.ones((repeat_count, repeat_count)))))
            for name, kind, values in (("rain", "continuous", RAIN), ("rock", "categorical", ROCK))
        ]
        cells = MappedCells(factors, None)
        factor_bins = [compute_factor_bins(statistics, 8) for statistics in compute_factor_statistics(factors, cells)]
        return MultiscaleSource(SourceData(factor_bins, factors[0].raster, cells))

    coarse, fine = make_source(30, 1), make_source(10 / 3, 9)
    count = coarse.term_names.count("rain") + coarse.term_names.count("rock")
    assert fine.feature_names[:count] == coarse.feature_names[:count]
    assert_array_equal(fine.sizes[:count], coarse.sizes[:count])
    fine_features = fine.read(Window(0, 0, 360, 450))[:count].reshape(-1, 360, 450)
    expected = coarse.read(Window(0, 0, 40, 50))[:count].reshape(-1, 40, 50).astype(int)
    # A fine grid also samples the Gaussian within each 30 m cell, which changes a mean by up to 2% of its range.
    assert_allclose(fine_features[:, 4::9, 4::9], expected, atol=5)
    assert_array_equal(fine.read(Window(77, 131, 1, 1))[:count, 0], fine_features[:, 77, 131])


def make_dem_source(grid, elevations, saved_state=None):
    dem = ArrayRaster(grid, elevations)
    factors = [Factor("elevation", "continuous", dem)]
    cells = MappedCells(factors, None)
    factor_bins = [compute_factor_bins(statistics, 8) for statistics in compute_factor_statistics(factors, cells)]
    return MultiscaleSource(SourceData(factor_bins, dem, cells, saved_state or {}))


def test_relief_at_edge_of_cropped_dem_is_unbiased_except_for_model_of_release_0_3_0():
    elevations = make_hills(600, 130)
    whole = make_dem_source(make_undistorted_grid(600, 130), elevations)
    feature = next(index for index, name in enumerate(whole.feature_names) if name.startswith("spread of height"))
    expected = whole.read(Window(0, 60, 600, 1))[feature].mean()

    def measure_bias(saved_state):
        cropped = make_dem_source(make_undistorted_grid(600, 70), elevations[:, 60:], saved_state)
        return cropped.read(Window(0, 0, 600, 1))[feature].mean() / expected - 1

    assert abs(measure_bias(whole.saved_state)) < 0.02
    assert measure_bias({key: value for key, value in whole.saved_state.items() if key != "coarsening"}) < -0.04


def test_terrain_features_of_fine_dem_match_those_of_its_30_m_means():
    coarse_elevations = make_hills(40, 50)
    coarse = make_dem_source(make_undistorted_grid(40, 50, 30), coarse_elevations)
    fine = make_dem_source(make_undistorted_grid(200, 250, 6), np.kron(coarse_elevations, np.ones((5, 5))))
    fine_features = fine.read(Window(0, 0, 200, 250)).reshape(-1, 200, 250)
    expected = coarse.read(Window(0, 0, 40, 50)).reshape(-1, 40, 50)[3:]
    assert fine.feature_names[-len(expected) :] == coarse.feature_names[3:]
    assert_allclose(fine_features[-len(expected) :, 2::5, 2::5], expected.astype(int), atol=1)
    assert_array_equal(fine.read(Window(77, 131, 1, 1))[:, 0], fine_features[:, 77, 131])
