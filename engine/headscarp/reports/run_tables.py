"""The tables of one finished run. The table and column names are part of the REST API."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from headscarp.models.additive.rough_sets import GRADES_PER_UNIT_RATIO
from headscarp.models.registry import MODELS
from headscarp.reports.finished_run import FinishedRun
from headscarp.results import ClassArea, Distribution, RateCurves, RatioTable, RocCurve, Score
from headscarp.tables import Table

TableBuilders = dict[str, Callable[[], Table]]
"""Functions that build tables on demand, by table name."""

_Records = list[dict[str, Any]]

_SETTING_NAMES_BY_MODEL = {settings.model_fields["name"].default: list(settings.model_fields) for settings in MODELS}
_MAX_SETTING_TEXT_LENGTH = 60
_GRADE_COUNT = 9


def build_model_labels(models: list[dict[str, Any]]) -> list[str]:
    """Label each of `models`, given as JSON settings, with its name and the settings that distinguish it.

    A setting is shown only if it differs between models of the same name, as in "rf (trees 500)". A value that is too
    long to show is replaced by its ordinal among the distinct values.
    """
    setting_texts: list[list[str]] = [[] for _ in models]
    for model_name, setting_names in _SETTING_NAMES_BY_MODEL.items():
        indices = [index for index, model in enumerate(models) if model["name"] == model_name]
        if len(indices) < 2:
            continue
        for setting_name in setting_names:
            values = [json.dumps(models[index].get(setting_name), ensure_ascii=False).strip('"') for index in indices]
            ordinals = {value: ordinal for ordinal, value in enumerate(dict.fromkeys(values), 1)}
            if len(ordinals) < 2:
                continue
            for index, value in zip(indices, values, strict=True):
                shown_value = value if len(value) <= _MAX_SETTING_TEXT_LENGTH else ordinals[value]
                setting_texts[index].append(f"{setting_name} {shown_value}")
    return [
        f"{model['name']} ({', '.join(texts)})" if texts else model["name"]
        for model, texts in zip(models, setting_texts, strict=True)
    ]


def get_run_table_builders(run: FinishedRun) -> TableBuilders:
    """Return a builder for each table that `run` has. No stored field is read until a builder is called."""
    builders: TableBuilders = {}

    def add_record_table(name: str, title: str, build_records: Callable[[FinishedRun], _Records]) -> None:
        builders[name] = lambda: Table.from_records(name, title, build_records(run))

    def add_column_table(
        name: str, title: str, build_columns: Callable[[FinishedRun], Mapping[str, Iterable[Any]]]
    ) -> None:
        builders[name] = lambda: Table.from_columns(name, title, **build_columns(run))

    add_record_table("scores", "Scores on held-out landslides", _build_score_records)
    add_record_table("folds", "Scores by fold", _build_fold_records)
    if run.metrics.confusion:
        add_record_table("confusion", "Confusion counts, PPR, NPR and accuracy", _build_confusion_records)
    add_record_table("class_areas", "Class areas", _build_class_area_records)
    add_record_table("frequency_ratios", "Frequency ratios and information content", _build_ratio_records)
    add_record_table("landslide_density", "Landslide density and grade by class", _build_density_records)
    add_record_table("density_grades", "Grades of landslide density, per km²", _build_grade_records)
    add_column_table("roc", "ROC curve", _build_roc_columns)
    if "rates" in run.available_fields:
        add_column_table("rate_curves", "Success-rate and prediction-rate curves", _build_rate_columns)
    if "distribution" in run.available_fields:
        add_record_table("distribution", "Mean and deviation of the index", _build_distribution_records)
        add_column_table("histogram", "Histogram of the index", _build_histogram_columns)
    return builders | {name: partial(run.result_reader.read_table, run.id, name) for name in run.stored_table_names}


def _build_score_records(run: FinishedRun) -> _Records:
    metrics = run.metrics
    record = {
        "validation": run.validation,
        **_flatten_score("auc", metrics),
        **_flatten_score("inflated_auc_by_cell_split", metrics.cell_split),
        **_flatten_score("auc_on_slopes", metrics.on_slopes),
        **_flatten_score("auc_without_finest_scales", metrics.without_finest_scales),
        **metrics.model_dump(include={"success_rate", "prediction_rate", "missed_by_top_fifth", "brier"}),
    }
    return [record]


def _build_fold_records(run: FinishedRun) -> _Records:
    return [
        {"fold": fold_number, "held_out": score.held_out} | _flatten_score("auc", score)
        for fold_number, score in enumerate(run.metrics.folds, 1)
    ]


def _flatten_score(column: str, score: Score | None) -> dict[str, Any]:
    """Return the AUC and the limits of its interval, under the keys `column`, `column`_low and `column`_high."""
    low, high = score.auc_interval if score and score.auc_interval else (None, None)
    return {column: score.auc if score else None, f"{column}_low": low, f"{column}_high": high}


def _build_confusion_records(run: FinishedRun) -> _Records:
    return [{"validation": run.validation} | dict(run.metrics.confusion or {})]


def _build_class_area_records(run: FinishedRun) -> _Records:
    return [dict(ClassArea(**fields)) | {"validation": run.validation} for fields in run.read_field("class_areas")]


def _build_ratio_records(run: FinishedRun) -> _Records:
    ratio_tables = map(RatioTable.model_validate, run.read_field("frequency_ratios"))
    return [{"factor": table.factor} | vars(row) for table in ratio_tables for row in table.rows]


def _build_density_records(run: FinishedRun) -> _Records:
    """Return Table 3 of the Changbai paper, with each class's grade. The landslides are the map's training set."""
    ratio_tables = list(map(RatioTable.model_validate, run.read_field("frequency_ratios")))
    grade_width = _compute_grade_width(ratio_tables[0])
    records = []
    for table in ratio_tables:
        for row in table.rows:
            has_density = row.area_km2 > 0 and row.landslide_count is not None
            density = (row.landslide_count or 0) / row.area_km2 if has_density else None
            grade = None if density is None else min(max(int(density / grade_width), 1), _GRADE_COUNT)
            fields = row.model_dump(include={"label", "area_km2", "landslide_count", "information"})
            records.append({"factor": table.factor, **fields, "landslides_per_km2": density, "grade": grade})
    return records


def _build_grade_records(run: FinishedRun) -> _Records:
    """Return Table 4 of the Changbai paper, scaled from its area's mean density to this one's."""
    grade_width = _compute_grade_width(RatioTable.model_validate(run.read_field("frequency_ratios")[0]))
    return [
        {
            "grade": grade,
            "lower": grade * grade_width if grade > 1 else 0.0,
            "upper": (grade + 1) * grade_width if grade < _GRADE_COUNT else None,
        }
        for grade in range(1, _GRADE_COUNT + 1)
    ]


def _compute_grade_width(table: RatioTable) -> float:
    mean_density = sum(row.landslide_count or 0 for row in table.rows) / sum(row.area_km2 for row in table.rows)
    return mean_density / GRADES_PER_UNIT_RATIO


def _build_roc_columns(run: FinishedRun) -> dict[str, list[float]]:
    return dict(RocCurve(**run.read_field("roc")))


def _build_rate_columns(run: FinishedRun) -> dict[str, list[float]]:
    return dict(RateCurves(**run.read_field("rates")))


def _build_distribution_records(run: FinishedRun) -> _Records:
    distribution = Distribution(**run.read_field("distribution"))
    return [distribution.model_dump(include={"mean", "standard_deviation", "minimum", "maximum"})]


def _build_histogram_columns(run: FinishedRun) -> dict[str, list[float]]:
    distribution = Distribution(**run.read_field("distribution"))
    edges = distribution.histogram_edges
    return {"lower": edges[:-1], "upper": edges[1:], "area_share": distribution.histogram_shares}
