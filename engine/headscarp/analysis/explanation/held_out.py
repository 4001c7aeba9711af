"""Explain a run on its held-out samples, using each fold's own model."""

from collections.abc import Sequence

import numpy as np

from headscarp.analysis.explanation.contributions import TermIndex, get_term_group
from headscarp.analysis.explanation.importance import build_importance_table, compute_auc_losses
from headscarp.analysis.explanation.responses import HeldOutResponses, build_one_factor_table, build_two_factor_table
from headscarp.arrays import Floats
from headscarp.progress import SILENT, Progress
from headscarp.results import RatioTable
from headscarp.runs.cross_validation import CrossValidator, FoldModels, predict_in_threads
from headscarp.study import Study
from headscarp.tables import Table
from headscarp.validation.samples import Samples

# Both limits apply to each label, over all folds together.
_MAX_IMPORTANCE_SAMPLES = 10_000
_MAX_ATTRIBUTION_SAMPLES = 2_000


def explain_run(
    cross_validator: CrossValidator, models: FoldModels, ratio_tables: Sequence[RatioTable], progress: Progress = SILENT
) -> tuple[list[Table], HeldOutResponses]:
    """Build the importance, response and contribution tables of a run.

    `models` holds one model for each scored fold of `cross_validator`. `ratio_tables` gives the order and the interval
    labels of the factors. Returns the tables, and the responses from which other two-factor tables can be built.
    """
    design = cross_validator.study.design
    terms = TermIndex(cross_validator.inputs.source.term_names)
    fold_samples = _subsample_held_out(cross_validator.study, _MAX_IMPORTANCE_SAMPLES // len(models))
    fold_cell_ids = [samples.cell_ids for samples in fold_samples]
    fold_inputs = cross_validator.inputs.read_cell_groups(fold_cell_ids)
    rng = np.random.default_rng(design.seed)
    losses = [
        compute_auc_losses(model, inputs, samples, terms, rng, progress.begin_step(fold_index, len(models)))
        for fold_index, (model, inputs, samples) in enumerate(zip(models, fold_inputs, fold_samples, strict=True))
    ]
    fold_weights = [samples.landslide_weight for samples in fold_samples]
    importance = build_importance_table(np.array(losses), fold_weights, terms, design.groups)

    factor_names = [bins.factor.name for bins in cross_validator.binned_factors.factor_intervals]
    codes = cross_validator.binned_factors.codes.read_cells(np.concatenate(fold_cell_ids))
    responses = HeldOutResponses(
        codes=codes[[factor_names.index(table.factor) for table in ratio_tables]],
        index=np.concatenate(list(map(predict_in_threads, models, fold_inputs))),
        labels=np.concatenate([samples.labels for samples in fold_samples]),
        weights=np.concatenate([samples.weights for samples in fold_samples]),
    )
    tables = [
        importance,
        build_one_factor_table(responses, ratio_tables),
        *_build_contribution_tables(cross_validator, models, terms),
    ]
    # The default two-factor table is for the two most important terms that are factors.
    important_names = [name for name in importance.get_column("factor") if name in factor_names]
    ranked_names = list(dict.fromkeys([*important_names, *factor_names]))
    if len(ranked_names) > 1:
        tables.append(build_two_factor_table(responses, ratio_tables, *ranked_names[:2]))
    return tables, responses


def _subsample_held_out(study: Study, max_count_per_label: int) -> list[Samples]:
    return [held_out.samples.subsample_per_label(max_count_per_label) for held_out in study.held_out]


def _build_contribution_tables(cross_validator: CrossValidator, models: FoldModels, terms: TermIndex) -> list[Table]:
    """Tabulate the mean contributions by term and by group. A model that has no attribution method gives no table."""
    study = cross_validator.study
    fold_samples = _subsample_held_out(study, _MAX_ATTRIBUTION_SAMPLES // len(models))
    fold_inputs = cross_validator.inputs.read_cell_groups([samples.cell_ids for samples in fold_samples])
    attributions = [
        attribution
        for model, inputs in zip(models, fold_inputs, strict=True)
        if (attribution := model.attribute(inputs))
    ]
    if not attributions:
        return []
    term_contributions = terms.sum_by_term(np.hstack([attribution.terms for attribution in attributions]))
    weights = np.concatenate([samples.weights for samples in fold_samples])
    groups = TermIndex([get_term_group(name, study.design.groups) for name in terms.names])
    method_name = attributions[0].method.replace("_", " ")

    def build_table(table_name: str, key_column: str, row_names: list[str], contributions: Floats) -> Table:
        magnitudes = np.average(np.abs(contributions), axis=1, weights=weights)
        order = np.argsort(-magnitudes, kind="stable")
        columns = {
            key_column: [row_names[index] for index in order],
            "mean": np.average(contributions, axis=1, weights=weights)[order],
            "mean_size": magnitudes[order],
            "share": magnitudes[order] / (magnitudes.sum() or np.nan),
        }
        return Table.from_columns(table_name, f"Contributions by {key_column}: {method_name}", **columns)

    return [
        build_table("contributions", "factor", terms.names, term_contributions),
        build_table("group_contributions", "group", groups.names, groups.sum_by_term(term_contributions)),
    ]
