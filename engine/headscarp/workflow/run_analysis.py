"""Explain a validated run, and compute the scores that need its model to be trained again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from headscarp.analysis.explanation.held_out import explain_run
from headscarp.analysis.explanation.responses import HeldOutResponses
from headscarp.progress import SILENT, Progress
from headscarp.results import Metrics, RatioTable
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp.runs.evaluation import compute_refit_scores
from headscarp.study import Study
from headscarp.tables import Table


@dataclass(frozen=True)
class RunAnalysis:
    """What the analysis adds to a run's result."""

    tables: list[Table]
    """The importance, response and contribution tables."""
    responses: HeldOutResponses
    """The held-out responses, from which the table of any two factors can be built."""
    metrics: Metrics
    """The run's metrics, with the scores by cell split and without the finest scales."""
    notes: list[str]
    """The warnings about those scores."""


def analyze_run(
    validator: CrossValidator,
    models: FoldModels,
    frequency_ratios: Sequence[RatioTable],
    metrics: Metrics,
    get_cell_split_study: Callable[[], Study],
    progress: Progress = SILENT,
) -> RunAnalysis:
    """Analyse the run that `validator` validated, whose result has these `frequency_ratios` and `metrics`.

    `models` starts with one model for each scored fold. `get_cell_split_study` returns the study of `validator` split
    by cell, and is called only if `metrics` has no score by cell split.
    """
    scored_models = models[: len(validator.study.held_out)]
    explanation_progress = progress.begin_stage(0, 0.4, f"Explaining {validator.settings.name}")
    tables, responses = explain_run(validator, scored_models, frequency_ratios, explanation_progress)
    metrics, notes = compute_refit_scores(validator, get_cell_split_study, metrics, progress.begin_stage(0.4, 1))
    return RunAnalysis(tables, responses, metrics, notes)
