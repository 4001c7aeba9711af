"""Tests of the rough-set weights."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from headscarp.encoding.columns import Encoding
from headscarp.errors import InputError
from headscarp.models.additive.rough_sets import RoughSetInformationContent, RoughSetSettings, count_positive_region
from headscarp.models.training import TrainingLandslides
from tests.engine.models.samples import CODES, make_training


def compute_weights(landslide_codes, cluster_indices):
    """Fit the model on landslides in clusters that are 100 km apart. The codes 0 to 3 have the grades 1, 1, 4 and 9."""
    codes = np.array(landslide_codes, np.uint8).T
    landslides = TrainingLandslides(codes, np.outer(cluster_indices, [1e5, 0, 0]), 1e8)
    encoding = Encoding.from_ratios([np.array([0.1, 0.47, 1, 5])] * len(codes))
    training = make_training(CODES[: len(codes), :600], landslides=landslides, encoding=encoding)
    return RoughSetInformationContent(RoughSetSettings()).fit(training).tables[0].get_column("weight")


@pytest.mark.parametrize("seed", range(5))
def test_positive_region_is_the_rows_whose_conditions_determine_their_decision(seed):
    table = np.random.default_rng(seed).integers(0, 4, (4, 60)).astype(np.uint8)
    rows = table.T.tolist()
    expected = sum(all(other[3] == row[3] for other in rows if other[:3] == row[:3]) for row in rows)
    assert count_positive_region(table[:3], table[3], range(3)) == expected


def test_weights_match_a_worked_example():
    """Of the 7 landslides, 5 leave the positive region without the first factor, and 4 without the second."""
    codes = [(2, 2, 0), (2, 2, 1), (2, 2, 0), (3, 2, 1), (3, 2, 0), (2, 3, 1), (0, 0, 0)]
    assert_allclose(compute_weights(codes, [0, 0, 0, 1, 1, 2, 3]), [5 / 9, 4 / 9, 0])


@pytest.mark.parametrize(
    ("codes", "cluster_indices", "remedy"),
    [
        (list(product([0, 2], [2, 3])), [0, 1, 2, 3], "radius"),
        ([(2, 2)] * 3, [0, 0, 1], "Add factors or intervals"),
        ([(2, 2), (2, 2), (3, 3)], [0, 0, 1], "Use fewer factors"),
    ],
)
def test_zero_significance_raises_an_error_with_a_remedy(codes, cluster_indices, remedy):
    with pytest.raises(InputError, match=f"Every rough-set significance is zero.*{remedy}"):
        compute_weights(codes, cluster_indices)
