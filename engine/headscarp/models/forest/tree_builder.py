"""CPU training of one classification tree to its full depth, by Gini impurity (Breiman et al. 1984).

Values are replaced by their ranks once for the whole forest, so a node never sorts. It adds its cells to a histogram
by rank, and scans the occupied bins in order. If a factor has far more ranks than the node has cells, a two-level
bitmap locates those bins.

A *packed weight* is a uint64 with a total weight in its low 32 bits and the landslide part of that weight in its high
32 bits, so that one addition sums both.

The rules are those of scikit-learn. A factor that is constant in a node counts as tried, but the search continues until
it finds one that is not constant. A threshold lies midway between two values in the node, and a tied leaf votes against
a landslide.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from headscarp.arrays import Integers, Mask
from headscarp.kernels.bit_vectors import count_trailing_zeros
from headscarp.kernels.inlining import compile_inline
from headscarp.models.forest.trees import (
    NEGATIVE_LEAF,
    POSITIVE_LEAF,
    RankTable,
    TreeArrays,
    get_factor_dtype,
    round_down_to_float32,
)

# The kernels use unsigned integers throughout. Numba checks every signed index for a negative value, and converts the
# sum of a signed and an unsigned integer to a float.
_uint64: Any = np.uint64
_ZERO, _ONE = _uint64(0), _uint64(1)
# These split an index in a bitmap into the index of a 64-bit word and the index of a bit in that word.
_WORD_SHIFT, _BIT_MASK = _uint64(6), _uint64(63)
# These extract the two halves of a packed weight.
_HIGH_SHIFT, _LOW_MASK = _uint64(32), _uint64(2**32 - 1)


@dataclass(frozen=True)
class TreeBuilder:
    """The training cells of a forest, from which its trees are built."""

    rank_table: RankTable
    ranks: Integers
    """The rank of each cell's values, with shape (factors, cells)."""
    labels: Mask
    is_categorical: Mask
    """True for each factor that is split into one class and the rest, as its one-hot columns would be."""

    def build_tree(self, draw_counts: Integers, factors_per_split: int, seed: int | np.uint64) -> TreeArrays:
        """Build one tree, with each cell weighted by `draw_counts`. This uses one core.

        Each node tries `factors_per_split` factors, which are drawn at random from `seed`. The result's thresholds are
        values, not ranks.
        """
        cells, right_cells = np.empty((2, len(draw_counts)), np.uint32)
        weights, right_weights = np.empty((2, len(draw_counts)), np.uint64)
        cell_count, total_weight = _pack_weights(np.asarray(draw_counts, np.uint32), self.labels, cells, weights)
        sample = cells[:cell_count], weights, right_cells, right_weights

        bin_count = self.rank_table.max_rank_count
        histogram, bin_bitmap, word_bitmap = (np.zeros(1 + (bin_count >> shift), np.uint64) for shift in (0, 6, 12))
        occupied_ranks, bin_weights = np.empty((2, min(bin_count, cell_count) + 1), np.uint64)

        factors = np.empty(2 * cell_count, get_factor_dtype(len(self.ranks)))
        thresholds = np.empty(cell_count)
        node_count = _build_nodes(
            (self.ranks, self.rank_table.values, self.rank_table.factor_offsets, self.is_categorical),
            sample,
            (histogram, bin_bitmap, word_bitmap, occupied_ranks, bin_weights),
            np.empty((cell_count, 2), np.uint64),
            np.arange(len(self.ranks), dtype=np.uint64),
            factors_per_split,
            np.uint64(seed),
            np.uint64(total_weight),
            factors,
            thresholds,
        )
        return TreeArrays(
            factors[:node_count].copy(), round_down_to_float32(thresholds[: node_count // 2]), np.array([node_count])
        )


@compile_inline
def draw_random_integer(rng_state: Any, upper_bound: Any) -> Any:
    """Return the successor of `rng_state`, and a random integer below `upper_bound`. All of these are uint64.

    The generator is Knuth's 64-bit linear congruential generator, and the integer comes from the state's high half.
    """
    rng_state = rng_state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return rng_state, (rng_state >> _HIGH_SHIFT) * upper_bound >> _HIGH_SHIFT


@compile_inline
def _pack_weights(draw_counts: Any, labels: Any, cells: Any, weights: Any) -> Any:
    """List the drawn cells in `cells` and their packed weights in `weights`. Return their number and total weight."""
    cell_count = total_weight = _ZERO
    for cell in range(len(draw_counts)):
        weight = _uint64(draw_counts[cell])
        weight |= weight * _uint64(labels[cell]) << _HIGH_SHIFT
        cells[cell_count], weights[cell_count] = cell, weight
        cell_count += _uint64(weight != _ZERO)
        total_weight += weight
    return cell_count, total_weight


@compile_inline
def _build_nodes(
    data: Any,
    sample: Any,
    scratch: Any,
    stack: Any,
    factor_order: Any,
    factors_per_split: int,
    rng_state: Any,
    node_weight: Any,
    factors: Any,
    thresholds: Any,
) -> int:
    """Write a tree to `factors` and `thresholds` in preorder, and return its number of nodes.

    `sample` holds the cells, their packed weights, and a partitioning buffer for each. The current node owns the range
    `start:stop` of those, and its packed weight is `node_weight`. For each right child that is still to be built,
    `stack` holds the end of its range and its packed weight.
    """
    ranks, values, factor_offsets, is_categorical = data
    occupied_ranks, bin_weights = scratch[3:]
    start, stop = _ZERO, np.uint64(len(sample[0]))
    factor_count = np.uint64(len(factor_order))
    node_count = split_count = depth = 0
    while True:
        landslide_weight, total_weight = node_weight >> _HIGH_SHIFT, node_weight & _LOW_MASK
        best_gain = -1.0
        best_factor = split_rank = next_rank = side_weight = _ZERO
        # A pure node tries no factor. The others draw factors by a partial Fisher–Yates shuffle of `factor_order`.
        for attempt in range(factor_count if _ZERO < landslide_weight < total_weight else _ZERO):
            if attempt >= factors_per_split and best_gain >= 0:
                break
            rng_state, offset = draw_random_integer(rng_state, factor_count - attempt)
            factor = factor_order[attempt + offset]
            factor_order[attempt + offset], factor_order[attempt] = factor_order[attempt], factor
            bin_count = np.uint64(factor_offsets[factor + _ONE] - factor_offsets[factor])
            occupied_count = _build_histogram(ranks, factor, bin_count, sample, start, stop, scratch)
            if occupied_count > _ONE:
                index, weight, gain = _find_best_split(bin_weights, occupied_count, node_weight, is_categorical[factor])
                if gain > best_gain:
                    best_gain, best_factor, side_weight = gain, factor, weight
                    split_rank, next_rank = occupied_ranks[index], occupied_ranks[index + _ONE]

        node_count += 1
        if best_gain < 0:
            is_positive = landslide_weight > total_weight - landslide_weight
            factors[node_count - 1] = POSITIVE_LEAF if is_positive else NEGATIVE_LEAF
            if not depth:
                return node_count
            depth -= 1
            start = stop
            stop, node_weight = stack[depth, 0], stack[depth, 1]
            continue

        value_offset = np.uint64(factor_offsets[best_factor])
        factors[node_count - 1] = best_factor
        thresholds[split_count] = values[value_offset + split_rank]
        if is_categorical[best_factor]:
            # The selected class goes right, so the left child has the rest of the weight.
            side_weight = node_weight - side_weight
        else:
            thresholds[split_count] = (thresholds[split_count] + values[value_offset + next_rank]) / 2
        stack[depth, 0], stack[depth, 1] = stop, node_weight - side_weight
        stop = _partition_cells(ranks, best_factor, split_rank, is_categorical[best_factor], sample, start, stop)
        node_weight = side_weight
        split_count += 1
        depth += 1


@compile_inline
def _build_histogram(ranks: Any, factor: Any, bin_count: Any, sample: Any, start: Any, stop: Any, scratch: Any) -> Any:
    """List the ranks of `factor` that occur in a node, in order, and return how many there are.

    The ranks go to `occupied_ranks` in `scratch`, and their packed weights to `bin_weights`. The histogram and the
    bitmaps must be zero on entry, and are zero again on return.
    """
    cells, weights = sample[:2]
    histogram, bin_bitmap, word_bitmap, occupied_ranks, bin_weights = scratch
    occupied_count = bits = _ZERO

    # With few bins and very few cells, one word marks the occupied bins.
    if bin_count <= 64 and stop - start < 8:
        for index in range(start, stop):
            rank = _uint64(ranks[factor, cells[index]])
            histogram[rank] += weights[index]
            bits |= _ONE << rank
        return _collect_bins(bits, _ZERO, occupied_count, scratch)

    # If the bins do not greatly outnumber the cells, it is fastest to scan them all.
    if bin_count <= 24 + 4 * (stop - start):
        for index in range(start, stop):
            histogram[ranks[factor, cells[index]]] += weights[index]
        for bin_index in range(bin_count):
            occupied_ranks[occupied_count], bin_weights[occupied_count] = bin_index, histogram[bin_index]
            occupied_count += np.uint64(histogram[bin_index] != _ZERO)
            histogram[bin_index] = _ZERO
        return occupied_count

    # Otherwise `bin_bitmap` marks the occupied bins, and `word_bitmap` marks the nonzero words of `bin_bitmap`.
    for index in range(start, stop):
        rank = _uint64(ranks[factor, cells[index]])
        histogram[rank] += weights[index]
        bin_bitmap[rank >> _WORD_SHIFT] |= _ONE << (rank & _BIT_MASK)
        word_bitmap[rank >> _WORD_SHIFT >> _WORD_SHIFT] |= _ONE << (rank >> _WORD_SHIFT & _BIT_MASK)
    for top_word in range((bin_count >> _WORD_SHIFT >> _WORD_SHIFT) + _ONE):
        bits = word_bitmap[top_word]
        word_bitmap[top_word] = _ZERO
        while bits:
            word = top_word << _WORD_SHIFT | count_trailing_zeros(bits)
            occupied_count = _collect_bins(bin_bitmap[word], word << _WORD_SHIFT, occupied_count, scratch)
            bin_bitmap[word] = _ZERO
            bits &= bits - _ONE
    return occupied_count


@compile_inline
def _collect_bins(bits: Any, first_rank: Any, occupied_count: Any, scratch: Any) -> Any:
    """Move the bins that `bits` marks, among the 64 from `first_rank`, to the occupied list, and return its length."""
    histogram, _, _, occupied_ranks, bin_weights = scratch
    while bits:
        rank = first_rank | count_trailing_zeros(bits)
        occupied_ranks[occupied_count], bin_weights[occupied_count] = rank, histogram[rank]
        histogram[rank] = _ZERO
        occupied_count += _ONE
        bits &= bits - _ONE
    return occupied_count


@compile_inline
def _find_best_split(bin_weights: Any, occupied_count: Any, node_weight: Any, is_categorical: bool) -> Any:
    """Return the best split's index in `bin_weights`, the packed weight of one side of it, and its gain.

    That side is the bins up to the index or, if `is_categorical`, only the bin at the index. Within one node, the
    decrease in Gini impurity is proportional to the gain (l × W − L × w)² / (w × (W − w)). Here W and L are the total
    and landslide weights of the node, and w and l are those of the side.
    """
    node_total, node_landslides = np.int64(node_weight & _LOW_MASK), np.int64(node_weight >> _HIGH_SHIFT)
    best_gain = -1.0
    best_index = best_side_weight = side_weight = _ZERO
    for index in range(occupied_count if is_categorical else occupied_count - _ONE):
        side_weight = bin_weights[index] if is_categorical else side_weight + bin_weights[index]
        side_total = np.int64(side_weight & _LOW_MASK)
        excess = np.float64(np.int64(side_weight >> _HIGH_SHIFT) * node_total - node_landslides * side_total)
        gain = excess * excess / np.float64(side_total * (node_total - side_total))
        if gain > best_gain:
            best_gain, best_index, best_side_weight = gain, index, side_weight
    return best_index, best_side_weight, best_gain


@compile_inline
def _partition_cells(
    ranks: Any, factor: Any, split_rank: Any, is_categorical: bool, sample: Any, start: Any, stop: Any
) -> Any:
    """Reorder a node's cells so that the left child's come first, and return where the right child's start."""
    cells, weights, right_cells, right_weights = sample
    left_stop, right_count = start, _ZERO
    for index in range(start, stop):
        cell, weight = cells[index], weights[index]
        right = np.uint64(ranks[factor, cell] == split_rank if is_categorical else ranks[factor, cell] > split_rank)
        # Writing to both sides and advancing only one of them avoids a branch.
        cells[left_stop] = right_cells[right_count] = cell
        weights[left_stop] = right_weights[right_count] = weight
        left_stop += _ONE - right
        right_count += right
    for index in range(right_count):
        cells[left_stop + index], weights[left_stop + index] = right_cells[index], right_weights[index]
    return left_stop
