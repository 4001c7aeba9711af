"""Properties that all terrain factors share, and validation of their settings."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from headscarp.derived.settings import TERRAIN_KINDS, TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.execution import threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ArrayRaster, DiskRaster
from headscarp.progress import Progress
from tests.support.surfaces import (
    add_random_nodata,
    derive_factor_values,
    make_case_grid,
    make_hills,
    make_undistorted_grid,
)


@pytest.mark.parametrize(
    ("height", "width", "nodata_fraction"),
    [(1, 1, 0), (1, 9, 0), (9, 1, 0), (2, 2, 0), (40, 513, 0.1), (513, 64, 0.5), (50, 50, 0.95), (20, 20, 1)],
)
def test_factors_have_same_nodata_mask_as_dem(height, width, nodata_fraction):
    elevations = add_random_nodata(make_hills(height, width), nodata_fraction)
    for factor in derive_terrain(ArrayRaster(make_case_grid("degrees", height, width), elevations), TerrainSettings()):
        assert_array_equal(np.isfinite(factor.raster.read()), np.isfinite(elevations), factor.name)
        assert not np.isinf(factor.raster.read()).any()


def test_values_are_independent_of_block_boundaries():
    grid = make_case_grid("degrees", 600, 600)
    elevations = add_random_nodata(make_hills(600, 600), 0.02)
    padded = np.pad(elevations, ((96, 0), (160, 0)), constant_values=np.nan)
    original = derive_factor_values(grid, elevations, *TERRAIN_KINDS)
    shifted = derive_factor_values(grid.get_subgrid(Window(-96, -160, 696, 760)), padded, *TERRAIN_KINDS)
    for name, first, second in zip(TERRAIN_KINDS, original, shifted, strict=True):
        assert_allclose(first, second[96:, 160:], rtol=2e-4, atol=1e-3, err_msg=name)


def test_values_are_identical_for_any_thread_count(monkeypatch):
    grid = make_case_grid("utm", 40, 1100)
    elevations = add_random_nodata(make_hills(40, 1100), 0.05)
    results = []
    for thread_count in (1, 3):
        monkeypatch.setattr(threads, "get_cpu_count", lambda count=thread_count: count)
        results.append(derive_factor_values(grid, elevations, *TERRAIN_KINDS))
    assert_array_equal(*results)


def test_only_requested_factors_are_written_and_can_be_reopened(tmp_path):
    dem = ArrayRaster(make_undistorted_grid(20, 20), make_hills(20, 20))
    settings = TerrainSettings(factors=("twi", "aspect", "elevation", "twi"))

    factors = derive_terrain(dem, settings, {name: tmp_path / name for name in ("aspect", "twi")})

    assert [(factor.name, factor.kind) for factor in factors] == [
        ("elevation", "continuous"),
        ("aspect", "aspect"),
        ("twi", "continuous"),
    ]
    assert factors[0].raster is dem
    assert sorted(path.name for path in tmp_path.iterdir()) == ["aspect", "twi"]
    assert_array_equal(DiskRaster(dem.grid, tmp_path / "twi").read(), factors[2].raster.read())


def test_progress_increases_monotonically_to_one():
    fractions = []
    dem = ArrayRaster(make_undistorted_grid(20, 600), make_hills(20, 600))
    derive_terrain(dem, TerrainSettings(), progress=Progress(lambda fraction, _: fractions.append(fraction)))
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == pytest.approx(1)


@pytest.mark.parametrize("name", list(TERRAIN_KINDS)[1:])
def test_listener_can_cancel_each_factor(name):
    def cancel_midway(fraction, _):
        if 0 < fraction < 1:
            raise InterruptedError

    dem = ArrayRaster(make_undistorted_grid(20, 600), make_hills(20, 600))
    with pytest.raises(InterruptedError):
        derive_terrain(dem, TerrainSettings(factors=(name,)), progress=Progress(cancel_midway))


@pytest.mark.parametrize(
    "settings", [{"relief_window": 4}, {"roughness_window": 1}, {"factors": ["ndvi"]}, {"window": 3}]
)
def test_invalid_settings_are_rejected(settings):
    with pytest.raises(ValidationError):
        TerrainSettings(**settings)


def test_settings_and_spectral_indices_import_without_numba():
    code = (
        "import sys, headscarp.derived.settings, headscarp.derived.spectral_indices; sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
