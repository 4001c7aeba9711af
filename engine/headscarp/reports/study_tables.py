"""The tables of a study: comparisons between its finished runs, and the results of factor screening."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from headscarp.analysis.comparison import (
    AUC_TOLERANCE,
    FriedmanTest,
    compute_confidence_intervals,
    select_interval_count,
)
from headscarp.arrays import Floats
from headscarp.reports.finished_run import FinishedRun, ResultField
from headscarp.reports.run_tables import TableBuilders, get_run_table_builders
from headscarp.results import ScreeningResult
from headscarp.tables import Table
from headscarp.validation.metrics import compute_confidence_interval

FinishedRuns = Sequence[FinishedRun]
TableRecords = Iterator[dict[str, Any]]
KappaMatrix = Mapping[str, Mapping[str, float | None]]
"""Cohen's kappa between classified maps, indexed by the ids of two runs."""
KappaReader = Callable[[Collection[str]], KappaMatrix]
"""Takes run ids, and returns a matrix that includes at least those runs."""
_RunTableBuilders = Sequence[tuple[FinishedRun, Callable[[], Table]]]
"""The runs that have a certain table, each with its builder of that table."""

PAIRWISE_TABLE_NAMES = ("auc_differences", "pairwise", "kappa")


def get_study_table_builders(
    runs: FinishedRuns,
    unfinished_runs: Sequence[tuple[str, int]],
    read_kappas: KappaReader | None,
    paired_run_ids: Collection[str] = (),
) -> TableBuilders:
    """Return builders of the tables that compare `runs`, followed by each run table concatenated over all runs.

    `unfinished_runs` holds the model label and interval count of each run that has no result. `read_kappas` is None if
    the kappas have not been computed. If `paired_run_ids` is not empty, the tables in `PAIRWISE_TABLE_NAMES` contain
    only the pairs among those runs.
    """
    builders: TableBuilders = {}

    def add_table(name: str, title: str, build_records: Callable[[], TableRecords]) -> None:
        builders[name] = lambda: Table.from_records(name, title, build_records())

    paired_ids = set(paired_run_ids or (run.id for run in runs))
    resampled_runs = [run for run in runs if "resampled_aucs" in run.available_fields]
    unfinished_labels = {model_label for model_label, _ in unfinished_runs}
    complete_model_runs = [run for run in resampled_runs if run.model_label not in unfinished_labels]
    block_mean_runs = [run for run in runs if "square_means" in run.available_fields]
    run_builders_by_name: dict[str, list[tuple[FinishedRun, Callable[[], Table]]]] = {}
    for run in runs:
        for name, build_table in get_run_table_builders(run).items():
            run_builders_by_name.setdefault(name, []).append((run, build_table))

    if runs:
        add_table("auc", "AUC by model and interval count", partial(_iterate_auc_records, runs, unfinished_runs))
    if len(resampled_runs) > 1:
        add_table(
            "auc_differences",
            "Differences in AUC, with 95% intervals",
            partial(_iterate_difference_records, resampled_runs, paired_ids),
        )
    if len({run.interval_count for run in complete_model_runs}) > 1:
        add_table(
            "interval_choice",
            f"The smallest interval count whose AUC is within {AUC_TOLERANCE} of the best",
            partial(_iterate_interval_choice_records, complete_model_runs),
        )
    if len(block_mean_runs) > 1:
        add_table(
            "friedman",
            "Friedman's test of the index, on squares of ground",
            partial(_iterate_friedman_records, block_mean_runs),
        )
        add_table(
            "pairwise",
            "Pairwise tests of the index, with Bonferroni's correction",
            partial(_iterate_pairwise_records, block_mean_runs, paired_ids),
        )
    if read_kappas:
        add_table(
            "kappa",
            "Cohen's kappa between the classed maps",
            partial(_iterate_kappa_records, runs, paired_ids, read_kappas),
        )
    if weight_builders := run_builders_by_name.get("weights"):
        add_table("weights", "Weights of the factors", partial(_iterate_weight_records, weight_builders))
    for name, run_builders in run_builders_by_name.items():
        builders.setdefault(name, partial(_concatenate_run_tables, run_builders))
    return builders


def _group_runs(runs: FinishedRuns, get_key: Callable[[FinishedRun], str]) -> dict[str, list[FinishedRun]]:
    groups: dict[str, list[FinishedRun]] = {}
    for run in runs:
        groups.setdefault(get_key(run), []).append(run)
    return groups


def _stack_field(runs: FinishedRuns, field: ResultField) -> Floats:
    """Read a list of numbers from each run into an array with one row per run. None becomes NaN."""
    return np.array([run.read_field(field) for run in runs], float)


def _iterate_auc_records(runs: FinishedRuns, unfinished_runs: Sequence[tuple[str, int]]) -> TableRecords:
    aucs = {(run.model_label, run.interval_count): run.metrics.auc for run in runs} | dict.fromkeys(unfinished_runs)
    interval_counts = sorted({count for _, count in aucs})
    for model_label in dict.fromkeys(label for label, _ in aucs):
        auc_columns = {f"{count} intervals": aucs.get((model_label, count)) for count in interval_counts}
        yield {"model": model_label, "validation": runs[0].validation} | auc_columns


def _iterate_difference_records(runs: FinishedRuns, paired_ids: Collection[str]) -> TableRecords:
    paired_runs = [run for run in runs if run.id in paired_ids]
    resampled = _stack_field(paired_runs, "resampled_aucs")
    for index, first in enumerate(paired_runs[:-1]):
        intervals = compute_confidence_intervals(resampled[index] - resampled[index + 1 :])
        for second, interval in zip(paired_runs[index + 1 :], intervals, strict=True):
            low, high = interval or (None, None)
            difference = first.metrics.auc - second.metrics.auc
            yield {"first": first.label, "second": second.label, "difference": difference, "low": low, "high": high}


