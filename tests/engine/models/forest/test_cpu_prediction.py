"""Tests of forest prediction by bit slicing and by traversal, against scikit-learn's trees."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestClassifier

from headscarp.encoding.columns import Encoding
from headscarp.models.forest import cell_groups
from headscarp.models.forest.bitslice_prediction import BitslicedForest
from headscarp.models.forest.traversal import count_tree_votes
from headscarp.models.forest.trees import NEGATIVE_LEAF, POSITIVE_LEAF, RankTable, TreeArrays


def build_matrix(ratio_tables, codes):
    """Return the ratios of `codes` in scikit-learn's layout, with shape (cells, factors)."""
    return np.stack([table[row] for table, row in zip(ratio_tables, codes, strict=True)], axis=1)


def count_votes(forest, ratio_tables, codes):
    """Count the votes of a scikit-learn `forest` by bit slicing, and assert that traversal gives the same counts."""
    encoding = Encoding.from_ratios(ratio_tables)
    trees = TreeArrays.concatenate_trees([TreeArrays.from_scikit_learn(tree) for tree in forest])
    rank_table = RankTable.from_values(encoding.ratios)
    votes = BitslicedForest(rank_table.rank_thresholds(trees), rank_table).count_votes(codes)
    assert_array_equal(count_tree_votes(trees, encoding.columns(codes), np.zeros(len(codes), bool)), votes)
    return votes


@pytest.mark.parametrize("seed", range(25))
def test_votes_equal_scikit_learn_votes(seed):
    """The cases vary the factor and class counts, and include tied ratios, adjacent float32 ratios and tied leaves."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([1, 2, 8, 20, 64, 255], rng.integers(1, 14))
    tables = [rng.random(size).round(rng.choice([1, 9])) + rng.choice([0, 1e-8, 2e-7], size) for size in sizes]
    codes = np.stack([rng.integers(0, size, 33_000) for size in sizes]).astype(np.uint8)
    matrix = build_matrix(tables, codes)
    labels = matrix.sum(axis=1) + rng.normal(0, 0.5, len(matrix)) > matrix.sum(axis=1).mean()
    forest = RandomForestClassifier(rng.choice([1, 7, 8, 33]), random_state=seed).fit(matrix[:600], labels[:600])
    cell_count = rng.choice([1, 63, 8191, 8192, 8193, 33_000])
    expected = sum(tree.predict(matrix[:cell_count]) for tree in forest)
    assert_array_equal(count_votes(forest, tables, codes[:, :cell_count]), expected)


def test_unanimous_forest_does_not_overflow_the_counters():
    tables = [np.array([0.0, 1.0])]
    codes = np.array([[0, 1] * 20], np.uint8)
    forest = RandomForestClassifier(256, random_state=0).fit(build_matrix(tables, codes), codes[0])
    assert count_votes(forest, tables, codes[:, :2]).tolist() == [0, 256]


def test_single_leaf_trees_vote_for_any_number_of_cells():
    tables = [np.array([0.0, 1.0])]
    codes = np.array([[0, 1]], np.uint8)
    forest = RandomForestClassifier(5, bootstrap=False).fit(np.zeros((3, 1)), [0, 1, 1])
    assert count_votes(forest, tables, codes).tolist() == [5, 5]
    assert count_votes(forest, tables, codes[:, :0]).size == 0


@pytest.mark.parametrize("seed", range(4))
def test_votes_do_not_depend_on_the_group_size(seed, monkeypatch):
    """With almost no cost per group, there are more groups than bits in a word, and some have a single cell."""
    monkeypatch.setattr(cell_groups, "_STEP_OVERHEAD", [1, 30][seed % 2])
    monkeypatch.setattr(cell_groups, "_PARTITION_COST", 0)
    rng = np.random.default_rng(seed)
    tables = [rng.random(size) for size in rng.choice([2, 5, 20, 255], 6)]
    codes = np.stack([rng.integers(0, len(table), 3000) for table in tables]).astype(np.uint8)
    matrix = build_matrix(tables, codes)
    forest = RandomForestClassifier(20, random_state=seed).fit(matrix, matrix[:, :2].sum(1) > 2 * rng.random(3000))
    assert_array_equal(count_votes(forest, tables, codes), sum(tree.predict(matrix) for tree in forest))


def test_cells_are_grouped_by_the_factor_that_separates_the_boxes():
    ranks = np.random.default_rng(0).integers(0, 2, (3, 20_000), np.uint8)
    boxes = np.array([[(0, rank, 0), (1, rank, 1)] for rank in (0, 1) * 50], np.uint8)
    cell_order, group_offsets = cell_groups.group_cells(ranks, np.array([0, 2, 4, 6]), boxes, 10**6)
    assert group_offsets.tolist() == [0, np.count_nonzero(ranks[1] == 0), 20_000]
    assert_array_equal(cell_order, np.argsort(ranks[1], kind="stable"))


def test_grouping_zero_cells_gives_no_groups_and_stays_in_bounds(monkeypatch):
    """The kernel runs as Python, which checks bounds. A root's box overlaps even an empty range of ranks."""
    monkeypatch.setattr(cell_groups, "_find_best_split", cell_groups._find_best_split.py_func)
    root_boxes = np.array([[[0], [255]]], np.uint8)
    cell_order, group_offsets = cell_groups.group_cells(np.empty((1, 0), np.uint8), np.array([0, 2]), root_boxes, 1)
    assert cell_order.tolist() == []
    assert group_offsets.tolist() == [0]


@pytest.mark.parametrize("seed", range(4))
def test_traversal_matches_recursion_for_equality_tests_and_special_values(seed):
    rng = np.random.default_rng(seed)
    numbers = np.array([-3e38, -1, -1e-45, -0.0, 0, 1e-45, 1, 1 + 2**-23, 2, 3e38], np.float32)
    values = rng.choice(np.append(numbers, np.float32([np.nan, np.inf, -np.inf])), (4, 9001))
    is_categorical = np.array([True, False, True, False])
    factors, thresholds = [], []

    def grow_subtree(depth):
        if depth > 9 or rng.random() < 0.04 * depth:
            factors.append(rng.choice([NEGATIVE_LEAF, POSITIVE_LEAF]))
            return factors[-1] == POSITIVE_LEAF
        factor, threshold = rng.integers(4), rng.choice(numbers)
        factors.append(factor)
        thresholds.append(threshold)
        left, right = grow_subtree(depth + 1), grow_subtree(depth + 1)
        is_right = values[factor] == threshold if is_categorical[factor] else values[factor] > threshold
        return np.where(is_right, right, left)

    tree_votes, stops = zip(*((grow_subtree(0), len(factors)) for _ in range(5)), strict=True)
    trees = TreeArrays(np.array(factors, np.int8), np.array(thresholds), np.diff(stops, prepend=0))
    assert_array_equal(count_tree_votes(trees, values, is_categorical), sum(tree_votes))
