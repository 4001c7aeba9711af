"""Random numbers that depend on a key, such as a cell's id, and not on its position in an array.

Adding or removing one landslide then leaves the draws of every other cell as they were.
"""

import numpy as np

from headscarp.arrays import Floats, Integers


def draw_keyed_uniforms(keys: Integers, rng: np.random.Generator) -> Floats:
    """Return a uniform number from 0 to 1 for each of `keys`. It depends only on the key and on one draw from `rng`."""
    # This is the output function of SplitMix64 (Steele, Lea and Flood 2014).
    bits = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + rng.integers(2**64, dtype=np.uint64)
    for shift, multiplier in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(multiplier)
    return (bits >> np.uint64(11)) / 2**53
