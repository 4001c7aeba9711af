"""Aliases for the array types that cross module boundaries, and grouping of array indices by key."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

NamedArrays = Mapping[str, np.ndarray]

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Dates = NDArray[np.datetime64]
Geometries = NDArray[np.object_]
Inputs = NDArray[Any]
"""Model inputs with shape (factors, cells): uint8 bin codes, or float32 if some factors are raw values."""


def group_indices_by_key(keys: Integers) -> list[tuple[int, Integers]]:
    """Return a (key, indices) pair for each distinct value of the 1-D array `keys`, both in ascending order."""
    if not keys.size:
        return []
    # NumPy sorts keys of at most 16 bits in linear time.
    offsets = keys - keys.min()
    order = np.argsort(offsets.astype(np.min_scalar_type(offsets.max())), kind="stable")
    sorted_keys = keys[order]
    starts = np.flatnonzero(sorted_keys[1:] != sorted_keys[:-1]) + 1
    return list(zip(sorted_keys[np.append(0, starts)].tolist(), np.split(order, starts), strict=True))
