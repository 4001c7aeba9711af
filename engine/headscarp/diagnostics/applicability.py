"""The area of applicability: terrain that resembles what a model was trained on (after Meyer and Pebesma 2021).

A cell is outside it if it has a class that no training cell had, a value well beyond the training range, or a
combination of values far from any in training. For the last test, up to 256 training cells are chosen as centres, each
the farthest from the earlier ones in standard scores. Every training cell lies within some radius of a centre, and a
cell that does not is outside.

For a model that also reads each cell's neighbourhoods, the test of the range applies to all of its inputs too.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from headscarp.arrays import Bytes, Floats, Inputs, Integers, Mask
from headscarp.execution.threads import map_in_threads
from headscarp.grids.rasters import Raster
from headscarp.kernels.nearest_center import compute_min_squared_distances, is_near_any_center
from headscarp.units.cells import MappedCells

_MAX_CENTER_COUNT = 256
_MAX_CANDIDATE_COUNT = 50_000
_RANGE_MARGIN = 0.05
# If every training cell were a centre, the radius would be zero.
_MIN_CELLS_PER_CENTER = 8


@dataclass(frozen=True)
class ApplicabilityDomain:
    """The domain of the features that a `RawValueSource` gives. The field names are keys in `model.npz`."""

    sizes: Integers
    """The number of classes of each feature, or 0 if it is continuous."""
    seen: Mask
    """For each categorical feature, which of the 256 codes occurred in training."""
    limits: Floats
    """For each continuous feature, the minimum and maximum accepted values and the standard deviation."""
    centres: Floats
    """In standard scores, with the shape (centres, continuous features)."""
    squared_radius: Floats
    context_limits: Bytes = field(default_factory=lambda: np.empty((0, 2), np.uint8))
    """The minimum and maximum accepted byte of each multiscale input. It is empty for a model that has none."""

    @classmethod
    def from_training_values(cls, values: Inputs, sizes: Integers) -> "ApplicabilityDomain":
        """Compute the domain of the training cells' `values`, which have the shape (features, cells)."""
        seen = np.array([np.bincount(row.astype(np.intp), minlength=256) > 0 for row in values[sizes > 0]], bool)
        continuous = values[sizes == 0].astype(np.float64)
        deviation = continuous.std(axis=1)
        limits = np.column_stack([_compute_accepted_ranges(continuous), np.where(deviation > 0, deviation, 1)])
        points = _standardize_values(continuous, limits)
        centers = _select_farthest_points(points)
        squared_radius = compute_min_squared_distances(points, centers).max(keepdims=True)
        return cls(sizes, seen.reshape(-1, 256), limits, centers, squared_radius)

    def with_context(self, inputs: Bytes) -> "ApplicabilityDomain":
        """Return a copy that covers the training cells' multiscale `inputs`, with the shape (features, cells)."""
        minimum, maximum = _compute_accepted_ranges(inputs).T
        limits = np.column_stack([np.floor(minimum), np.ceil(maximum)])
        return replace(self, context_limits=limits.clip(0, 255).astype(np.uint8))

    def contains_context(self, inputs: Inputs) -> Mask:
        """Return which cells have all of a model's `inputs`, with the shape (features, cells), in `context_limits`."""
        inside = np.ones(inputs.shape[1], bool)
        for row, (minimum, maximum) in zip(inputs, self.context_limits, strict=False):
            # In most blocks, no value of a feature is outside, and finding its extremes is the quickest test.
            if row.min(initial=minimum) < minimum or row.max(initial=maximum) > maximum:
                inside &= (row >= minimum) & (row <= maximum)
        return inside

    def contains_cells(self, values: Inputs) -> Mask:
        """Return which cells lie inside the domain. `values` has the shape (features, cells)."""
        continuous = values[self.sizes == 0]
        inside = ((continuous >= self.limits[:, :1]) & (continuous <= self.limits[:, 1:2])).all(axis=0)
        for seen, row in zip(self.seen, values[self.sizes > 0], strict=True):
            inside &= seen[row.astype(np.uint8)]
        points = _standardize_values(continuous, self.limits)
        return inside & is_near_any_center(points, self.centres, self.squared_radius.item())


def compute_outside_fraction(applicability: Raster, cells: MappedCells) -> float:
    """Return the fraction of the area of `cells` on which `applicability` is 0."""

    def measure_block(block: int) -> tuple[float, float]:
        areas = cells.get_block_areas(block)
        is_outside = cells.gather_block(block, applicability.read(cells.grid.blocks[block])) == 0
        return areas[is_outside].sum(), float(areas.sum())

    outside_area, total_area = np.sum(list(map_in_threads(measure_block, cells.block_indices)), axis=0)
    return float(outside_area / total_area)


def _compute_accepted_ranges(values: Inputs) -> Floats:
    """Return the range of each row of `values`, widened by the margin, with the shape (rows, 2)."""
    minimum = values.min(axis=1).astype(np.float64)
    maximum = values.max(axis=1).astype(np.float64)
    margin = _RANGE_MARGIN * (maximum - minimum)
    return np.column_stack([minimum - margin, maximum + margin])


def _standardize_values(continuous: Floats, limits: Floats) -> Floats:
    minimum = limits[:, :1].astype(np.float32)
    deviation = limits[:, 2:].astype(np.float32)
    return (continuous.astype(np.float32, copy=False) - minimum) / deviation


def _select_farthest_points(points: Floats) -> Floats:
    candidates = np.ascontiguousarray(points[:, :: 1 + points.shape[1] // _MAX_CANDIDATE_COUNT])
    selected: list[int] = []
    distances = np.full(candidates.shape[1], np.inf, np.float32)
    for _ in range(min(_MAX_CENTER_COUNT, 1 + candidates.shape[1] // _MIN_CELLS_PER_CENTER)):
        selected.append(int(distances.argmax()))
        distances = np.minimum(distances, compute_min_squared_distances(candidates, candidates[:, selected[-1:]].T))
    return candidates[:, selected].T
