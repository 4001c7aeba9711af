"""The largest discs without a landslide on a coarse lattice, their sums and their unions."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import distance_transform_edt

from headscarp.arrays import Floats, Integers, Mask


class EmptyDiscs:
    """One open disc around each node in `is_center`, which reaches to the nearest node in `is_occupied`.

    A disc is processed as one span of columns per row, so the cost is proportional to its radius and not to its area.
    """

    def __init__(self, is_occupied: Mask, is_center: Mask) -> None:
        self._shape = is_occupied.shape
        self._rows, self._columns = np.nonzero(is_center & ~is_occupied)
        self._squared_radii = np.rint(distance_transform_edt(~is_occupied)[self._rows, self._columns] ** 2)

    def sum_values(self, values: Floats) -> Floats:
        """Return the sum of `values`, which has the lattice's shape, over each disc."""
        prefix_sums = np.pad(values.cumsum(axis=1), ((0, 0), (1, 0)))
        sums = np.zeros(len(self._rows))
        for discs, rows, starts, stops in self._iterate_spans(np.arange(len(sums))):
            sums[discs] += prefix_sums[rows, stops] - prefix_sums[rows, starts]
        return sums

    def compute_union(self, is_selected: Mask) -> Mask:
        """Return a mask of the lattice that is True inside any of the discs that `is_selected` marks."""
        steps = np.zeros((self._shape[0], self._shape[1] + 1), np.int64)
        for _, rows, starts, stops in self._iterate_spans(np.flatnonzero(is_selected)):
            np.add.at(steps, (rows, starts), 1)
            np.add.at(steps, (rows, stops), -1)
        return steps.cumsum(axis=1)[:, :-1] > 0

    def _iterate_spans(self, discs: Integers) -> Iterator[tuple[Integers, Integers, Integers, Integers]]:
        """Yield, for each row offset, the `discs` that reach it, with their rows and their start and stop columns."""
        max_offset = int(np.sqrt(self._squared_radii[discs].max(initial=0)))
        for offset in range(-max_offset, max_offset + 1):
            rows = self._rows[discs] + offset
            reaching = discs[(self._squared_radii[discs] > offset**2) & (rows >= 0) & (rows < self._shape[0])]
            half_widths = np.sqrt(self._squared_radii[reaching] - offset**2 - 1).astype(np.int64)
            columns = self._columns[reaching]
            starts = np.maximum(columns - half_widths, 0)
            stops = np.minimum(columns + half_widths + 1, self._shape[1])
            yield reaching, self._rows[reaching] + offset, starts, stops
