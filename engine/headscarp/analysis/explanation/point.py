"""Explain the prediction at one cell, by the model's own attribution method or else by Shapley values."""

from collections.abc import Callable, Mapping
from math import comb
from typing import Any, Literal, NamedTuple

import numpy as np

from headscarp.analysis.explanation.contributions import Contribution, PointExplanation, TermIndex, get_term_group
from headscarp.arrays import Floats, Inputs, Integers, Mask
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.models.base import Model
from headscarp.runs.artifact import ModelArtifact

_MAX_EXACT_TERM_COUNT = 12
_PERMUTATION_COUNT = 128
_PREDICTION_CHUNK_SIZE = 2**16

_CoalitionEvaluator = Callable[[Mask], Floats]
"""Maps coalitions of terms, as a mask of the shape (coalitions, terms), to the mean index of each."""


class CellAttribution(NamedTuple):
    """The decomposition of a model's output at one cell. Each array has one value per term."""

    method: Literal["exact_terms", "integrated_gradients", "shapley"]
    output: Literal["index", "log_odds", "unclipped_index"]
    baseline: float
    """The mean output of the reference cells."""
    contributions: Floats
    """The differences from the reference cells, which sum to the cell's output minus `baseline`."""
    intercept: float | None = None
    model_terms: Floats | None = None
    """The model's own terms, which sum to the cell's output minus `intercept`. None for Shapley values."""


def attribute_cell(model: Model[Any], inputs: Inputs, reference_inputs: Inputs, terms: TermIndex) -> CellAttribution:
    """Decompose the output of `model` at the one cell of `inputs`, relative to the cells of `reference_inputs`.

    A model's own terms start from an arbitrary origin. Frequency ratios, for example, are positive on the safest
    ground. Each term's mean over the reference cells is therefore subtracted, so that its sign says how it differs.
    """
    attribution = model.attribute(np.hstack([inputs, reference_inputs]))
    if attribution is None:
        values, baseline = compute_shapley_values(model.predict, inputs[:, 0], reference_inputs, terms.row_term_indices)
        return CellAttribution("shapley", "index", baseline, values)
    model_terms = terms.sum_by_term(attribution.terms)
    means = model_terms[:, 1:].mean(axis=1)
    return CellAttribution(
        attribution.method,
        attribution.output,
        baseline=attribution.baseline + float(means.sum()),
        contributions=model_terms[:, 0] - means,
        intercept=attribution.baseline,
        model_terms=model_terms[:, 0],
    )


def explain_point(artifact: ModelArtifact, row: int, column: int, user_groups: Mapping[str, str]) -> PointExplanation:
    """Decompose the prediction of `artifact` at the mapped cell in `row` and `column` into contributions by term.

    `user_groups` overrides the group that a term's name implies.
    """
    window = Window(row, column, 1, 1)
    terms = TermIndex(artifact.source.term_names)
    inputs = artifact.source.read(window)
    attribution = attribute_cell(artifact.model, inputs, artifact.reference_inputs, terms)

    factor_values = {}
    interval_labels = {}
    for bins in artifact.factor_intervals:
        values = bins.factor.raster.read(window).ravel()
        factor_values[bins.factor.name] = float(values[0])
        interval_labels[bins.factor.name] = bins.labels[bins.encode_values(values)[0]]
    contributions = []
    for term in np.argsort(-np.abs(attribution.contributions), kind="stable"):
        name = terms.names[term]
        contributions.append(
            Contribution(
                factor=name,
                group=get_term_group(name, user_groups),
                value=factor_values.get(name),
                interval=interval_labels.get(name),
                contribution=attribution.contributions[term],
                term=None if attribution.model_terms is None else attribution.model_terms[term],
            )
        )
    return PointExplanation(
        susceptibility=float(artifact.model.predict(inputs)[0]),
        method=attribution.method,
        output=attribution.output,
        baseline=attribution.baseline,
        intercept=attribution.intercept,
        contributions=contributions,
    )


def compute_shapley_values(
    predict: Callable[[Inputs], Floats], cell_inputs: Inputs, reference_inputs: Inputs, row_term_indices: Integers
) -> tuple[Floats, float]:
    """Compute the Shapley (1953) value of each term for one cell, and the baseline: the reference cells' mean index.

    `cell_inputs` has the shape (rows,), `reference_inputs` has the shape (rows, reference cells), and
    `row_term_indices` gives the term of each row. A coalition's value is the mean of `predict` over the reference
    cells, with the rows of the coalition's terms replaced by the cell's.

    The values are exact for up to 12 terms. For more, they are estimated from 128 random orders of the terms and the
    reverses of those orders. In both cases they sum to the cell's index minus the baseline.
    """

    def evaluate_chunk(coalitions: Mask) -> Floats:
        is_replaced = coalitions.T[row_term_indices, :, None]
        mixed_inputs = np.where(is_replaced, cell_inputs[:, None, None], reference_inputs[:, None, :])
        predictions = predict(mixed_inputs.reshape(len(cell_inputs), -1))
        return predictions.reshape(len(coalitions), -1).mean(axis=1, dtype=np.float64)

    def evaluate_coalitions(coalitions: Mask) -> Floats:
        chunks = np.array_split(coalitions, 1 + len(coalitions) * reference_inputs.shape[1] // _PREDICTION_CHUNK_SIZE)
        return np.concatenate(list(map_in_threads(evaluate_chunk, chunks)))

    term_count = int(row_term_indices.max()) + 1
    if term_count <= _MAX_EXACT_TERM_COUNT:
        return _compute_exact_values(evaluate_coalitions, term_count)
    return _estimate_values(evaluate_coalitions, term_count)


def _compute_exact_values(evaluate_coalitions: _CoalitionEvaluator, term_count: int) -> tuple[Floats, float]:
    """Evaluate every coalition, and weight each term's marginal contributions by Shapley's formula."""
    bitmasks = np.arange(2**term_count)
    coalitions = (bitmasks[:, None] >> np.arange(term_count) & 1).astype(bool)
    coalition_values = evaluate_coalitions(coalitions)
    weights_by_size = np.array([0] + [1 / term_count / comb(term_count - 1, size) for size in range(term_count)])
    bitmasks_without_term = bitmasks[:, None] & ~(1 << np.arange(term_count))
    marginal_contributions = coalition_values[:, None] - coalition_values[bitmasks_without_term]
    return weights_by_size[coalitions.sum(axis=1)] @ marginal_contributions, float(coalition_values[0])


def _estimate_values(evaluate_coalitions: _CoalitionEvaluator, term_count: int) -> tuple[Floats, float]:
    """Average each term's marginal contribution over random orders of the terms and their reverses."""
    rng = np.random.default_rng(0)
    term_positions = np.array([rng.permutation(term_count) for _ in range(_PERMUTATION_COUNT)])
    term_positions = np.concatenate([term_positions, term_count - 1 - term_positions])
    prefixes = term_positions[:, None, :] < np.arange(term_count + 1)[:, None]
    prefix_values = evaluate_coalitions(prefixes.reshape(-1, term_count)).reshape(len(term_positions), -1)
    marginal_contributions = np.take_along_axis(np.diff(prefix_values), term_positions, axis=1)
    return marginal_contributions.mean(axis=0), float(prefix_values[0, 0])
