"""Features of a factor: its value at the cell itself, and its means over the cell's neighbourhoods."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.encoding.binning import FactorBins
from headscarp.encoding.multiscale.features import FeatureDescriptor, quantize_signed, quantize_unit_interval
from headscarp.encoding.multiscale.neighborhoods import GaussianNeighborhood, MaskedMeanFilter, pad_window_with_halo
from headscarp.factors import Factor
from headscarp.grids.grid import Window

FACTOR_SCALES = (2, 8)
"""The scales of a factor's means, in cells.

Wider means of many factors together identify a location, so a model would use them as coordinates.
"""

_BUCKET_COUNT = 2**14


class _FactorFeatures:
    """The base of the feature groups that average one factor. `neighborhoods` is keyed by scale, in cells."""

    def __init__(self, factor: Factor, neighborhoods: Mapping[int, GaussianNeighborhood]) -> None:
        self._factor = factor
        self._neighborhoods = [neighborhood for scale, neighborhood in neighborhoods.items() if scale in FACTOR_SCALES]

    def _describe_means(self, names: Sequence[str]) -> list[FeatureDescriptor]:
        """Return a descriptor for each of `names` in each neighbourhood."""
        return [
            FeatureDescriptor(f"{name} within {neighborhood.sigma_m:.0f} m", self._factor.name, neighborhood.sigma_m)
            for name in names
            for neighborhood in self._neighborhoods
        ]

    def _read_with_halo(self, window: Window) -> tuple[Floats, tuple[slice, slice], list[MaskedMeanFilter]]:
        """Return the values of `window` and its halo, the slices of `window` in them, and a filter for each scale."""
        padded_window = pad_window_with_halo(window, self._neighborhoods)
        values = self._factor.raster.read(padded_window)
        is_valid = ~np.isnan(values)
        mean_filters = [
            MaskedMeanFilter(neighborhood, is_valid, padded_window, window, np.float32)
            for neighborhood in self._neighborhoods
        ]
        return values, window.get_slices_in(padded_window), mean_filters


class ContinuousFeatures(_FactorFeatures):
    """A continuous factor's mean rank in each neighbourhood, and its rank at the cell itself if scale 1 is in use.

    Ranks run from 0 to 1, and come from `rank_edges`, which are quantiles of the factor in the mapped cells.
    """

    def __init__(self, factor: Factor, rank_edges: Floats, neighborhoods: Mapping[int, GaussianNeighborhood]) -> None:
        super().__init__(factor, neighborhoods)
        self._rank_table = _RankTable(rank_edges)
        self._has_cell_rank = 1 in neighborhoods
        cell_descriptors = [FeatureDescriptor(factor.name, factor.name)] if self._has_cell_rank else []
        self.descriptors: Sequence[FeatureDescriptor] = cell_descriptors + self._describe_means([f"mean {factor.name}"])

    def read(self, window: Window) -> Iterator[Bytes]:
        """Yield each feature in the order of `descriptors`, as an array with the shape of `window`."""
        values, interior, mean_filters = self._read_with_halo(window)
        ranks = self._rank_table.compute_ranks(values)
        if self._has_cell_rank:
            yield quantize_unit_interval(ranks[interior])
        for mean_filter in mean_filters:
            yield quantize_unit_interval(mean_filter.compute_means(ranks))


class CategoricalFeatures(_FactorFeatures):
    """A cell's class, and the square root of the fraction of each neighbourhood that each class in `codes` covers."""

    def __init__(self, bins: FactorBins, codes: Integers, neighborhoods: Mapping[int, GaussianNeighborhood]) -> None:
        super().__init__(bins.factor, neighborhoods)
        self._bins = bins
        self._codes = codes
        name = bins.factor.name
        self.descriptors: Sequence[FeatureDescriptor] = [
            FeatureDescriptor(name, name, class_count=len(bins.labels)),
            *self._describe_means([f"share of {name} {bins.labels[code]}" for code in codes]),
        ]

    def read(self, window: Window) -> Iterator[Bytes]:
        """Yield each feature in the order of `descriptors`, as an array with the shape of `window`."""
        values, interior, mean_filters = self._read_with_halo(window)
        yield self._bins.encode_values(values[interior])
        for code in self._codes:
            # Compare values and not codes, because a class that occurs only outside the mapped cells has no code.
            is_member = values == self._bins.bounds[code][0]
            if not is_member.any():
                yield from [np.zeros(window.shape, np.uint8)] * len(mean_filters)
                continue
            indicator = is_member.astype(np.float32)
            for mean_filter in mean_filters:
                fractions = mean_filter.compute_means(indicator)
                yield quantize_unit_interval(np.sqrt(fractions, out=fractions))


