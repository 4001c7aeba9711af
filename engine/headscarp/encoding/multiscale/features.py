"""The description of a multiscale feature, and the quantisation of its values to one byte per cell."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats
from headscarp.grids.grid import Window

LOCAL_FEATURE_SIZE = -1
"""The value in `FeatureSource.sizes`, in place of 0, of a numeric feature at one of the two finest scales.

Such a feature describes the hillslope itself and not the region around it.
"""


class FeatureDescriptor(NamedTuple):
    """The names, scale and type of one feature."""

    name: str
    term: str
    """The name under which explanations report the feature: its factor's name, or a geomorphological term."""
    scale_m: float = 0
    """The standard deviation of the feature's neighbourhood in metres, or 0 for a feature of the cell itself."""
    class_count: int = 0
    """The number of classes of a categorical feature, or 0 for a numeric feature."""


class FeatureGroup(Protocol):
    """Features that are computed together from one raster."""

    descriptors: Sequence[FeatureDescriptor]

    def read(self, window: Window) -> Iterator[Bytes]:
        """Yield each feature in the order of `descriptors`, as an array with the shape of `window`."""


def apply_formula(formula: Callable[..., None], field: Floats, *arguments: Floats | float) -> Bytes:
    """Return the bytes that the kernel `formula` computes from `field` and `arguments`, with the shape of `field`.

    The kernel receives each array flattened, each number as float32, and lastly the flat array of bytes to fill.
    """
    result = np.empty(field.shape, np.uint8)
    flat_arguments = (value.ravel() if isinstance(value, np.ndarray) else np.float32(value) for value in arguments)
    formula(field.ravel(), *flat_arguments, result.ravel())
    return result


compile_formula = njit(cache=True, nogil=True, error_model="numpy")
"""The decorator of a feature's kernel, and of the functions that it calls. Division by zero does not raise."""


@compile_formula
def encode_unit_interval(value: np.float32) -> np.uint8:
    """Map `value` from 0..1 to the nearest byte in 0..255, clipping it if it is outside the range. NaN gives 0."""
    scaled = value * np.float32(255) + np.float32(0.5)
    scaled = scaled if scaled > 0 else np.float32(0)
    return np.uint8(np.int32(scaled if scaled < 255 else np.float32(255)))


@compile_formula
def encode_signed(value: np.float32) -> np.uint8:
    """Map `value` from -1..1 to 0..254.

    That puts 0 in the middle of a quantisation step, so rounding errors cannot split it between two bytes.
    """
    return encode_unit_interval((value + np.float32(1)) * np.float32(127 / 255))


@compile_formula
def encode_gradient(value: np.float32) -> np.uint8:
    """Map the non-negative gradient `value`, in metres per metre, to a byte by √(g / (1 + g)).

    This never saturates, and has its finest resolution on gentle slopes.
    """
    return encode_unit_interval(np.sqrt(value / (np.float32(1) + value)))


def quantize_unit_interval(values: Floats) -> Bytes:
    """Apply `encode_unit_interval` to each of `values`."""
    return apply_formula(_encode_unit_intervals, values.astype(np.float32, copy=False))


def quantize_signed(values: Floats) -> Bytes:
    """Apply `encode_signed` to each of `values`."""
    return apply_formula(_encode_signed_values, values.astype(np.float32, copy=False))


@compile_formula
def _encode_unit_intervals(values: Floats, result: Bytes) -> None:
    for cell in range(len(result)):
        result[cell] = encode_unit_interval(values[cell])


@compile_formula
def _encode_signed_values(values: Floats, result: Bytes) -> None:
    for cell in range(len(result)):
        result[cell] = encode_signed(values[cell])
