"""Binning of each factor into intervals or classes. Every bin has a label and a code, which counts from 0."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from headscarp.arrays import Bytes, Floats
from headscarp.design import BreaksMethod
from headscarp.encoding.breaks import classify_values, compute_breaks, list_natural_breaks
from headscarp.execution.threads import map_in_threads
from headscarp.factors import Factor
from headscarp.limits import MAX_CLASSES, check_limit
from headscarp.progress import SILENT, Progress
from headscarp.units.cells import MappedCells

_COMPASS_SECTORS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


@dataclass(frozen=True)
class FactorStatistics:
    """A summary of a factor's values in the mapped cells, from which its bins are computed."""

    factor: Factor
    sample: Floats
    """The values in the study's fixed sample of mapped cells."""
    values: Floats
    """Every distinct value of a categorical factor, or the minimum and maximum of any other factor."""
    _natural_breaks: dict[int, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)

    def get_natural_breaks(self, interval_count: int) -> Floats:
        """Return the natural breaks of `sample` into `interval_count` intervals. Smaller counts are then cached too."""
        if interval_count not in self._natural_breaks:
            self._natural_breaks.update(enumerate(list_natural_breaks(self.sample, interval_count), 1))
        return self._natural_breaks[interval_count]

    @property
    def fingerprint(self) -> bytes:
        """A hash of the factor's kind and values, which sorts factors independently of their names and upload order."""
        # Adding 0 turns -0.0 into 0.0.
        return hashlib.sha256(self.factor.kind.encode() + (self.sample + 0).tobytes() + self.values.tobytes()).digest()


@dataclass(frozen=True)
class FactorBins:
    """The intervals, classes or compass sectors of one factor. `labels` and `bounds` are indexed by code."""

    factor: Factor
    edges: Floats
    """The increasing thresholds between consecutive bins, in the factor's units. A bin includes its upper edge."""
    labels: tuple[str, ...]
    bounds: tuple[tuple[float, float], ...]
    """The lower and upper value of each bin. For a class of a categorical factor, both are the class's value."""

    def encode_values(self, values: Floats) -> Bytes:
        """Return the code of each of the float32 `values`, in an array of the same shape."""
        codes = classify_values(values, self.edges)
        if self.factor.kind == "aspect":
            # Aspects above the last edge wrap around to north.
            codes[codes == len(self.labels)] = 1
        return codes


def compute_factor_statistics(
    factors: Sequence[Factor], cells: MappedCells, progress: Progress = SILENT
) -> list[FactorStatistics]:
    """Read each of `factors` once, on all cores, and return its statistics over `cells`.

    Raises `LimitError` if a categorical factor has more than `MAX_CLASSES` distinct values.
    """
    sample_indices_by_block = {block: indices for block, _, indices in cells.group_by_block(cells.sample_ids())}

    def scan_factor(factor: Factor) -> FactorStatistics:
        samples = []
        distinct_values = np.empty(0, np.float32)
        for block in cells.block_indices:
            values = cells.gather_block(block, factor.raster.read(cells.grid.blocks[block]))
            samples.append(values[sample_indices_by_block.get(block, [])])
            if factor.kind == "categorical":
                distinct_values = np.union1d(distinct_values, values)
                check_limit(
                    len(distinct_values),
                    MAX_CLASSES,
                    f"or more classes in “{factor.name}”",
                    "Merge classes, or set the layer's kind to continuous.",
                )
            else:
                distinct_values = np.union1d(distinct_values, [values.min(), values.max()])[[0, -1]]
        return FactorStatistics(factor, np.concatenate(samples), distinct_values.astype(np.float64))

    return list(map_in_threads(scan_factor, factors, progress))


def compute_factor_bins(
    statistics: FactorStatistics,
    interval_count: int,
    method: BreaksMethod = "natural",
    custom_edges: Sequence[float] = (),
) -> FactorBins:
    """Return the bins of the factor that `statistics` describes.

    A continuous factor is split at `custom_edges` if there are any, and otherwise into at most `interval_count`
    intervals by `method`. A categorical factor has one bin for each class. An aspect has one bin for flat cells, whose
    value is -1, and eight compass sectors.
    """
    factor = statistics.factor
    if factor.kind == "categorical":
        values = statistics.values.tolist()
        labels = tuple(get_class_label(factor, value) for value in values)
        edges = (statistics.values[1:] + statistics.values[:-1]) / 2
        return FactorBins(factor, edges, labels, tuple((value, value) for value in values))
    if factor.kind == "aspect":
        edges = np.array([-1e-6, *np.arange(22.5, 360, 45)])
        sector_bounds = [((azimuth - 22.5) % 360, azimuth + 22.5) for azimuth in range(0, 360, 45)]
        return FactorBins(factor, edges, ("flat", *_COMPASS_SECTORS), ((-1, -1), *sector_bounds))

    minimum, maximum = statistics.values.tolist()
    if custom_edges:
        breaks = np.array(custom_edges, float)
    elif method == "natural":
        breaks = statistics.get_natural_breaks(interval_count)
    else:
        breaks = compute_breaks(statistics.sample, interval_count, method, minimum, maximum)
    limits = [min([minimum, *custom_edges]), *breaks.tolist(), max([maximum, *custom_edges])]
    labels = tuple(f"{lower} to {upper}" for lower, upper in pairwise(_format_limits(limits)))
    return FactorBins(factor, breaks, labels, tuple(pairwise(limits)))


def get_class_label(factor: Factor, value: float) -> str:
    """Return the name of the class `value` of a categorical `factor`, or the value as text if it has no name."""
    return factor.labels.get(value, f"{value:.8g}")


def _format_limits(limits: list[float]) -> list[str]:
    """Format `limits` with the fewest significant digits, from 4 to 9, that keep distinct values distinct."""
    for digit_count in range(4, 10):
        texts = [
            np.format_float_positional(limit, digit_count, unique=False, fractional=False, trim="-") for limit in limits
        ]
        if len(set(texts)) == len(set(limits)):
            break
    return texts
