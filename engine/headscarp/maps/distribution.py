"""Statistics of a map's susceptibility index over its area."""

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError, create_no_index_error
from headscarp.execution.threads import map_in_threads
from headscarp.grids.rasters import Raster
from headscarp.results import Distribution
from headscarp.units.cells import MappedCells

_BIN_COUNT = 20
_MIN_BLOCK_FILL = 0.25


def compute_distribution(index: Raster, cells: MappedCells) -> Distribution:
    """Compute the range, mean, standard deviation and histogram of `index` over all `cells`, weighted by area.

    The histogram has 20 bins. It spans 0 to 1 if the index lies within that range, and otherwise the index's own
    range. Raises `InputError` if the index is constant or has a value that is not finite.
    """
    from headscarp.kernels.area_sums import sum_histogram_moments

    def find_block_range(block_index: int) -> tuple[float, float]:
        values = cells.read_block_values(index, block_index)
        return float(values.min()), float(values.max())

    block_ranges = np.array(list(map_in_threads(find_block_range, cells.block_indices)))
    minimum = float(block_ranges.min())
    maximum = float(block_ranges.max())
    if not np.isfinite(block_ranges).all():
        raise create_no_index_error()
    if minimum == maximum:
        raise make_flat_index_error()
    first_edge, last_edge = (0.0, 1.0) if minimum >= 0 and maximum <= 1 else (minimum, maximum)

    def sum_block_moments(block_index: int) -> Floats:
        """Return the block's area in each bin, followed by its area-weighted sums of offsets and squared offsets."""
        values = cells.read_block_values(index, block_index)
        return sum_histogram_moments(values, cells.get_block_areas(block_index), first_edge, last_edge, _BIN_COUNT)

    totals = sum(map_in_threads(sum_block_moments, cells.block_indices), start=np.zeros(1))
    *area_fractions, mean_offset, mean_squared_offset = (totals / totals[:_BIN_COUNT].sum()).tolist()
    return Distribution(
        mean=first_edge + mean_offset,
        standard_deviation=max(mean_squared_offset - mean_offset**2, 0) ** 0.5,
        minimum=minimum,
        maximum=maximum,
        histogram_edges=np.linspace(first_edge, last_edge, _BIN_COUNT + 1).tolist(),
        histogram_shares=area_fractions,
    )


def compute_spatial_block_means(index: Raster, cells: MappedCells) -> list[float]:
    """Estimate the mean of `index` in each of about 40 spatial blocks, from a sample of `cells`.

    Blocks with less than a quarter of the fullest block's cells, as at the edge of the map, are omitted.
    """
    cell_ids = cells.sample_ids()
    # This imports SciPy, which the API process does not need for classifying values.
    from headscarp.validation.spatial_blocks import SpatialBlockGrid

    block_ids = SpatialBlockGrid.from_cell_count(cells, cells.count).get_spatial_block_ids(cell_ids)
    counts = np.bincount(block_ids)
    sums = np.bincount(block_ids, cells.read_values(index, cell_ids))
    is_included = counts >= _MIN_BLOCK_FILL * counts.max()
    return (sums[is_included] / counts[is_included]).tolist()


def make_flat_index_error() -> InputError:
    """Create the error for a map whose index is the same in every cell."""
    return InputError(
        "flat_index",
        "The model gives every cell the same index, so the factors tell no ground from any other. "
        "Add factors that vary across the area.",
    )
