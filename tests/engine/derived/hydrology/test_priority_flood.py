"""Depression filling, compared with morphological reconstruction."""

import numpy as np
import pytest
from scipy import ndimage

from headscarp.derived.hydrology import priority_flood


@pytest.mark.parametrize("seed", range(8))
def test_filled_levels_match_morphological_reconstruction(seed, monkeypatch):
    monkeypatch.setattr(priority_flood, "CELLS_PER_REPORT", 97)
    rng = np.random.default_rng(seed)
    elevations = rng.normal(0, 3, (30, 41)).round(seed % 3).astype(np.float32)
    elevations[rng.random(elevations.shape) < 0.03 * seed] = -np.inf
    levels = np.pad(elevations, priority_flood.FLOOD_PADDING, constant_values=-np.inf)
    expected = np.pad(np.full_like(elevations, np.inf), priority_flood.FLOOD_PADDING, constant_values=-np.inf)
    for _ in range(200):
        expected = np.maximum(levels, ndimage.minimum_filter(expected, 3))

    order = priority_flood.fill_depressions(levels).order

    assert (levels == expected).all()
    assert len(set(order.tolist())) == len(order)
    assert (levels.ravel()[order[1:]] >= levels.ravel()[order[:-1]]).all()
