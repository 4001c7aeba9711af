"""Normalised difference indices of spectral bands."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from headscarp.derived.spectral_indices import SPECTRAL_INDICES, compute_normalized_difference
from headscarp.grids.rasters import ArrayRaster
from tests.support.surfaces import make_undistorted_grid


def make_band(*values):
    return ArrayRaster(make_undistorted_grid(1, len(values)), np.array(values))


def test_each_index_peaks_on_its_land_cover():
    forest_town_water = {
        "green": make_band(0.06, 0.15, 0.08),
        "red": make_band(0.04, 0.18, 0.04),
        "nir": make_band(0.45, 0.22, 0.02),
        "swir": make_band(0.15, 0.30, 0.01),
    }
    argmax_by_index = {
        name: compute_normalized_difference(*(forest_town_water[band_name] for band_name in band_names)).read().argmax()
        for name, band_names in SPECTRAL_INDICES.items()
    }
    assert argmax_by_index == {"ndvi": 0, "ndbi": 1, "mndwi": 2}


@pytest.mark.filterwarnings("error")
def test_index_is_clipped_and_nan_where_undefined():
    index = compute_normalized_difference(make_band(3, 1, 0, np.nan, 2, 2, -1), make_band(1, 4, 0, 1, -2, -1, -3))
    assert_allclose(index.read(), [[0.5, -0.6, np.nan, np.nan, np.nan, 1, np.nan]], rtol=1e-6)


def test_bands_on_different_grids_are_rejected():
    with pytest.raises(ValueError, match="same grid"):
        compute_normalized_difference(make_band(1, 2), make_band(1, 2, 3))
