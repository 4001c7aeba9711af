"""Tests of whether one layer is a corrected copy of another, which a study must not join to it unasked."""

import re

import numpy as np
import shapely
from scipy.spatial import KDTree

from headscarp.arrays import Floats
from headscarp.grids.crs import Bounds

_REVISION_WORD_PATTERN = re.compile(
    r"corrected|corr|fixed|fix|revised|rev|updated|edited|cleaned|clean|final|new|old|copy|v\d+|\d"
)
_MIN_POINT_COUNT = 5
_MAX_QUERIED_POINTS = 5000
# An unrelated point lies within this fraction of the median spacing from a neighbour about 4% of the time.
_MATCH_DISTANCE_RATIO = 0.25
_MIN_MATCHED_FRACTION = 0.5
_MIN_CELL_AGREEMENT = 0.9


def is_revised_name(name: str, other_name: str) -> bool:
    """Return True if the names differ only by words that mark a revision, as "lsl" and "lsl_corrected (1)" do."""
    words, other_words = (re.findall(r"[^\W_]+", text.casefold()) for text in (name, other_name))
    # "band 1" and "band 2" are different things, so a digit marks a revision only if one name lacks it.
    if len(words) == len(other_words) and any(word.isdigit() for word in set(words) ^ set(other_words)):
        return False
    stem, other_stem = (
        [word for word in word_list if not _REVISION_WORD_PATTERN.fullmatch(word)] for word_list in (words, other_words)
    )
    return stem == other_stem and bool(stem or words == other_words)


def compute_bounds_overlap(bounds: Bounds, other_bounds: Bounds) -> float:
    """Return the intersection of two bounding boxes divided by their union, or 0 if neither has an area."""
    box, other_box = shapely.box(*bounds), shapely.box(*other_bounds)
    intersection_area = shapely.intersection(box, other_box).area
    return float(intersection_area and intersection_area / (box.area + other_box.area - intersection_area))


def has_matching_points(points: Floats, other_points: Floats) -> bool:
    """Return True if most points of the smaller set coincide with the larger set's, possibly after a uniform shift.

    Both arrays have the shape (points, 2) in one CRS, and are in the order of their files' records.
    """
    smaller, larger = sorted((array[np.isfinite(array).all(axis=1)] for array in (points, other_points)), key=len)
    if len(smaller) < _MIN_POINT_COUNT:
        return False
    tree = KDTree(larger, balanced_tree=False)
    spacings = tree.query(_thin_points(larger), [2])[0]
    if not spacings.any():
        return False
    tolerance = _MATCH_DISTANCE_RATIO * np.median(spacings[spacings > 0])
    queried = _thin_points(smaller)
    shifts = (
        np.zeros(2),
        np.median(larger[: len(smaller)] - smaller, axis=0),
        np.median(larger, axis=0) - np.median(smaller, axis=0),
    )
    # A shift is fitted to the points, so it needs more of them to agree.
    required_fractions = _MIN_MATCHED_FRACTION, 0.8, 0.8
    return any(
        np.mean(tree.query(queried + shift)[0] <= tolerance) >= fraction
        for shift, fraction in zip(shifts, required_fractions, strict=True)
    )


def has_matching_cells(values: Floats, other_values: Floats) -> bool:
    """Return True if two rasters' values at the same cells are nearly all equal, apart from their commonest value.

    Two unrelated masks agree wherever both are 0, so cells where both have the commonest value are no evidence.
    """
    is_valid = ~np.isnan(values) & ~np.isnan(other_values)
    values, other_values = values[is_valid], other_values[is_valid]
    if not values.size:
        return False
    distinct_values, counts = np.unique(values, return_counts=True)
    mode = distinct_values[counts.argmax()]
    is_evidence = (values != mode) | (other_values != mode)
    return bool(is_evidence.any() and np.mean((values == other_values)[is_evidence]) >= _MIN_CELL_AGREEMENT)


def _thin_points(points: Floats) -> Floats:
    return points[:: len(points) // _MAX_QUERIED_POINTS + 1]
