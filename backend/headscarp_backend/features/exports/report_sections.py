"""Build the validation and method sections of a report, and load the tables that it prints."""

import json
from collections.abc import Sequence

from sqlalchemy.orm import Session

from headscarp.models.registry import read_settings
from headscarp.reports.study_tables import PAIRWISE_TABLE_NAMES
from headscarp.results import LaterScore, Score, Usage
from headscarp.sites.rules import PublishedClass
from headscarp.tables import CellValue, Table
from headscarp_backend.features.exports import pdf
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.features.studies.schemas import ColouredClass, RunView, StudyView
from headscarp_backend.features.studies.tables import get_run_tables, get_study_tables
from headscarp_backend.storage.orm import MapRecord

ENVELOPE_MODEL = "envelope"
MAX_TABLE_ROWS = 120
# 16 runs make 120 pairs, which fill `MAX_TABLE_ROWS`.
_MAX_COMPARED_RUNS = 16
_RUN_TABLE_NAMES = ("members", "scenario", "importance", "group_contributions", "weights")
_COMPARISON_TABLE_NAMES = ("auc", "auc_differences", "interval_choice", "kappa")
_EXISTING_MAPS_TABLE_NAME = "existing_maps"
_VALIDATION_DESCRIPTIONS = {
    "spatial": "The ground was divided into five parts. Each was predicted by a model that learned from the others.",
    "landslide": "A model learned from 70% of the landslides, and was tested on the others.",
    "cell": "A model learned from a random 70% of the cells and was tested on the others, as in the source papers. "
    "Neighbouring cells fall on both sides, so these scores are too high.",
    "date": "A model learned from the earlier landslides, and was tested on the later ones.",
}
_TESTED_LANDSLIDES = {
    "spatial": "landslides in areas that it did not learn from",
    "landslide": "landslides that it did not learn from",
    "cell": "random cells, which overstates its skill",
    "date": "landslides later than those that it learned from",
}


def build_class_table(classes: Sequence[ColouredClass | PublishedClass], edges: Sequence[float] = ()) -> pdf.PdfBlock:
    """Build the table of the areas and held-out landslides of the susceptibility `classes`, with any upper `edges`."""
    rows: list[list[CellValue]] = [
        [item.name, f"{item.area_km2:,.2f}", format_share(item.area_share), format_share(item.held_out_share)]
        for item in classes
    ]
    for row, edge in zip(rows, edges, strict=False):
        row.append(edge)
    columns = ["Class", "km²", "Of the area", "Of held-out landslides", *(["Index up to"] if edges else [])]
    return pdf.build_table(columns, rows)


def summarize_scores(run: RunView | None) -> str | None:
    """Return a sentence for planners with the AUC of `run`, and its AUC on later landslides if it has one."""
    if not run or not run.metrics:
        return None
    later = run.metrics.later_landslides
    later_text = (
        f", and {later.auc:.2f} on those from {later.split_date} on, learning from earlier ones" if later else ""
    )
    subject = _TESTED_LANDSLIDES[run.validation]
    model_name = "Its weakest member" if run.model == ENVELOPE_MODEL else "It"
    return f"{model_name} scores {run.metrics.auc:.2f} on {subject}{later_text}. Chance is 0.5 and perfect is 1 (AUC)."


def format_study_name(study: StudyView) -> str:
    """Format the number of `study`, followed by its name if it has one."""
    return f"{study.number} ({study.name})" if study.name else str(study.number)


def format_share(fraction: float | None) -> str:
    """Format `fraction` as a percentage for a table, in which None is blank."""
    return "" if fraction is None else f"{fraction:.1%}"


def build_validation_section(study: StudyView, run: RunView) -> list[pdf.PdfBlock | None]:
    """Build the section with the scores and the ROC curve of `run`, which belongs to `study`."""
    metrics = run.metrics
    assert metrics and run.roc
    missed = metrics.missed_by_top_fifth
    scores = [
        ("AUC", _format_score(metrics)),
        ("On later landslides", _format_later_score(metrics.later_landslides)),
        ("By fold", ", ".join(f"{fold.auc:.3f}" for fold in metrics.folds) if len(metrics.folds) > 1 else None),
        ("On slopes of 5° or more", _format_score(metrics.on_slopes)),
        ("Of slope alone", _format_score(study.slope_alone)),
        ("Without the finest scales", _format_score(metrics.without_finest_scales)),
        ("By random cells (inflated)", _format_score(metrics.cell_split)),
        ("Missed", None if missed is None else f"{missed:.0%} lay outside the most susceptible fifth of the area"),
        ("First day tested", study.split_date.isoformat() if study.split_date else None),
    ]
    points = list(zip(run.roc.false_positive_rate, run.roc.true_positive_rate, strict=True))
    curve = {"kind": "curve", "points": points, "x_label": "False positive rate", "y_label": "True positive rate"}
    return [
        pdf.build_heading("Validation"),
        pdf.build_paragraph(
            f"{_VALIDATION_DESCRIPTIONS[run.validation]} The AUC is the chance that a held-out landslide is rated "
            "above held-out ground that did not slide: 0.5 is no skill, and 1 is perfect. Intervals are 95%."
        ),
        pdf.build_columns([pdf.build_definition_list(scores)], [curve], 0.6),
    ]


