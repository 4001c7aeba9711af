"""Training of one member of `auto`: a blend of boosted trees and a smooth additive model, whose errors differ.

Wide neighbourhoods and categorical factors encode where an inventory's landslides are clustered, which is partly where
one storm or earthquake struck. Up to half of each member's output therefore comes from a second blend that uses only
the local features, which generalise to the next event.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from headscarp.arrays import Bytes, Floats, Integers, Mask
from headscarp.encoding.multiscale.features import LOCAL_FEATURE_SIZE
from headscarp.inventory.keyed_random import draw_keyed_uniforms
from headscarp.models.auto.boosting import fit_leaf_values
from headscarp.models.auto.cpu_prediction import TREE_DEPTH
from headscarp.models.training import Training

_MAX_LANDSLIDE_CELLS = 5000
_MAX_BACKGROUND_CELLS = 6000
# The weight with which a categorical feature is drawn grows with the root of its number of classes, up to this many.
_MAX_WEIGHTED_CLASSES = 8
_MAX_LEARNING_RATE = 0.7
# The trees learn more slowly if the standard deviation of the curves' log-odds is under this. A weak signal would
# otherwise be dominated by fitted noise. The minimum rate lets them still learn an interaction that no curve shows.
_STRONG_SIGNAL_DEVIATION = 1.5
_MIN_LEARNING_RATE_FRACTION = 1 / 3
_LEAF_PENALTY = 10.0
_CURVE_PENALTY = 0.03
_NEWTON_STEP_COUNT = 5
# The pairs below hold at these two numbers of landslides, and are interpolated on a logarithmic scale.
_LANDSLIDE_COUNT_RANGE = (200, 3000)
_TOTAL_LEARNING_RATES = (27.0, 100.0)
_CURVE_WEIGHTS = (0.5, 0.1)
_FEATURE_WEIGHT_EXPONENTS = (2.0, 0.0)
_LOCAL_BLEND_WEIGHTS = (1 / 3, 1 / 2)


@dataclass(frozen=True)
class _MemberSample:
    """The cells that one member trains on."""

    inputs: Bytes
    sizes: Integers
    labels: Mask
    weights: Floats
    """Weights that sum to the number of non-landslide cells, with half of the total for each label."""
    landslide_count: float

    @cached_property
    def histograms(self) -> Floats:
        """The fraction of the total weight at each label, feature and byte, with shape (2, features, 256)."""
        offsets = 256 * self.labels
        counts = np.array([np.bincount(offsets + row, self.weights, 512) for row in self.inputs])
        return counts.reshape(-1, 2, 256).swapaxes(0, 1) / counts[0].sum()

    def interpolate_setting(self, endpoints: tuple[float, float]) -> float:
        """Return the value for this many landslides of a setting that has `endpoints` at `_LANDSLIDE_COUNT_RANGE`."""
        return float(np.interp(np.log(self.landslide_count), np.log(_LANDSLIDE_COUNT_RANGE), endpoints))


def fit_ensemble_member(
    training: Training, is_included: Mask, tree_count: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Train a member on a sample, drawn by `rng`, of the cells of `training` that `is_included` marks.

    Returns the `tests`, `leaves` and `curves` that `predict_log_odds` takes. There are `tree_count` trees, or twice as
    many if there are local features.
    """
    sample = _draw_sample(training, is_included, rng)
    tests, leaves, curves = _fit_blend(sample, tree_count, rng)
    local_features = np.flatnonzero(sample.sizes == LOCAL_FEATURE_SIZE)
    if local_features.size:
        local_sample = replace(sample, inputs=sample.inputs[local_features], sizes=sample.sizes[local_features])
        local_tests, local_leaves, local_curves = _fit_blend(local_sample, tree_count, rng)
        local_tests[..., 0] = local_features[local_tests[..., 0]]
        tests = np.concatenate([tests, local_tests])
        local_weight = sample.interpolate_setting(_LOCAL_BLEND_WEIGHTS)
        leaves = np.concatenate([leaves * (1 - local_weight), local_leaves * local_weight])
        curves *= 1 - local_weight
        curves[local_features] += local_curves * local_weight
    return {"tests": tests, "leaves": leaves, "curves": curves}


def _draw_sample(training: Training, is_included: Mask, rng: np.random.Generator) -> _MemberSample:
    """Subsample the included cells. Large landslides lose cells first, and their remaining cells gain that weight."""
    landslide_cells = np.flatnonzero(is_included & training.labels)
    draws = draw_keyed_uniforms(training.cell_keys, rng)
    background_cells = np.flatnonzero(is_included & ~training.labels)
    background_cells = background_cells[np.argsort(draws[background_cells])[:_MAX_BACKGROUND_CELLS]]
    landslide_weights = training.sample_weights[landslide_cells]
    landslide_count = float(landslide_weights.sum())
    if len(landslide_cells) > _MAX_LANDSLIDE_CELLS:
        probabilities = np.minimum(landslide_weights * _MAX_LANDSLIDE_CELLS / landslide_count, 1)
        is_drawn = draws[landslide_cells] < probabilities
        landslide_cells = landslide_cells[is_drawn]
        landslide_weights = (landslide_weights / probabilities)[is_drawn]

    cells = np.concatenate([landslide_cells, background_cells])
    landslide_weights = landslide_weights * len(background_cells) / landslide_weights.sum()
    weights = np.concatenate([landslide_weights, np.ones(len(background_cells))]).astype(np.float32) / 2
    inputs = training.inputs.take(cells, axis=1)
    return _MemberSample(inputs, training.encoding.sizes, training.labels[cells], weights, landslide_count)


