"""Evidence, from the shape of the cells that hold one value, that the value is a fill and not data.

A fill ignores the data around it. It cuts across classes, measurements do not tend towards it, and it often forms a
margin with straight edges. All functions take a band's overview.
"""

from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage

from headscarp.arrays import Floats, Mask
from headscarp.readers.raster.statistics import sample_cell_pairs

MIN_FILL_CELLS = 10
_MAX_PLATEAU_CANDIDATES = 3
# The edge of a fill is at least this many times as steep as the typical step between adjacent cells.
_MIN_EDGE_STEP_RATIO = 4
# Measurements tend towards a plateau if those beside it differ from it by less than this fraction of the usual amount.
_MAX_APPROACH_RATIO = 0.3


class SuspectedFill(NamedTuple):
    """A stored `value` that may mean no data, with the `symptom` that completes "The value 0 …"."""

    value: float
    symptom: str
    is_likely: bool


def find_class_margin(overview: Floats, value: float, *, is_isolated: bool) -> SuspectedFill | None:
    """Return `value` if it forms a margin around classes. A code that `is_isolated` needs less evidence."""
    is_fill = overview == value
    border_fraction = _compute_border_fraction(is_fill)
    if not border_fraction or np.count_nonzero(is_fill) < MIN_FILL_CELLS:
        return None
    cuts_classes = _has_junction(overview, is_fill)
    symptom = f"fills {border_fraction:.0%} of the border"
    if border_fraction >= 0.75:
        return SuspectedFill(value, symptom, cuts_classes or is_isolated)
    if not (cuts_classes or is_isolated) or _compute_exterior_fraction(is_fill) < 0.98:
        return None
    if cuts_classes and _has_convex_complement(is_fill):
        return SuspectedFill(value, f"{symptom}, with straight edges that cut across the classes", is_likely=True)
    return SuspectedFill(value, symptom, is_likely=False) if border_fraction >= (0.2 if is_isolated else 0.5) else None


def find_plateaus(overview: Floats, *, is_dem: bool) -> list[SuspectedFill]:
    """Return the values that form flat areas among measurements, unless those could be real, like a lake in a DEM."""
    corner = overview[:-1, :-1]
    is_flat = (corner == overview[1:, :-1]) & (corner == overview[:-1, 1:]) & (corner == overview[1:, 1:])
    values, counts = np.unique(corner[is_flat], return_counts=True)
    candidates = [values[index] for index in np.argsort(-counts) if counts[index] >= MIN_FILL_CELLS]
    first, second = sample_cell_pairs([overview])
    plateaus = []
    for value in map(float, candidates[:_MAX_PLATEAU_CANDIDATES]):
        is_edge, is_outside = (first == value) != (second == value), (first != value) & (second != value)
        if not (is_edge.any() and is_outside.any()):
            continue
        is_fill = overview == value
        border_fraction = _compute_border_fraction(is_fill)
        exterior_fraction = _compute_exterior_fraction(is_fill)
        steps = np.abs(first - second)
        edge_step = np.median(steps[is_edge])
        typical_step = np.quantile(steps[is_outside], 0.6)
        is_approached = edge_step < _MAX_APPROACH_RATIO * np.median(np.abs(first[is_outside] - value))
        is_abrupt = 0 < _MIN_EDGE_STEP_RATIO * typical_step < edge_step and not is_approached
        is_margin = border_fraction >= 0.75 or (border_fraction >= 0.1 and exterior_fraction >= 0.9)
        if is_margin and not is_approached and (is_abrupt or (typical_step and edge_step > typical_step / 2)):
            is_likely = border_fraction >= 0.75 or _has_convex_complement(is_fill)
            if is_likely or is_abrupt or (value == 0 and border_fraction >= 0.25):
                plateaus.append(SuspectedFill(value, f"fills {border_fraction:.0%} of the border", is_likely))
                continue
        # In whole metres, land that continues below sea level has about as many cells of -1 as of 0.
        is_sea_level = is_dem and value == 0 and np.mean(overview == -1) < np.mean(is_fill) / 5
        if is_sea_level and exterior_fraction > 0.5 and np.mean(is_fill) >= 0.01:
            plateaus.append(SuspectedFill(value, "forms a flat area at the border, as the sea does", is_likely=True))
        elif is_abrupt and np.nanmin(overview) < value < np.nanmax(overview):
            # A lowest or highest value can be a real limit, as are bare ground in tree cover and clouds in an image.
            plateaus.append(SuspectedFill(value, "forms flat areas with abrupt edges", is_likely=False))
    return plateaus


def _compute_border_fraction(mask: Mask) -> float:
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())


def _compute_exterior_fraction(mask: Mask) -> float:
    """Return the fraction of the cells in `mask` that are connected to the border."""
    labels, _ = ndimage.label(np.pad(mask, 1, constant_values=True))
    return float(np.mean(labels[1:-1, 1:-1][mask] == labels[0, 0]))


def _has_junction(overview: Floats, is_fill: Mask) -> bool:
    """Return True if a boundary between two classes ends at the edge of the cells in `is_fill`."""
    classes = np.where(is_fill, np.nan, overview)
    corners = [(slice(row, row - 1 or None), slice(column, column - 1 or None)) for row in (0, 1) for column in (0, 1)]
    squares = np.stack([classes[corner] for corner in corners])
    has_fill = np.any([is_fill[corner] for corner in corners], axis=0)
    return bool((has_fill & (np.fmax.reduce(squares) > np.fmin.reduce(squares))).any())


def _has_convex_complement(mask: Mask) -> bool:
    """Return True if straight cuts separate `mask` from the other cells, as after padding or reprojection."""
    outline = np.argwhere(~mask & ~ndimage.binary_erosion(~mask))
    hull = shapely.convex_hull(shapely.multipoints(outline))
    return bool(shapely.contains_xy(hull, *np.nonzero(mask)).mean() < 0.005)
