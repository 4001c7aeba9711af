"""Statistics and samples of a raster's values, collected in one pass, for inferring its nodata values and meaning."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from headscarp.arrays import Floats
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, DiskRaster, Raster
from headscarp.progress import Progress

TAIL_VALUE_COUNT = 10
_OVERFLOW_THRESHOLD = 1e30
_MAX_DISTINCT_VALUES = 4096
_MAX_CLASS_LIKE_VALUES = 32
_OVERVIEW_SIZE = 256
_SAMPLED_BLOCK_COUNT = 6
_SAMPLED_PAIR_COUNT = 50_000


@dataclass
class RasterStatistics:
    """Cell counts for a raster, or for one of its blocks."""

    valid_cell_count: int = 0
    overflow_cell_count: int = 0
    """The number of cells that were infinite or about ±3.4e38, and were replaced by NaN."""
    value_counts: Counter[float] = field(default_factory=Counter)
    """The cell count of every value, or of only the `TAIL_VALUE_COUNT` lowest and highest."""
    omitted_range: tuple[float, float] | None = None
    """The open interval of values that `value_counts` omits, or None if it is complete."""
    block_valid_counts: dict[Window, int] = field(default_factory=dict)

    def merge_with(self, other: "RasterStatistics") -> None:
        """Add the counts of `other` to these, keeping only the tails if there are too many distinct values."""
        self.valid_cell_count += other.valid_cell_count
        self.overflow_cell_count += other.overflow_cell_count
        self.value_counts.update(other.value_counts)
        self.block_valid_counts |= other.block_valid_counts
        if self.omitted_range or other.omitted_range or len(self.value_counts) > _MAX_DISTINCT_VALUES:
            values = sorted(self.value_counts)
            self.value_counts = Counter(
                {value: self.value_counts[value] for value in values[:TAIL_VALUE_COUNT] + values[-TAIL_VALUE_COUNT:]}
            )
            self.omitted_range = values[TAIL_VALUE_COUNT - 1], values[-TAIL_VALUE_COUNT]


@dataclass(frozen=True)
class Band:
    """A raster whose data type represents every stored value exactly, with its statistics."""

    raster: Raster
    statistics: RasterStatistics
    overview: Floats
    """The cells in evenly spaced rows and columns, which include the raster's border."""

    @property
    def values(self) -> Floats:
        """The sorted distinct values, or only the lowest and highest few if there are too many to count."""
        return np.array(sorted(self.statistics.value_counts), self.raster.dtype)

    @property
    def distinct_values(self) -> Floats | None:
        """All distinct values in ascending order, or None if there are too many to count."""
        return None if self.statistics.omitted_range else self.values

    @property
    def value_range(self) -> tuple[float, float]:
        """The minimum and maximum value."""
        return min(self.statistics.value_counts), max(self.statistics.value_counts)

    @property
    def valid_cell_count(self) -> int:
        """The number of cells that have a value."""
        return self.statistics.valid_cell_count

    @property
    def has_few_values(self) -> bool:
        """Whether there are so few distinct values that they are likely to be the codes of classes."""
        return not self.statistics.omitted_range and len(self.statistics.value_counts) <= _MAX_CLASS_LIKE_VALUES

    @property
    def is_integral(self) -> bool:
        """Whether all the counted values are whole numbers."""
        return bool((self.values == np.round(self.values)).all())

    def compute_quantiles(self, *fractions: float) -> list[float]:
        """Estimate the quantiles at `fractions` from the overview and the counted values."""
        sample = self.overview[~np.isnan(self.overview)]
        return [float(value) for value in np.quantile(sample if sample.size else self.values, fractions)]

    def read_sample_blocks(self) -> list[Floats]:
        """Return a few evenly spaced blocks among those that have the most values."""
        counts = self.statistics.block_valid_counts
        minimum_count = max(counts.values()) / 4
        blocks = select_evenly([block for block, count in counts.items() if count >= minimum_count])
        return [self.raster.read(block) for block in blocks]

    def mask_values(self, values: Sequence[float]) -> "Band":
        """Return this band with no data in place of `values`. Those that were not counted stay in the cell count."""
        if not values:
            return self

        def mask_array(cells: Floats) -> Floats:
            for value in values:
                cells = np.where(cells == value, np.nan, cells)
            return cells

        masked_count = sum(self.statistics.value_counts[value] for value in values)
        band = self.map_values(mask_array)
        return replace(band, statistics=replace(band.statistics, valid_cell_count=self.valid_cell_count - masked_count))

    def map_values(self, convert: Callable[[Floats], Floats]) -> "Band":
        """Return this band with the monotonic function `convert` applied to its values."""
        dtype = self.raster.dtype
        counts: Counter[float] = Counter()
        for value, converted in zip(self.values.tolist(), convert(self.values).astype(dtype).tolist(), strict=True):
            if not np.isnan(converted):
                counts[converted] += self.statistics.value_counts[value]
        return Band(
            ComputedRaster(self.raster.grid, lambda window: convert(self.raster.read(window)), dtype),
            replace(self.statistics, value_counts=counts),
            convert(self.overview).astype(dtype),
        )


