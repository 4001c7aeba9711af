"""Tests of the features of single factors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from headscarp.encoding.breaks import compute_quantile_breaks
from headscarp.encoding.multiscale.factor_features import ContinuousFeatures
from headscarp.encoding.multiscale.neighborhoods import GaussianNeighborhood
from headscarp.factors import Factor
from headscarp.grids.rasters import ArrayRaster
from tests.support.surfaces import make_undistorted_grid

NORMALS = np.random.default_rng(0).standard_normal(3000)
SAMPLES = {
    "normal": NORMALS,
    "heavy tails": np.sinh(20 * NORMALS),
    "adjacent floats": 1e6 + NORMALS,
    "tiny": 1e-40 * NORMALS,
    "huge": 8e37 * NORMALS,
    "two values": np.sign(NORMALS),
    "constant": 0 * NORMALS,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_rank_is_the_fraction_of_edges_below_the_value(name):
    sample = SAMPLES[name].astype(np.float32)
    edges = compute_quantile_breaks(sample[:1000], np.arange(1, 128) / 128)
    values = np.concatenate([sample, edges, [-3e38, 3e38]]).astype(np.float32)
    grid = make_undistorted_grid(1, len(values))
    factor = Factor(name, "continuous", ArrayRaster(grid, values))
    (actual,) = ContinuousFeatures(factor, edges, {1: GaussianNeighborhood(grid, 30)}).read(grid.window)
    fractions = (values[:, None] > edges).sum(axis=1) / max(len(edges), 1)
    assert_array_equal(actual[0], np.floor(255 * fractions + 0.5))
