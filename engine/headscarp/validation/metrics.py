"""Validation metrics, computed from the index that each fold's model predicts for its held-out cells.

Folds are never pooled for ranking, because the indices of different models are not on one scale. A score or a curve
is the mean over the folds, weighted by their held-out landslides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headscarp.arrays import Floats, Integers, Mask
from headscarp.encoding.breaks import compute_quantile_breaks
from headscarp.errors import create_no_index_error
from headscarp.results import Confusion, RateCurves, RocCurve, Score
from headscarp.tables import Table
from headscarp.validation.samples import Samples

CONFIDENCE_QUANTILES = 0.025, 0.975
RESAMPLE_COUNT = 1000
_MIN_SPATIAL_BLOCK_COUNT = 5
_ROC_STEPS = np.linspace(0, 1, 201)
# The steps are denser near 0, because the most susceptible classes cover the smallest areas.
_AREA_STEPS = _ROC_STEPS**2


@dataclass(frozen=True)
class FoldPredictions:
    """The susceptibility index that one model predicts for each of a set of samples."""

    samples: Samples
    index: Floats

    @cached_property
    def roc(self) -> tuple[Floats, Floats, Floats]:
        """The weighted false positive rates, the true positive rates, and the descending thresholds that give them."""
        if not np.isfinite(self.index).all():
            raise create_no_index_error()
        distinct_values, ranks = np.unique(self.index, return_inverse=True)
        # Each distinct value has one bin per label. Two extra empty bins become the curve's origin.
        weights = np.bincount(2 * ranks + self.samples.labels, self.samples.weights, 2 * len(distinct_values) + 2)
        cumulative = weights.reshape(-1, 2)[::-1].cumsum(axis=0)
        thresholds = np.append(distinct_values, np.inf)[::-1]
        return cumulative[:, 0] / cumulative[-1, 0], cumulative[:, 1] / cumulative[-1, 1], thresholds

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        false_positive_rates, true_positive_rates, _ = self.roc
        return float(np.trapezoid(true_positive_rates, false_positive_rates))

    def select_samples(self, mask: Mask) -> "FoldPredictions":
        """Return the predictions of the samples where `mask` is True."""
        selected = Samples(self.samples.cell_ids[mask], self.samples.labels[mask], self.samples.weights[mask])
        return FoldPredictions(selected, self.index[mask])

    def with_background(self, background_index: Floats, background_areas: Floats) -> "FoldPredictions":
        """Replace the non-landslides by a uniform sample of all cells, so that the ROC curve becomes a rate curve.

        `background_index` and `background_areas` hold the predicted index and the area of each sampled cell.
        """
        landslides = self.select_samples(self.samples.labels)
        samples = Samples.from_cell_ids(
            landslides.samples.cell_ids, np.arange(len(background_index)), landslides.samples.weights, background_areas
        )
        return FoldPredictions(samples, np.concatenate([landslides.index, background_index]))


def compute_mean_auc(folds: Sequence[FoldPredictions]) -> float:
    """Compute the mean AUC of `folds`, weighted by their landslides."""
    return float(np.average([fold.auc for fold in folds], weights=_get_fold_weights(folds)))


def compute_score(folds: Sequence[FoldPredictions], spatial_block_ids: Sequence[Integers], seed: int) -> Score:
    """Compute the mean AUC of `folds` and its 95% interval. `bootstrap_aucs` describes the other parameters."""
    auc = compute_mean_auc(folds)
    return Score(auc=auc, auc_interval=compute_confidence_interval(bootstrap_aucs(folds, spatial_block_ids, seed)))


def compute_mean_roc(folds: Sequence[FoldPredictions]) -> RocCurve:
    """Compute the mean ROC curve of `folds`, at 201 evenly spaced false positive rates after the origin."""
    return RocCurve(
        false_positive_rate=[0.0, *_ROC_STEPS.round(5).tolist()],
        true_positive_rate=[0.0, *_interpolate_mean_curve(folds, _ROC_STEPS)],
    )


def compute_rate_curves(training: FoldPredictions, held_out: Sequence[FoldPredictions]) -> RateCurves:
    """Compute the success-rate curve from `training` and the prediction-rate curve from `held_out`.

    All of the predictions must come from `FoldPredictions.with_background`.
    """
    return RateCurves(
        area_share=_AREA_STEPS.round(6).tolist(),
        success_rate=_interpolate_mean_curve([training], _AREA_STEPS),
        prediction_rate=_interpolate_mean_curve(held_out, _AREA_STEPS),
    )


def compute_top_fifth_miss_rate(folds: Sequence[FoldPredictions]) -> float:
    """Compute the fraction of landslides outside the most susceptible 20% of the area.

    `folds` must come from `FoldPredictions.with_background`.
    """
    return 1 - _interpolate_mean_curve(folds, np.array([0.2]))[0]


def _interpolate_mean_curve(folds: Sequence[FoldPredictions], false_positive_rates: Floats) -> list[float]:
    curves = [np.interp(false_positive_rates, *fold.roc[:2]) for fold in folds]
    return np.average(curves, axis=0, weights=_get_fold_weights(folds)).round(5).tolist()


def _get_fold_weights(folds: Sequence[FoldPredictions]) -> list[float]:
    return [fold.samples.landslide_weight for fold in folds]


def find_youden_threshold(training: FoldPredictions) -> float:
    """Find the index threshold that maximizes the true minus the false positive rate of `training` (Youden 1950).

    The threshold lies midway between the sample values on its two sides.
    """
    false_positive_rates, true_positive_rates, thresholds = training.roc
    min_positive = thresholds[1 + np.argmax((true_positive_rates - false_positive_rates)[1:])]
    lower_values = training.index[training.index < min_positive]
    return float(min_positive + lower_values.max()) / 2 if lower_values.size else float(min_positive)


def compute_confusion(folds: Sequence[FoldPredictions], thresholds: Sequence[float]) -> Confusion:
    """Sum the weighted confusion matrices of `folds`, each at its own entry of `thresholds`."""
    counts = sum(
        np.bincount(2 * fold.samples.labels + (fold.index > threshold), fold.samples.weights, 4)
        for fold, threshold in zip(folds, thresholds, strict=True)
    )
    tn, fp, fn, tp = np.round(counts, 6).tolist()
    return Confusion(
        true_positives=tp,
        false_positives=fp,
        true_negatives=tn,
        false_negatives=fn,
        ppr=tp / (tp + fp) if tp + fp else None,
        npr=tn / (tn + fn) if tn + fn else None,
        accuracy=(tp + tn) / (tp + tn + fp + fn),
        kappa=compute_kappa(np.array([[tn, fp], [fn, tp]])),
    )


def compute_kappa(counts: Floats) -> float | None:
    """Compute Cohen's (1960) kappa of the square contingency table `counts`.

    The agreement expected by chance is Σ rowᵢ columnᵢ / total². Returns None if that is 1.
    """
    fractions = counts / counts.sum()
    return correct_for_chance(float(np.trace(fractions)), float(fractions.sum(axis=0) @ fractions.sum(axis=1)))


def correct_for_chance(agreement: float, chance_agreement: float) -> float | None:
    """Return (p₀ − pₑ) / (1 − pₑ) for the observed `agreement` p₀ and `chance_agreement` pₑ, or None if pₑ is 1."""
    return (agreement - chance_agreement) / (1 - chance_agreement) if chance_agreement < 1 - 1e-12 else None


def compute_reliability(folds: Sequence[FoldPredictions]) -> tuple[float, Table]:
    """Compute the Brier score of `folds`, and a table of the landslide fraction in each decile of the index.

    The index must lie between 0 and 1. Each label gets half of the total weight.
    """
    index = np.concatenate([fold.index for fold in folds])
    labels = np.concatenate([fold.samples.labels for fold in folds])
    weights = np.concatenate([fold.samples.balance_weights().weights for fold in folds])
    deciles = np.searchsorted(compute_quantile_breaks(index, np.arange(1, 10) / 10, weights), index)
    decile_weights = np.bincount(deciles, weights)
    table = Table.from_columns(
        "reliability",
        "Reliability by tenths of the samples, half of which are landslides",
        share_of_samples=decile_weights / decile_weights.sum(),
        mean_index=np.bincount(deciles, weights * index) / decile_weights,
        landslide_share=np.bincount(deciles, weights * labels) / decile_weights,
    )
    return float(np.average((index - labels) ** 2, weights=weights)), table


def compute_confidence_interval(resampled: Floats) -> tuple[float, float] | None:
    """Return the central 95% interval of the values in `resampled` that are not NaN, or None if all are NaN."""
    values = resampled[~np.isnan(resampled)]
    if not values.size:
        return None
    low, high = np.quantile(values, CONFIDENCE_QUANTILES).tolist()
    return low, high


def bootstrap_aucs(folds: Sequence[FoldPredictions], spatial_block_ids: Sequence[Integers], seed: int) -> Floats:
    """Compute the mean AUC of `folds` for each of `RESAMPLE_COUNT` bootstrap resamples of the spatial blocks.

    `spatial_block_ids` holds, for each fold, the block of each sample. The resamples depend only on those ids and on
    `seed`, so two runs of one study can be compared resample by resample. A resample in which no fold has both labels
    gives NaN. Every resample gives NaN if the landslides lie in fewer than five blocks.

    With several folds, each block also trains the other folds' models. That correlates the folds' errors and doubles
    the variance where there is little signal, so the deviations from the mean AUC are scaled by √2.
    """
    landslide_block_ids = [ids[fold.samples.labels] for fold, ids in zip(folds, spatial_block_ids, strict=True)]
    if len(np.unique(np.concatenate(landslide_block_ids))) < _MIN_SPATIAL_BLOCK_COUNT:
        return np.full(RESAMPLE_COUNT, np.nan)
    all_block_ids = np.unique(np.concatenate(spatial_block_ids))
    block_count = len(all_block_ids)
    probabilities = np.full(block_count, 1 / block_count)
    draw_counts = np.random.default_rng(seed).multinomial(block_count, probabilities, RESAMPLE_COUNT)

    weighted_auc_sums, weight_sums = np.zeros((2, RESAMPLE_COUNT))
    for fold, ids in zip(folds, spatial_block_ids, strict=True):
        fold_block_ids, sample_blocks = np.unique(ids, return_inverse=True)
        fold_draw_counts = draw_counts[:, np.searchsorted(all_block_ids, fold_block_ids)]
        labels = fold.samples.labels
        positive_weights, negative_weights = (
            fold_draw_counts @ np.bincount(sample_blocks[mask], fold.samples.weights[mask], len(fold_block_ids))
            for mask in (labels, ~labels)
        )
        concordance = _compute_concordance_matrix(fold, sample_blocks, len(fold_block_ids))
        concordant_weights = ((fold_draw_counts @ concordance) * fold_draw_counts).sum(axis=1)
        # AUC = concordant / (positive × negative), and the fold's weight is its positive weight, which cancels.
        has_negatives = negative_weights > 0
        weighted_auc_sums += np.divide(
            concordant_weights, negative_weights, out=np.zeros(RESAMPLE_COUNT), where=has_negatives
        )
        weight_sums += positive_weights * has_negatives
    resampled = np.divide(weighted_auc_sums, weight_sums, out=np.full(RESAMPLE_COUNT, np.nan), where=weight_sums > 0)
    auc = compute_mean_auc(folds)
    return (auc + np.sqrt(2) * (resampled - auc)).clip(0, 1) if len(folds) > 1 else resampled


def _compute_concordance_matrix(fold: FoldPredictions, sample_blocks: Integers, block_count: int) -> Floats:
    """Compute the weighted Mann-Whitney statistic for each pair of spatial blocks.

    Entry (i, j) is the weight of the sample pairs in which a landslide in block i has a higher index than a
    non-landslide in block j. Ties count half.
    """
    labels = fold.samples.labels
    weights = fold.samples.weights
    distinct_values = np.unique(fold.index)
    ranks = np.searchsorted(distinct_values, fold.index)
    negative_ranks = ranks[~labels]
    negative_blocks = sample_blocks[~labels]
    negative_weights = weights[~labels]
    concordance = np.zeros((block_count, block_count))
    for block in np.unique(sample_blocks[labels]):
        is_block_landslide = labels & (sample_blocks == block)
        weight_by_rank = np.bincount(ranks[is_block_landslide], weights[is_block_landslide], len(distinct_values))
        weight_above = weight_by_rank.sum() - np.cumsum(weight_by_rank) + weight_by_rank / 2
        concordance[block] = np.bincount(negative_blocks, negative_weights * weight_above[negative_ranks], block_count)
    return concordance