def copy_with_statistics(
    raster: Raster,
    progress: Progress,
    nodata_values: Sequence[float] = (),
    valid_range: tuple[float | None, float | None] = (None, None),
) -> Band:
    """Copy `raster` to a scratch file and collect its statistics in the same pass, so that it is decoded only once.

    Overflow values, `nodata_values` and values outside the closed `valid_range` become NaN in the copy.
    """
    grid = raster.grid
    copy = DiskRaster(grid, dtype=raster.dtype)
    total = RasterStatistics()
    rows, columns = (
        np.linspace(0, size - 1, min(size, _OVERVIEW_SIZE)).round().astype(int) for size in grid.window.shape
    )
    overview = np.empty((len(rows), len(columns)), raster.dtype)

    def copy_block(block: Window) -> RasterStatistics:
        values = raster.read(block)
        statistics = RasterStatistics()
        if (
            np.fmin.reduce(values, axis=None) < -_OVERFLOW_THRESHOLD
            or np.fmax.reduce(values, axis=None) > _OVERFLOW_THRESHOLD
        ):
            is_overflow = np.abs(values) > _OVERFLOW_THRESHOLD
            values = np.where(is_overflow, np.nan, values)
            statistics.overflow_cell_count = int(np.count_nonzero(is_overflow))
        for compare, bound in (
            *((np.equal, value) for value in nodata_values),
            *zip((np.less, np.greater), valid_range, strict=True),
        ):
            if bound is not None and abs(bound) <= _OVERFLOW_THRESHOLD:
                values = np.where(compare(values, bound), np.nan, values)
        copy.write_block(block, values)
        statistics.valid_cell_count = values.size - int(np.count_nonzero(np.isnan(values)))
        statistics.block_valid_counts = {block: statistics.valid_cell_count}
        row_slice = slice(*np.searchsorted(rows, block.ranges[0]))
        column_slice = slice(*np.searchsorted(columns, block.ranges[1]))
        overview[row_slice, column_slice] = values[
            np.ix_(rows[row_slice] - block.row, columns[column_slice] - block.column)
        ]
        # Only values in or beyond the current tails can change them, so the others need not be sorted.
        low, high = total.omitted_range or (np.inf, np.inf)
        distinct, counts = np.unique(values[(values <= low) | (values >= high)], return_counts=True)
        if len(distinct) > _MAX_DISTINCT_VALUES:
            tail_indices = np.r_[:TAIL_VALUE_COUNT, -TAIL_VALUE_COUNT:0]
            distinct, counts = distinct[tail_indices], counts[tail_indices]
            statistics.omitted_range = distinct[TAIL_VALUE_COUNT - 1], distinct[TAIL_VALUE_COUNT]
        statistics.value_counts = Counter(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))
        return statistics

    for statistics in map_in_threads(copy_block, grid.blocks, progress):
        total.merge_with(statistics)
    return Band(copy, total, overview)


def select_evenly(blocks: Sequence[Window]) -> list[Window]:
    """Return a few of `blocks`, at even intervals."""
    count = min(len(blocks), _SAMPLED_BLOCK_COUNT)
    return [blocks[(2 * index + 1) * len(blocks) // (2 * count)] for index in range(count)]


def sample_cell_pairs(blocks: Sequence[Floats], lag: int = 1) -> tuple[Floats, Floats]:
    """Return the first and second values of valid cell pairs in `blocks` that are `lag` rows or columns apart."""
    step = 1 + 2 * sum(block.size for block in blocks) // (2 * _SAMPLED_PAIR_COUNT + 1)
    transects = [lines[::step] for block in blocks for lines in (block, block.T)]
    first = np.concatenate([lines[:, :-lag].ravel() for lines in transects])
    second = np.concatenate([lines[:, lag:].ravel() for lines in transects])
    is_valid = ~np.isnan(first) & ~np.isnan(second)
    return first[is_valid], second[is_valid]
