"""Smooth random fields."""

import math

import numpy as np
from scipy import ndimage

from headscarp.arrays import Floats


def generate_noise(rng: np.random.Generator, shape: tuple[int, ...], scale: float, octaves: int = 3) -> Floats:
    """Return a smooth float32 random field of `shape`, with mean 0 and standard deviation 1.

    It is the sum of `octaves` layers of value noise. The first has features of `scale` cells, and each later one has
    half the feature size of the one before.
    """
    field = np.zeros((2, 2), np.float32)
    for octave in range(octaves):
        spacing = max(scale / 2**octave, 1)
        lattice_shape = tuple(math.ceil(length / spacing) + 2 for length in shape)
        field = resize_field(field, lattice_shape) + 0.55**octave * rng.standard_normal(lattice_shape, np.float32)
    return standardize_values(resize_field(field, shape))


def resize_field(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Resample the 2-D array `values` to `shape`, and smooth the kinks that linear interpolation leaves."""
    for axis, length in enumerate(shape):
        source_length = values.shape[axis]
        position = np.linspace(0, source_length - 1, length, dtype=np.float32)
        lower = np.minimum(position.astype(np.intp), source_length - 2)
        fraction = np.expand_dims((position - lower).astype(np.float32), 1 - axis)
        values = values.take(lower, axis) * (1 - fraction) + values.take(lower + 1, axis) * fraction
        values = ndimage.uniform_filter1d(values, length // source_length // 2 * 2 + 1, axis)
    return np.ascontiguousarray(values)


def standardize_values(values: Floats) -> Floats:
    """Return `values` shifted and scaled to mean 0 and standard deviation 1."""
    z_scores: Floats = (values - values.mean()) / values.std()
    return z_scores
