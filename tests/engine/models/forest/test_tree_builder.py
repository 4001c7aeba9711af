"""Tests of the CPU tree builder against scikit-learn's decision trees."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.tree import DecisionTreeClassifier

from headscarp.encoding.columns import Encoding
from headscarp.models.forest.traversal import count_tree_votes
from headscarp.models.forest.tree_builder import TreeBuilder
from headscarp.models.forest.trees import NEGATIVE_LEAF, POSITIVE_LEAF, RankTable, TreeArrays


def build_tree(values, labels, draw_counts, factors_per_split, is_categorical=None, seed=0):
    rank_table = RankTable.from_values(values)
    if is_categorical is None:
        is_categorical = np.zeros(len(values), bool)
    builder = TreeBuilder(rank_table, rank_table.ranks, labels, is_categorical)
    return builder.build_tree(draw_counts, factors_per_split, seed)


@pytest.mark.parametrize("value_count", [2, 9, 64, 65, 250, 9000])
def test_tree_on_one_factor_equals_scikit_learn_tree(value_count):
    """Large, uneven draw counts ensure that no two splits are tied."""
    rng = np.random.default_rng(value_count)
    values = (rng.integers(0, value_count, (1, 12_000)) / 8).astype(np.float32)
    labels = rng.random(12_000) < 0.5 + 0.4 * np.sin(values[0])
    draw_counts = rng.integers(1, 20_000, 12_000) * (rng.random(12_000) < 0.63)
    expected = TreeArrays.from_scikit_learn(DecisionTreeClassifier().fit(values.T, labels, draw_counts))
    tree = build_tree(values, labels, draw_counts, 1)
    assert_array_equal(tree.factors, expected.factors)
    assert_array_equal(tree.thresholds, expected.thresholds)


@pytest.mark.parametrize("seed", range(12))
def test_every_split_has_the_impurity_of_scikit_learn_best_split_on_one_hot_columns(seed):
    """Factors can tie in small nodes, so each node is compared with a stump that is fitted on the node's cells."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 8, 200], rng.integers(1, 6))
    is_categorical = rng.random(len(sizes)) < 0.4
    values = np.stack([rng.integers(0, size, 150) for size in sizes]).astype(np.float32)
    labels = rng.random(150) < 0.2 + 0.6 * (values[0] % 2)
    draw_counts = rng.poisson(1, 150)
    matrix = Encoding(sizes * is_categorical).columns(values).T
    tree = build_tree(values, labels, draw_counts, len(sizes), is_categorical, seed)
    factors, thresholds = iter(tree.factors), iter(tree.thresholds)

    def compute_weighted_gini(mask):
        return 2 * draw_counts[mask & labels].sum() * draw_counts[mask & ~labels].sum() / draw_counts[mask].sum()

    def check_subtree(node_mask):
        factor = next(factors)
        stump = DecisionTreeClassifier(max_depth=1).fit(matrix, labels, draw_counts * node_mask)
        if factor < 0:
            assert stump.tree_.node_count == 1
            assert factor == (POSITIVE_LEAF if stump.predict(matrix[:1])[0] else NEGATIVE_LEAF)
            return
        row, threshold = values[factor], next(thresholds)
        is_right = row == threshold if is_categorical[factor] else row > threshold
        left_mask, right_mask = node_mask & ~is_right, node_mask & is_right
        expected_impurity = stump.tree_.impurity[1:] @ stump.tree_.weighted_n_node_samples[1:]
        assert compute_weighted_gini(right_mask) + compute_weighted_gini(left_mask) == pytest.approx(expected_impurity)
        assert is_categorical[factor] or threshold == (row[right_mask].min() + row[left_mask].max()) / 2
        check_subtree(left_mask)
        check_subtree(right_mask)

    check_subtree(draw_counts > 0)


def test_root_factor_frequencies_match_scikit_learn_when_some_factors_are_constant():
    rng = np.random.default_rng(0)
    labels = np.arange(60) < 30
    values = np.vstack([labels, labels ^ (rng.random(60) < 0.2), rng.random(60) < 0.5, np.zeros((3, 60))])
    seeds = rng.integers(2**63, size=1000)
    actual = [build_tree(values, labels, np.ones(60), 2, seed=seed).factors[0] for seed in seeds]
    stumps = (DecisionTreeClassifier(max_features=2, max_depth=1, random_state=seed) for seed in range(1000))
    expected = [stump.fit(values.T, labels).tree_.feature[0] for stump in stumps]
    # The tolerance is three standard errors. If constant factors did not count as tried, the frequencies would be
    # 2/3, 1/3 and 0.
    assert_allclose(np.bincount(actual) / 1000, np.bincount(expected) / 1000, atol=0.066)


def test_tree_separates_adjacent_and_extreme_float32_values():
    adjacent_values = 1 + np.arange(6) * np.finfo(np.float32).eps
    values = np.array([[-3e38, -2e38, 1e-30, 2e-30, *adjacent_values, 2e38, 3e38]], np.float32)
    labels = np.arange(12) % 2 == 0
    tree = build_tree(values, labels, np.ones(12), 1)
    assert_array_equal(count_tree_votes(tree, values, np.array([False])), labels)


def test_tree_with_a_categorical_factor_reproduces_its_training_labels():
    values = np.stack([np.arange(2000) % 255, np.arange(2000) // 255]).astype(np.float32)
    labels = np.random.default_rng(0).random(2000) < 0.5
    is_categorical = np.array([True, False])
    tree = build_tree(values, labels, np.ones(2000), 1, is_categorical)
    assert_array_equal(count_tree_votes(tree, values, is_categorical), labels)
