import numpy as np
import pytest
from scipy import ndimage

from headscarp.zoning.building import build_zoning
from headscarp.zoning.inputs import ZoningInputs
from tests.engine.zoning.landscapes import STEEP_RATES
from tests.support.arrays import make_features, make_random_boxes, make_raster


@pytest.fixture(scope="session")
def hilly_inputs():
    """A noisy index on hills, with a gap and unfamiliar ground, on a grid that spans two blocks."""
    rng = np.random.default_rng(0)
    shape = (200, 600)
    elevations = 1000 + 2200 * ndimage.gaussian_filter(rng.normal(size=shape), 14)
    index = ndimage.gaussian_filter(rng.normal(size=shape), 8) + rng.normal(0, 0.01, shape)
    index[90:110, 300:330] = np.nan
    index[150:, 560:] = elevations[150:, 560:] = np.nan
    return ZoningInputs(
        index=make_raster(index),
        rates=STEEP_RATES,
        dem=make_raster(elevations),
        landslides=[make_features(make_random_boxes(1, count=20))],
        applicability=make_raster(rng.random(shape) > 0.001),
    )


@pytest.fixture(scope="session")
def hilly_zoning(hilly_inputs):
    return build_zoning(hilly_inputs)
