"""Sampling for the networks: the training cells, the early-stopping cells, and mini-batches for several folds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from headscarp.arrays import Floats, Integers, Mask
from headscarp.models.neural.layers import to_float32_tensor

_MIN_STOPPING_CELLS_PER_LABEL = 3
# Mini-batches are drawn and gathered in chunks of about this many cells.
_CELLS_PER_CHUNK = 2**12


class WeightedSamples(NamedTuple):
    """Labelled and weighted cells, as float32 tensors on one device."""

    inputs: Tensor
    """The columns, scaled to 0..1, with shape (columns, cells)."""
    labels: Tensor
    """1 for a landslide cell, and 0 for any other."""
    weights: Tensor
    """Weights with a mean of 1, of whose total each label has half."""

    @classmethod
    def from_balanced_weights(cls, inputs: Floats, labels: Mask, weights: Floats, device: str) -> "WeightedSamples":
        """Copy `inputs`, `labels` and `weights` to `device`, with the weights rescaled to balance the two labels."""
        label_totals = np.bincount(labels, weights)[labels.astype(np.intp)]
        balanced_weights = weights * len(labels) / (2 * label_totals)
        return cls(*(to_float32_tensor(array, device) for array in (inputs, labels, balanced_weights)))


def draw_balanced_sample(
    labels: Mask, weights: Floats, max_count: int, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """Return the indices of up to `max_count // 2` cells of each of `labels`, shuffled by `rng`, and their weights.

    A label with more cells than that is sampled in proportion to `weights`, so the sample represents all of its cells.
    The returned weights are comparable only within a label.
    """
    max_per_label = max_count // 2
    cells_by_label, weights_by_label = [], []
    for label in (True, False):
        cells = rng.permutation(np.flatnonzero(labels == label))
        cell_weights = weights[cells]
        if len(cells) > max_per_label:
            # This is systematic sampling. A cell's new weight is the number of times that it is selected.
            cumulative_weights = cell_weights.cumsum(dtype=float)
            positions = (np.arange(max_per_label) + 0.5) * cumulative_weights[-1] / max_per_label
            selected, counts = np.unique(np.searchsorted(cumulative_weights, positions), return_counts=True)
            cells = cells[selected]
            cell_weights = counts.astype(float)
        cells_by_label.append(cells)
        weights_by_label.append(cell_weights)
    order = rng.permutation(sum(map(len, cells_by_label)))
    return np.concatenate(cells_by_label)[order], np.concatenate(weights_by_label)[order]


def select_early_stopping_mask(labels: Mask, fraction: float) -> Mask:
    """Mark the first `fraction` of the cells of each of `labels`, or none if a label would have fewer than three."""
    cells_by_label = [np.flatnonzero(labels == label) for label in (True, False)]
    selected_by_label = [cells[: round(fraction * len(cells))] for cells in cells_by_label]
    is_stopping = np.zeros(len(labels), bool)
    if min(map(len, selected_by_label)) >= _MIN_STOPPING_CELLS_PER_LABEL:
        is_stopping[np.concatenate(selected_by_label)] = True
    return is_stopping


def generate_minibatches(
    folds: Sequence[WeightedSamples], batch_size: int, rng: np.random.Generator
) -> Iterator[Tensor]:
    """Yield batches of `batch_size` cells from each of `folds` indefinitely, with shape (folds, columns, cells).

    The first half of a batch are non-landslide cells, and the second half are landslide cells. Sampling is stratified:
    one cell comes from each of `batch_size` equal intervals of the cumulative weight. All folds use the same numbers
    from `rng`, so each learns what it would have learned alone.
    """
    sorted_inputs = [fold.inputs.T[fold.labels.argsort(stable=True)] for fold in folds]
    cumulative_weights = list(map(_compute_cumulative_weights, folds))
    while True:
        jitter = rng.random((_CELLS_PER_CHUNK // batch_size, batch_size), np.float32)
        positions = (np.arange(batch_size) + jitter) / (batch_size // 2)
        chunks = []
        for inputs, weights in zip(sorted_inputs, cumulative_weights, strict=True):
            indices = np.searchsorted(weights, positions, side="right")
            chunks.append(inputs[torch.from_numpy(indices).to(inputs.device)])
        yield from torch.stack(chunks, 1).mT.contiguous()


def _compute_cumulative_weights(samples: WeightedSamples) -> np.ndarray:
    """Return cumulative weights that run from 0 to 1 over the non-landslide cells, then from 1 to 2 over the rest."""
    sums_by_label = [samples.weights[samples.labels == label].cpu().numpy().cumsum(dtype=float) for label in (0, 1)]
    return np.concatenate([label + sums / sums[-1] for label, sums in enumerate(sums_by_label)])
