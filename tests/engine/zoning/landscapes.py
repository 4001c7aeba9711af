"""Small inputs for the zoning tests, on the default grid of 10 m cells."""

import numpy as np
import shapely
from pyproj import Transformer

from headscarp.results import RateCurves
from headscarp.zoning.building import build_zoning
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.rules import Override, ZoningRules
from tests.support.arrays import make_raster
from tests.support.files import UTM_CRS

SHAPE = (60, 80)
# The short runout keeps the middle of this small grid out of reach from beyond its edges.
FIXED_RULES = ZoningRules(index_thresholds=(1, 2), runout={"proximal_length": 50, "distal_length": 150})


def make_rates(exponent):
    """Return curves on which the top fraction x of the area holds x ** exponent of the held-out landslides."""
    area_shares = np.linspace(0, 1, 1001)
    captured = (area_shares**exponent).tolist()
    return RateCurves(area_share=area_shares.tolist(), success_rate=captured, prediction_rate=captured)


STEEP_RATES = make_rates(0.1)


def make_flat_inputs(**fields):
    """Return level ground with an index of 0 and no landslides, except as `fields` says."""
    zeros = make_raster(np.zeros(SHAPE))
    return ZoningInputs(**{"index": zeros, "rates": None, "dem": zeros, "landslides": []} | fields)


def build_flat_zoning(overrides=(), **fields):
    return build_zoning(make_flat_inputs(**fields), FIXED_RULES, overrides)


def make_hillside(slope_degrees):
    """Return a DEM with a plateau in rows 0 to 10, a slope down to row 25, and a plain below it."""
    heights = (25 - np.arange(SHAPE[0]).clip(10, 25)) * 10 * np.tan(np.radians(slope_degrees))
    return make_raster(np.tile(heights[:, None], SHAPE[1]))


def make_override(polygon, level):
    transformer = Transformer.from_crs(UTM_CRS, 4326, always_xy=True)
    geometry = shapely.transform(polygon, transformer.transform, interleaved=False)
    return Override(geometry=geometry, level=level, reason="Boreholes", author="A. Geologist", date="2026-05-01")