def _iterate_interval_choice_records(runs: FinishedRuns) -> TableRecords:
    sorted_runs = sorted(runs, key=lambda run: run.interval_count)
    for model_label, model_runs in _group_runs(sorted_runs, lambda run: run.model_label).items():
        if len(model_runs) == 1:
            continue
        aucs = np.array([run.metrics.auc for run in model_runs])
        resampled = _stack_field(model_runs, "resampled_aucs")
        selection = select_interval_count(aucs, resampled)
        shortfalls = resampled[selection.best_index] - resampled[selection.selected_index]
        shortfall_low, shortfall_high = compute_confidence_interval(shortfalls) or (None, None)
        min_plausible_index, max_plausible_index = selection.plausible_index_range
        yield {
            "model": model_label,
            "intervals": model_runs[selection.selected_index].interval_count,
            "auc": aucs[selection.selected_index],
            "best_intervals": model_runs[selection.best_index].interval_count,
            "best_auc": aucs[selection.best_index],
            "shortfall_low": shortfall_low,
            "shortfall_high": shortfall_high,
            "share_of_resamples_within": selection.confidence,
            "fewest_plausible": model_runs[min_plausible_index].interval_count,
            "most_plausible": model_runs[max_plausible_index].interval_count,
        }


def _iterate_comparison_groups(runs: FinishedRuns) -> Iterator[tuple[str, FinishedRuns]]:
    """Yield all runs and then, as the Ruijin paper does, the runs of each model and of each interval count."""
    yield "all runs", runs
    runs_by_model = _group_runs(runs, lambda run: run.model_label)
    runs_by_interval_count = _group_runs(runs, lambda run: f"{run.interval_count} intervals")
    for group_name, group_runs in (runs_by_model | runs_by_interval_count).items():
        if 1 < len(group_runs) < len(runs):
            yield group_name, group_runs


def _iterate_friedman_records(runs: FinishedRuns) -> TableRecords:
    for group_name, group_runs in _iterate_comparison_groups(runs):
        block_means = _stack_field(group_runs, "square_means")
        test = FriedmanTest(block_means)
        yield {
            "among": group_name,
            "runs": len(group_runs),
            "squares": block_means.shape[1],
            "chi_square": test.chi_square,
            "p_value": test.p_value,
            "kendalls_w": test.kendalls_w,
        }


def _iterate_pairwise_records(runs: FinishedRuns, paired_ids: Collection[str]) -> TableRecords:
    for group_name, group_runs in _iterate_comparison_groups(runs):
        run_indices = [index for index, run in enumerate(group_runs) if run.id in paired_ids]
        if len(run_indices) < 2:
            continue
        for pair in FriedmanTest(_stack_field(group_runs, "square_means")).compare_pairs(run_indices):
            labels = {"first": group_runs[pair.first].label, "second": group_runs[pair.second].label}
            yield {"among": group_name} | pair._asdict() | labels


def _iterate_kappa_records(runs: FinishedRuns, paired_ids: Collection[str], read_kappas: KappaReader) -> TableRecords:
    kappas = read_kappas(paired_ids)
    for first, second in combinations([run for run in runs if run.id in paired_ids], 2):
        yield {"first": first.label, "second": second.label, "kappa": kappas.get(first.id, {}).get(second.id)}


def _iterate_weight_records(run_builders: _RunTableBuilders) -> TableRecords:
    """Yield one record per factor, with a column for each run's weight."""
    records_by_factor: dict[str, dict[str, Any]] = {}
    for run, build_table in run_builders:
        for record in build_table().to_records():
            records_by_factor.setdefault(record["factor"], {"factor": record["factor"]})[run.label] = record["weight"]
    yield from records_by_factor.values()


def _concatenate_run_tables(run_builders: _RunTableBuilders) -> Table:
    """Concatenate the runs' tables of one name, with leading columns that identify the run."""
    runs = [run for run, _ in run_builders]
    tables = [build_table() for _, build_table in run_builders]
    title = "; ".join(dict.fromkeys(table.title for table in tables))
    records = (
        {"model": run.model_label, "intervals": run.interval_count} | record
        for run, table in zip(runs, tables, strict=True)
        for record in table.to_records()
    )
    return Table.from_records(tables[0].name, title, records)


def build_screening_tables(screening: ScreeningResult) -> list[Table]:
    """Build the tables of Pearson's correlation, variance inflation, Cramér's V and rough sets from `screening`."""
    correlations = screening.correlations
    return [
        _build_matrix_table("pearson", "Pearson's correlation", correlations.factors, correlations.pearson),
        Table.from_columns("vif", "Variance inflation", factor=correlations.factors, vif=correlations.vif),
        _build_matrix_table("cramers_v", "Cramér's V", screening.factors, screening.cramers_v),
        Table.from_columns(
            "rough_set",
            "Rough-set significance",
            factor=screening.factors,
            significance=screening.rough_set.significance,
            in_reduct=[name in screening.rough_set.reduct for name in screening.factors],
        ),
    ]


def _build_matrix_table(name: str, title: str, factor_names: list[str], matrix: list[list[float]]) -> Table:
    rows = ([factor_name, *row] for factor_name, row in zip(factor_names, matrix, strict=True))
    return Table.from_rows(name, title, ["factor", *factor_names], rows)
