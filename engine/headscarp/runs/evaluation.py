"""Score a run's fold models, and compute the scores that require the model to be fitted again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.progress import SILENT, Progress
from headscarp.results import CellSplit, FoldScore, LaterScore, Metrics, RateCurves, RocCurve, Score
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp.runs.score_warnings import get_later_landslide_warnings, get_scar_warnings
from headscarp.study import Study
from headscarp.tables import Table
from headscarp.validation.metrics import (
    FoldPredictions,
    bootstrap_aucs,
    compute_confidence_interval,
    compute_confusion,
    compute_mean_auc,
    compute_mean_roc,
    compute_rate_curves,
    compute_reliability,
    compute_score,
    compute_top_fifth_miss_rate,
    find_youden_threshold,
)
from headscarp.validation.samples import Samples

_MAX_TRAINING_CELLS_PER_LABEL = 10_000


@dataclass(frozen=True)
class RunEvaluation:
    """The scores and curves of a run's fold models."""

    metrics: Metrics
    roc: RocCurve
    rates: RateCurves
    resampled_aucs: Floats
    """The AUC on each of the study's bootstrap resamples."""
    tables: list[Table]


def evaluate_models(validator: CrossValidator, models: FoldModels) -> RunEvaluation:
    """Score `models`, which has one model for each fold of `validator`, on held-out and on training samples."""
    study = validator.study
    folds = study.fold_set
    seed = study.design.seed
    held_out, training, background = _predict_samples(validator, models)

    success = training[-1].with_background(background[-1], folds.background_areas)
    prediction = [
        fold.with_background(index, folds.background_areas) for fold, index in zip(held_out, background, strict=False)
    ]
    spatial_blocks = [fold.spatial_block_ids for fold in study.held_out]
    rates = compute_rate_curves(success, prediction)
    resampled_aucs = bootstrap_aucs(held_out, spatial_blocks, seed)
    brier, reliability = compute_reliability(held_out) if validator.model_class.unit_index else (None, None)
    metrics = Metrics(
        auc=compute_mean_auc(held_out),
        auc_interval=compute_confidence_interval(resampled_aucs),
        folds=[
            FoldScore(**dict(compute_score([fold], [block_ids], seed)), held_out=round(fold.samples.landslide_weight))
            for fold, block_ids in zip(held_out, spatial_blocks, strict=True)
        ],
        on_slopes=study.compute_score_on_slopes(held_out),
        success_rate=success.auc,
        prediction_rate=compute_mean_auc(prediction),
        missed_by_top_fifth=compute_top_fifth_miss_rate(prediction),
        confusion=compute_confusion(held_out, [find_youden_threshold(fold) for fold in training[: len(held_out)]]),
        brier=brier,
    )
    if study.design.validation == "cell":
        metrics.cell_split = CellSplit(auc=metrics.auc, auc_interval=metrics.auc_interval)
    if study.design.validation == "date":
        metrics.later_landslides = _build_later_score(study, metrics)
    tables = [reliability] if reliability else []
    return RunEvaluation(metrics, compute_mean_roc(held_out), rates, resampled_aucs, tables)


def compute_refit_scores(
    validator: CrossValidator, get_cell_split_study: Callable[[], Study], metrics: Metrics, progress: Progress = SILENT
) -> tuple[Metrics, list[str]]:
    """Return a copy of `metrics` with the scores that need further fits, and notes on them.

    They are the scores by cell split, on later landslides if the inventory is dated, and without the finest scales.
    `get_cell_split_study` returns the study of `validator`, split by cell.
    """
    metrics = metrics.model_copy()
    notes = []
    try:
        if not metrics.cell_split:
            study = get_cell_split_study()
            by_cell = validator.with_folds(study, progress.begin_stage(0, 0.05, "Scoring by the papers' cell split"))
            metrics.cell_split = CellSplit(**dict(by_cell.compute_validation_score(progress.begin_stage(0.05, 0.2))))
    except InputError as error:
        notes.append(f"There is no score by cell split. {error.detail}")
    dates = validator.study.inventory.dates
    try:
        if not metrics.later_landslides and len(np.unique(dates[~np.isnat(dates)])) > 1:
            dated_study = validator.study.with_date_split()
            by_date = validator.with_folds(dated_study, progress.begin_stage(0.2, 0.22, "Scoring on later landslides"))
            score = by_date.compute_validation_score(progress.begin_stage(0.22, 0.3))
            metrics.later_landslides = _build_later_score(dated_study, score)
    except InputError as error:
        notes.append(f"There is no score on later landslides. {error.detail}")
    if validator.study.dem and (settings := validator.settings.without_finest_scales()):
        coarse = CrossValidator(validator.study, settings, validator.interval_count, progress.begin_stage(0.3, 0.5))
        metrics.without_finest_scales = coarse.compute_validation_score(
            progress.begin_stage(0.5, 1, "Scoring without the DEM's finest detail")
        )
    return metrics, notes + get_later_landslide_warnings(metrics) + get_scar_warnings(metrics)


def _build_later_score(study: Study, score: Score) -> LaterScore:
    """Combine `score` with the split date and the landslide counts of `study`, which must use date validation."""
    assert study.fold_set.split_date
    return LaterScore(
        auc=score.auc,
        auc_interval=score.auc_interval,
        split_date=study.fold_set.split_date,
        training_count=study.fold_set.folds[0].training_landslides.feature_count,
        held_out_count=round(study.held_out[0].samples.landslide_weight),
    )


def _predict_samples(
    validator: CrossValidator, models: FoldModels
) -> tuple[list[FoldPredictions], list[FoldPredictions], list[Floats]]:
    """Predict each fold's held-out samples, if it has any, its training samples, and the study's background sample.

    A model predicts them in one call, because each call to a forest has a cost for every node.
    """
    study = validator.study
    training = validator.training_samples
    if study.design.validation == "cell":
        training = [Samples(fold.cell_ids, fold.labels, np.ones(len(fold.cell_ids))) for fold in training]
    training = [fold.subsample_per_label(_MAX_TRAINING_CELLS_PER_LABEL) for fold in training]
    held_out = [fold.samples for fold in study.held_out]
    background_ids = study.fold_set.background_sample
    cell_groups = [np.concatenate([background_ids, fold.cell_ids]) for fold in training]
    training_stops = list(map(len, cell_groups))
    for index, fold in enumerate(held_out):
        cell_groups[index] = np.concatenate([cell_groups[index], fold.cell_ids])
    background_indices, training_indices, held_out_indices = zip(
        *(
            np.split(predictions, [len(background_ids), stop])
            for predictions, stop in zip(validator.predict_cells(models, cell_groups), training_stops, strict=True)
        ),
        strict=True,
    )
    return (
        list(map(FoldPredictions, held_out, held_out_indices)),
        list(map(FoldPredictions, training, training_indices)),
        list(background_indices),
    )
