"""Permutation importance (Breiman 2001): the decrease in AUC when one term is permuted among the samples."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from headscarp.analysis.explanation.contributions import TermIndex, get_term_group
from headscarp.arrays import Floats, Inputs, Integers, Mask
from headscarp.models.base import Model
from headscarp.progress import SILENT, Progress
from headscarp.runs.cross_validation import predict_in_threads
from headscarp.tables import Table
from headscarp.validation.metrics import FoldPredictions
from headscarp.validation.samples import Samples

_PERMUTATION_COUNT = 5
# A forest takes as long to predict a hundred cells as thousands, so several terms are predicted in one batch.
_BATCH_BYTES = 2**24


def compute_auc_losses(
    model: Model[Any],
    inputs: Inputs,
    samples: Samples,
    terms: TermIndex,
    rng: np.random.Generator,
    progress: Progress = SILENT,
) -> Floats:
    """Compute how much the AUC of `model` on `samples` falls when each of `terms` is permuted with `rng`.

    `inputs` has the shape (rows, samples). The result has the shape (terms, permutations).
    """
    term_count = len(terms.names)
    batch_count = min(term_count, 1 + term_count * _PERMUTATION_COUNT * inputs.nbytes // _BATCH_BYTES)
    losses = []
    for batch in progress.track_items(np.array_split(np.arange(term_count), batch_count), batch_count):
        permuted_terms = [_PermutedInputs(inputs, terms.row_term_indices == term, rng) for term in batch]
        input_groups = [inputs, *(permuted.new_inputs for permuted in permuted_terms)]
        original_index, *new_indices = _predict_groups(model, input_groups)
        original_auc = FoldPredictions(samples, original_index).auc
        for permuted, new_index in zip(permuted_terms, new_indices, strict=True):
            permuted_indices = np.append(original_index, new_index)[permuted.prediction_positions]
            losses.append([original_auc - FoldPredictions(samples, index).auc for index in permuted_indices])
    return np.array(losses)


def build_importance_table(
    losses: Floats, fold_weights: list[float], terms: TermIndex, user_groups: Mapping[str, str]
) -> Table:
    """Tabulate each of `terms` with its group and its mean AUC loss, from the most important to the least.

    `losses` has the shape (folds, terms, permutations), and the mean over the folds is weighted by `fold_weights`.
    `user_groups` overrides the group that a term's name implies.
    """
    fold_losses = losses.mean(axis=2)
    mean_losses = np.average(fold_losses, axis=0, weights=fold_weights)
    rows = []
    for term in np.argsort(-mean_losses, kind="stable"):
        name = terms.names[term]
        group = get_term_group(name, user_groups)
        rows.append([name, group, mean_losses[term], fold_losses[:, term].min(), fold_losses[:, term].max()])
    columns = ["factor", "group", "auc_lost", "least_in_a_fold", "most_in_a_fold"]
    return Table.from_rows("importance", "Permutation importance on held-out samples", columns, rows)


class _PermutedInputs:
    """The distinct model inputs that the permutations of one term produce.

    With few intervals, a permutation often gives a sample its original value, or the value that an earlier permutation
    gave it. Those inputs are not predicted again.
    """

    def __init__(self, inputs: Inputs, is_term_row: Mask, rng: np.random.Generator) -> None:
        sample_indices = np.arange(inputs.shape[1])
        permutations = [rng.permutation(len(sample_indices)) for _ in range(_PERMUTATION_COUNT)]
        # Row 0 is the identity, which stands for the original inputs.
        source_indices = np.stack([sample_indices, *permutations])
        # For a term of several rows, two inputs count as equal only if they come from the same sample.
        keys = inputs[is_term_row][0, source_indices] if is_term_row.sum() == 1 else source_indices
        first_equal_rows = (keys[:, None] == keys).argmax(axis=0)
        is_new = first_equal_rows == np.arange(len(source_indices))[:, None]
        new_permutations, new_samples = np.nonzero(is_new[1:])
        self.new_inputs = inputs.take(new_samples, axis=1)
        self.new_inputs[is_term_row] = inputs[is_term_row][:, source_indices[1 + new_permutations, new_samples]]
        positions = is_new.cumsum().reshape(is_new.shape) - 1
        self.prediction_positions: Integers = positions[first_equal_rows[1:], sample_indices]
        """For each permutation and sample, its column in the original inputs followed by `new_inputs`."""


def _predict_groups(model: Model[Any], input_groups: list[Inputs]) -> list[Floats]:
    group_ends = np.cumsum([inputs.shape[1] for inputs in input_groups[:-1]])
    return np.split(predict_in_threads(model, np.hstack(input_groups)), group_ends)