def build_method_section(study: StudyView, run: RunView) -> list[pdf.PdfBlock | None]:
    """Build the section with the model of `run`, and the factors, samples and settings of `study`."""
    if run.model == ENVELOPE_MODEL:
        description = "The worst class of the maps in the table of members. The scores are those of the weakest."
        return [pdf.build_heading("Method"), pdf.build_definition_list([("Model", description)])]
    model_schema = type(read_settings(run.settings)).model_json_schema()
    model_description = " ".join(model_schema.get("description", "").split())
    model_settings = {name: value for name, value in run.settings.items() if name != "name"}
    sampling = study.settings.sampling.model_dump(exclude={"ratio"} if run.model == "auto" else None)
    inferred_count = study.inferred_unsurveyed_cells
    definitions = [
        ("Model", f"{model_schema['title']} ({run.model}). {model_description}"),
        ("Its settings", _format_settings(model_settings)),
        ("Scenario" if study.applies_run else "Study", format_study_name(study)),
        ("Made from", study.origin.description if study.origin else None),
        ("Factors", ", ".join(study.factors)),
        ("Frequency ratios", f"Of {run.intervals} intervals, by {study.settings.breaks} breaks"),
        ("Landslides", _format_usage(study.landslides)),
        ("Non-landslides", _describe_non_landslides(study, _format_settings(sampling))),
        ("Classes", run.classing.method.replace("_", " ")),
        ("Seed", str(study.settings.seed)),
        ("Mapped cells", f"{study.mapped_cells:,}"),
        ("Slope units", f"{study.unit_count:,}" if study.unit_count else None),
        ("Inferred to be unsurveyed", f"{inferred_count:,} cells, left out of training" if inferred_count else None),
    ]
    return [pdf.build_heading("Method"), pdf.build_definition_list(definitions)]


def load_report_tables(session: Session, study: StudyView, map: MapRecord) -> list[Table]:
    """Load the ready tables of `map`, followed by those that compare it with the other runs once `study` has ended."""
    run_tables = get_run_tables(session, map)
    tables = [run_tables.build_table(name) for name in _RUN_TABLE_NAMES if name in run_tables.ready_names]
    if map.provenance.kind != "run" or study.status in ("accepted", "running"):
        return tables
    other_aucs = {run.id: run.metrics.auc for run in study.runs if run.metrics and run.id != map.id}
    best_run_ids = sorted(other_aucs, key=lambda run_id: -other_aucs[run_id])[: _MAX_COMPARED_RUNS - 1]
    study_tables = get_study_tables(session, get_map_owner(session, map), [map.id, *best_run_ids])
    comparison_names = _COMPARISON_TABLE_NAMES if len(study.runs) > 1 else ()
    for name in (*comparison_names, _EXISTING_MAPS_TABLE_NAME):
        if name not in study_tables.ready_names:
            continue
        table = study_tables.build_table(name)
        if table.name in PAIRWISE_TABLE_NAMES and len(best_run_ids) < len(other_aucs):
            table.title += f", among this run and the {len(best_run_ids)} others with the highest AUC"
        tables.append(table)
    return tables


def _format_score(score: Score | None) -> str | None:
    if not score:
        return None
    if not score.auc_interval:
        return f"{score.auc:.3f}"
    lower, upper = score.auc_interval
    return f"{score.auc:.3f} ({lower:.3f} to {upper:.3f})"


def _format_later_score(score: LaterScore | None) -> str | None:
    if not score:
        return None
    return (
        f"{_format_score(score)}, on {score.held_out_count:,} from {score.split_date} on, by a model of the "
        f"{score.training_count:,} before"
    )


def _describe_non_landslides(study: StudyView, sampling_text: str) -> str:
    supplied_text = _format_usage(study.non_landslides)
    if supplied_text and study.settings.non_landslides == "only":
        return supplied_text
    return f"Drawn at random: {sampling_text}" + (f". Supplied as well: {supplied_text}" if supplied_text else "")


def _format_usage(usage: Usage) -> str | None:
    dropped = "".join(f"; {count:,} dropped ({reason.replace('_', ' ')})" for reason, count in usage.reasons.items())
    return f"{usage.used:,} used{dropped}" if usage.used else None


def _format_settings(settings: dict[str, object]) -> str:
    texts = {
        name: json.dumps(value, ensure_ascii=False).strip('"') for name, value in settings.items() if value is not None
    }
    return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in texts.items())