class AspectFeatures:
    """The eastness and northness of an aspect: its sine and cosine, which are both 0 in flat cells."""

    def __init__(self, factor: Factor) -> None:
        self._raster = factor.raster
        self.descriptors: Sequence[FeatureDescriptor] = [
            FeatureDescriptor(f"{component} of {factor.name}", factor.name) for component in ("eastness", "northness")
        ]

    def read(self, window: Window) -> Iterator[Bytes]:
        """Yield the eastness and then the northness, as arrays with the shape of `window`."""
        angles = np.radians(self._raster.read(window))
        for function in (np.sin, np.cos):
            yield quantize_signed(np.where(angles >= 0, function(angles), 0))


class _RankTable:
    """Finds the fraction of the increasing `edges`, at most 255, that a value exceeds.

    The range of the edges is divided into equal buckets. Few of them contain an edge, so few values need a search.
    """

    def __init__(self, edges: Floats) -> None:
        self._edges = edges.astype(np.float64)
        self._origin = np.float32(edges[0] if len(edges) else 0)
        span = np.ptp(edges) if len(edges) else 0
        self._scale = np.float32(min((_BUCKET_COUNT - 3) / (span or 1), np.finfo(np.float32).max))
        # Buckets never decrease with the value, so only a value in the bucket of an edge must be compared with it.
        edge_buckets = np.empty(len(edges), np.uint16)
        _find_buckets(edges.astype(np.float32), self._origin, self._scale, edge_buckets)
        self._first_edges = np.searchsorted(edge_buckets, np.arange(_BUCKET_COUNT + 1)).astype(np.uint8)
        self._fractions = np.arange(len(edges) + 1, dtype=np.float32) / np.float32(max(len(edges), 1))

    def compute_ranks(self, values: Floats) -> Floats:
        """Return the rank of each of the float32 `values`, or 0 for NaN."""
        buckets = np.empty(values.size, np.uint16)
        _find_buckets(values.ravel(), self._origin, self._scale, buckets)
        ranks = np.empty(values.shape, np.float32)
        _look_up_ranks(values.ravel(), buckets, self._first_edges, self._edges, self._fractions, ranks.ravel())
        return ranks


@njit(cache=True, nogil=True)
def _find_buckets(values: Floats, origin: np.float32, scale: np.float32, buckets: Integers) -> None:
    """Fill `buckets`. The first bucket, which also takes NaN, and the last one lie outside the range of the edges."""
    for cell in range(len(values)):
        position = (values[cell] - origin) * scale + np.float32(1.5)
        position = position if position > 0 else np.float32(0)
        buckets[cell] = np.int32(position if position < _BUCKET_COUNT - 1 else np.float32(_BUCKET_COUNT - 1))


@njit(cache=True, nogil=True)
def _look_up_ranks(
    values: Floats, buckets: Integers, first_edges: Bytes, edges: Floats, fractions: Floats, ranks: Floats
) -> None:
    for cell in range(len(values)):
        low, high = np.uint64(first_edges[buckets[cell]]), np.uint64(first_edges[buckets[cell] + 1])
        while low < high:
            middle = (low + high) >> np.uint64(1)
            low, high = (middle + np.uint64(1), high) if values[cell] > edges[middle] else (low, middle)
        ranks[cell] = fractions[low]
