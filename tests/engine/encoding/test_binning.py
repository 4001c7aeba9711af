"""Tests of the bins of continuous, categorical and aspect factors."""

import numpy as np
import pytest

from headscarp.encoding.binning import compute_factor_bins, compute_factor_statistics
from headscarp.errors import LimitError
from headscarp.units.cells import MappedCells
from tests.support.arrays import make_factor


def compute_bins(values, kind, interval_count=8):
    factor = make_factor(np.atleast_2d(values), kind)
    (statistics,) = compute_factor_statistics([factor], MappedCells([factor], None))
    return compute_factor_bins(statistics, interval_count)


def test_factor_with_few_distinct_values_has_one_interval_for_each():
    assert compute_bins([1.5, 1.5, 7.5], "continuous").labels == ("1.5 to 4.5", "4.5 to 7.5")
    assert compute_bins([3, 3, 3], "continuous").labels == ("3 to 3",)


def test_aspect_sectors_wrap_at_north_and_flat_cells_have_a_separate_bin():
    aspects = np.array([-1, 0, 22, 23, 90, 180, 270, 337, 338, 360], np.float32)
    bins = compute_bins(aspects, "aspect")
    expected = ["flat", "north", "north", "north-east", "east", "south", "west", "north-west", "north", "north"]
    assert [bins.labels[code] for code in bins.encode_values(aspects)] == expected


def test_single_cell_class_gets_a_code_in_an_area_larger_than_the_sample():
    values = np.ones((700, 700))
    values[350:] = 9
    values[600, 600] = 4
    assert compute_bins(values, "categorical", interval_count=2).labels == ("1", "4", "9")


def test_more_classes_than_fit_in_a_byte_raise_limit_error():
    with pytest.raises(LimitError, match="classes in “a factor”"):
        compute_bins(np.arange(300), "categorical")
