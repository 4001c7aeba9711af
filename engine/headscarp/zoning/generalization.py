"""Generalise a raster of levels to a minimum mapping unit, without lowering any cell below its minimum level.

Every step looks only at a cell's neighbours or at a patch smaller than the unit, so a change to the input has a local
effect. Arrays have the grid's shape, and levels are `LevelCode` values with 0 for no data. A patch is 4-connected.
"""

from itertools import cycle

import numpy as np

from headscarp.arrays import Bytes, Mask
from headscarp.zoning.regions import Regions
from headscarp.zoning.rules import LevelCode


def generalize_levels(removable_levels: Bytes, min_levels: Bytes, min_cell_count: int) -> Bytes:
    """Merge `removable_levels` with `min_levels` into zones of at least `min_cell_count` cells.

    The merged levels are smoothed by a 3 × 3 median, and lose the small patches that contain no cell whose minimum
    level would keep them. `enlarge_small_zones` removes the remaining small zones. Only a zone that is enclosed by
    no data can stay smaller. The result is nowhere below `min_levels`, and a high cell is lowered at most to moderate.
    """
    has_data = removable_levels > 0
    if min_cell_count <= 1:
        return np.maximum(removable_levels, min_levels)
    levels = np.maximum(has_data, min_levels)
    np.maximum(levels, (removable_levels == LevelCode.high.value) * np.uint8(LevelCode.moderate), out=levels)
    # An island in no data has no surroundings whose level it could take.
    island_cells, _ = Regions(has_data).find_small_cells(min_cell_count)
    levels.flat[island_cells] = np.maximum(levels.flat[island_cells], removable_levels.flat[island_cells])
    protected_levels = levels.copy()
    neighbor_counts = _count_in_neighborhood(has_data)
    for level in (LevelCode.moderate, LevelCode.high):
        is_protected = protected_levels >= level.value
        # A tie goes to the more restrictive level.
        has_majority = 2 * _count_in_neighborhood(is_protected | (removable_levels >= level.value)) >= neighbor_counts
        mask = (has_majority & has_data) | is_protected
        cells, labels = Regions(mask).find_small_cells(min_cell_count)
        mask.flat[cells[~np.isin(labels, labels[is_protected.flat[cells]])]] = False
        np.maximum(levels, mask * np.uint8(level), out=levels)
    return enlarge_small_zones(levels, min_cell_count, np.zeros(levels.shape, bool))


def enlarge_small_zones(levels: Bytes, min_cell_count: int, is_locked: Mask) -> Bytes:
    """Return a copy of `levels` in which zones of fewer than `min_cell_count` cells are removed by raising cells.

    A small zone that adjoins higher levels takes the lowest of them. Any other grows over its neighbours, one ring of
    cells at a time. The levels are processed from the highest down, so no step undoes an earlier one. The cells in
    `is_locked` neither change nor grow.
    """
    # The border of no data makes every neighbour's flat index valid.
    padded = np.pad(levels, 1)
    flat_levels = padded.ravel()
    is_free = np.pad((levels > 0) & ~is_locked, 1).ravel()
    width = padded.shape[1]
    side_offsets = np.array([-width, -1, 1, width])
    ring_offsets = np.concatenate([side_offsets, [-width - 1, -width + 1, width - 1, width + 1]])
    no_level = np.iinfo(np.uint8).max
    for level in reversed(LevelCode):
        # Alternating between eight and four neighbours keeps a growing zone roughly round.
        for growth_offsets in cycle([ring_offsets, side_offsets]):
            cells, labels = Regions(padded == level.value).find_small_cells(min_cell_count)
            labels = labels[is_free[cells]]
            cells = cells[is_free[cells]]
            target_levels = np.full(labels.max(initial=0) + 1, no_level, np.uint8)
            for offset in side_offsets:
                is_higher = (flat_levels[cells + offset] > level) & is_free[cells + offset]
                np.minimum.at(target_levels, labels[is_higher], flat_levels[cells[is_higher] + offset])
            is_merged = target_levels[labels] != no_level
            flat_levels[cells[is_merged]] = target_levels[labels[is_merged]]
            has_grown = False
            for offset in growth_offsets:
                neighbors = cells[~is_merged] + offset
                neighbors = neighbors[is_free[neighbors] & (flat_levels[neighbors] < level)]
                flat_levels[neighbors] = level
                has_grown |= bool(neighbors.size)
            if not has_grown:
                break
    return padded[1:-1, 1:-1].copy()


def find_small_zones(levels: Bytes, min_cell_count: int) -> Mask:
    """Return the mask of the zones of `levels` that have fewer than `min_cell_count` cells."""
    mask = np.zeros(levels.shape, bool)
    mask.flat[Regions(levels).find_small_cells(min_cell_count)[0]] = True
    return mask


def _count_in_neighborhood(mask: Mask) -> Bytes:
    """Count the True cells of `mask` in the 3 × 3 window around each cell."""
    padded = np.pad(mask, 1).view(np.uint8)
    column_sums = padded[:-2] + padded[1:-1] + padded[2:]
    return column_sums[:, :-2] + column_sums[:, 1:-1] + column_sums[:, 2:]
