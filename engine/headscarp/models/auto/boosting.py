"""Gradient boosting of oblivious trees on byte-valued features.

All the nodes at one level of an *oblivious* tree make the same test, so a cell's leaf index is the binary number that
its test results form. Computing it needs no branch, and one instruction tests dozens of cells. A *test* is three
integers (feature, low, span), and is true if the feature's byte is from `low` to `low + span`. That expresses both a
threshold and membership of one class.

The tests are drawn beforehand, and only the leaves are fitted. A search for the best test would make the model chaotic:
one more landslide would change one choice, and with it every later tree.
"""

import numpy as np
from numba import njit

from headscarp.arrays import Bytes, Floats, Integers, Mask

# Consecutive additions to one sum would each wait for the previous one. To avoid that, each leaf has several sums,
# called lanes, which consecutive cells use in rotation.
_LANE_COUNT = 4


@njit(cache=True, nogil=True, error_model="numpy")
def fit_leaf_values(
    inputs: Bytes, labels: Mask, weights: Floats, tests: Integers, learning_rate: float, leaf_penalty: float
) -> Floats:
    """Fit the trees with `tests` by Newton boosting of the weighted logistic loss (Friedman 2001), on one core.

    `inputs` has shape (features, cells), and `labels` and `weights` have one value for each cell. `tests` has shape
    (trees, levels, 3), with at most 8 levels. `leaf_penalty` is the L2 penalty on the leaf values, and `learning_rate`
    multiplies them. Returns the leaves' log-odds, with shape (trees, 2 ** levels).
    """
    cell_count = len(labels)
    leaf_values = np.empty((len(tests), 1 << tests.shape[1]), np.float32)
    odds = np.ones(cell_count, np.float32)
    leaves = np.empty(cell_count, np.uint8)
    residuals = np.empty(cell_count, np.float32)
    curvatures = np.empty(cell_count, np.float32)
    sums = np.empty((leaf_values.shape[1], _LANE_COUNT, 2), np.float32)
    for tree in range(len(tests)):
        leaves[:] = 0
        for test in tests[tree]:
            _append_test_bit(inputs[test[0]], np.uint8(test[1]), np.uint8(test[2]), leaves)
        for cell in range(cell_count):
            probability = np.float32(1) - np.float32(1) / (np.float32(1) + odds[cell])
            residuals[cell] = weights[cell] * (np.float32(labels[cell]) - probability)
            curvatures[cell] = weights[cell] * probability * (np.float32(1) - probability)
        sums[:] = 0
        for cell in range(cell_count):
            sums[leaves[cell], cell % _LANE_COUNT, 0] += residuals[cell]
            sums[leaves[cell], cell % _LANE_COUNT, 1] += curvatures[cell]
        for leaf in range(len(sums)):
            leaf_values[tree, leaf] = learning_rate * sums[leaf, :, 0].sum() / (sums[leaf, :, 1].sum() + leaf_penalty)
        odds_ratios = np.exp(leaf_values[tree])
        for cell in range(cell_count):
            odds[cell] *= odds_ratios[leaves[cell]]
    return leaf_values


@njit(cache=True, nogil=True)
def _append_test_bit(values: Bytes, low: np.uint8, span: np.uint8, leaves: Bytes) -> None:
    for cell in range(len(leaves)):
        leaves[cell] = 2 * leaves[cell] + (np.uint8(values[cell] - low) <= span)
