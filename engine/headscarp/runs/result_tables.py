"""Assemble the result and the tables that a run reports to its users."""

import numpy as np

from headscarp.encoding.frequency_ratio import build_ratio_table
from headscarp.gpu.fallback import merge_gpu_notes
from headscarp.grids.rasters import Raster
from headscarp.maps.distribution import compute_spatial_block_means
from headscarp.results import ClassArea, Distribution, RatioTable, RunDetails, RunResult
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp.runs.evaluation import RunEvaluation
from headscarp.runs.score_warnings import get_score_warnings
from headscarp.tables import Table


def build_run_result(
    validator: CrossValidator,
    models: FoldModels,
    evaluation: RunEvaluation,
    distribution: Distribution,
    classes: list[ClassArea],
) -> RunResult:
    """Combine the `evaluation` of `models` with their map's `distribution` and `classes`, and add the warnings."""
    ratios = map(build_ratio_table, validator.binned_factors.factor_intervals, validator.fold_bin_counts[-1])
    positions = {factor.name: position for position, factor in enumerate(validator.study.factors)}
    notes = [*get_score_warnings(validator, evaluation.metrics), *validator.inputs.source.notes]
    return RunResult(
        metrics=evaluation.metrics,
        roc=evaluation.roc,
        rates=evaluation.rates,
        distribution=distribution,
        classing=validator.study.design.classes,
        class_areas=classes,
        frequency_ratios=sorted(ratios, key=lambda table: positions[table.factor]),
        device=models[-1].device,
        notes=merge_gpu_notes(notes, models),
    )


def build_run_details(
    validator: CrossValidator, models: FoldModels, evaluation: RunEvaluation, result: RunResult, index: Raster
) -> RunDetails:
    """Collect the tables of `models` and `evaluation`, and what comparisons with other runs need of the map `index`."""
    model_tables = [_label_model_table(table, result.frequency_ratios) for table in models[-1].tables]
    return RunDetails(
        tables=[*model_tables, *_build_training_curves(models), *evaluation.tables],
        resampled_aucs=[None if np.isnan(auc) else round(auc, 6) for auc in evaluation.resampled_aucs.tolist()],
        square_means=compute_spatial_block_means(index, validator.study.cells),
    )


def _label_model_table(table: Table, ratios: list[RatioTable]) -> Table:
    """Sort the factors as in `ratios`, and replace each interval's code by its label."""
    if "factor" not in table.columns:
        return table
    positions = {ratio_table.factor: position for position, ratio_table in enumerate(ratios)}
    records = sorted(table.to_records(), key=lambda record: positions.get(record["factor"], len(positions)))
    if "interval" in table.columns:
        for record in records:
            if record["interval"] is not None:
                record["interval"] = ratios[positions[record["factor"]]].rows[record["interval"]].label
    return Table.from_records(table.name, table.title, records)


def _build_training_curves(models: FoldModels) -> list[Table]:
    fold_names = [*map(str, range(1, len(models))), "map"]
    records = [
        {"fold": fold_name} | record
        for fold_name, model in zip(fold_names, models, strict=True)
        for record in (model.history.to_records() if model.history else ())
    ]
    return [Table.from_records("training_curves", "Training curves", records)] if records else []