def _fit_blend(sample: _MemberSample, tree_count: int, rng: np.random.Generator) -> tuple[Integers, Floats, Floats]:
    """Return the tests, leaves and curves. More landslides give the trees a higher learning rate and more weight."""
    curve_weight = sample.interpolate_setting(_CURVE_WEIGHTS)
    curves, log_odds = _fit_curves(sample)
    tests = _draw_tests(sample, _weigh_features(sample, curves), tree_count, rng)
    signal_strength = float(np.sqrt(np.cov(log_odds, aweights=sample.weights, ddof=0))) / _STRONG_SIGNAL_DEVIATION
    rate_fraction = min(max(signal_strength, _MIN_LEARNING_RATE_FRACTION), 1)
    total_learning_rate = rate_fraction * sample.interpolate_setting(_TOTAL_LEARNING_RATES)
    learning_rate = min(total_learning_rate / tree_count, _MAX_LEARNING_RATE)
    leaves = fit_leaf_values(sample.inputs, sample.labels, sample.weights, tests, learning_rate, _LEAF_PENALTY)
    return tests, leaves * (1 - curve_weight), curves * curve_weight


def _weigh_features(sample: _MemberSample, curves: Floats) -> Floats:
    """Return the weight with which each feature is drawn for a test. It varies smoothly with the sample.

    It adds how well the feature separates the labels alone, and how much its entry of `curves` varies.
    """
    fractions = sample.histograms.sum(axis=0)
    differences = sample.histograms[1] - sample.histograms[0]
    separations = np.where(
        sample.sizes > 0, np.abs(differences).sum(axis=1) / 2, np.abs(differences.cumsum(axis=1)).max(axis=1)
    )
    centered_curves = curves - (fractions * curves).sum(axis=1, keepdims=True)
    deviations = np.sqrt((fractions * centered_curves**2).sum(axis=1))
    weights = 0.2 + sum(values / (values.mean() or 1) for values in (separations, deviations))
    exponent = sample.interpolate_setting(_FEATURE_WEIGHT_EXPONENTS)
    return weights**exponent * np.sqrt(sample.sizes.clip(1, _MAX_WEIGHTED_CLASSES))


def _draw_tests(sample: _MemberSample, feature_weights: Floats, tree_count: int, rng: np.random.Generator) -> Integers:
    """Draw tests of features in proportion to `feature_weights`, at random quantiles of the non-landslide cells."""
    shape = tree_count, TREE_DEPTH
    # In this race of exponential times, a small change in one weight changes few winners.
    features = (rng.exponential(size=(*shape, len(feature_weights))) / feature_weights).argmin(axis=-1)
    cumulative_fractions = 2 * sample.histograms[0].cumsum(axis=1)[:, :-1]
    values = (cumulative_fractions[features] < rng.random((*shape, 1))).sum(axis=-1)
    is_categorical = sample.sizes[features] > 0
    lows = np.where(is_categorical, values, 0)
    spans = np.where(is_categorical, 0, values)
    return np.stack([features, lows, spans], axis=-1).astype(np.int32)


def _fit_curves(sample: _MemberSample) -> tuple[Floats, Floats]:
    """Fit a ridge logistic regression on each feature's basis.

    Return its terms, with shape (features, 256), and its log-odds for each cell of `sample`.
    """
    bases = list(map(_build_basis, sample.histograms.sum(axis=0), sample.sizes))
    columns = [basis.take(row, axis=1) for basis, row in zip(bases, sample.inputs, strict=True)]
    matrix = np.concatenate([*columns, np.ones((1, len(sample.labels)), np.float32)])
    penalties = np.append(np.full(len(matrix) - 1, _CURVE_PENALTY / np.sqrt(sample.landslide_count)), 1e-9)
    weights = sample.weights / sample.weights.sum()
    coefficients = np.zeros(len(matrix), np.float32)
    for _ in range(_NEWTON_STEP_COUNT):
        probabilities = (1 + np.tanh(coefficients @ matrix / 2)) / 2
        weighted_matrix = matrix * np.sqrt(weights * probabilities * (1 - probabilities))
        gradient = matrix @ (weights * (probabilities - sample.labels)) + penalties * coefficients
        coefficients -= np.linalg.solve(weighted_matrix @ weighted_matrix.T + np.diag(penalties), gradient)

    *coefficients_by_feature, intercept = np.split(coefficients, np.cumsum([len(basis) for basis in bases]))
    curves = np.stack([values @ basis for values, basis in zip(coefficients_by_feature, bases, strict=True)])
    return curves + intercept / len(bases), coefficients @ matrix


def _build_basis(fractions: Floats, class_count: int) -> Floats:
    """Return a feature's basis functions, with shape (functions, 256), given the `fractions` of its 256 values.

    A categorical feature has an indicator for each class that occurs. A numeric feature has a linear and a quadratic
    term in its centred, weighted rank.
    """
    if class_count > 0:
        return (np.flatnonzero(fractions)[:, None] == np.arange(256)).astype(np.float32)
    ranks = np.cumsum(fractions) - fractions / 2 - 0.5
    return np.stack([ranks, 2 * ranks**2], dtype=np.float32)
