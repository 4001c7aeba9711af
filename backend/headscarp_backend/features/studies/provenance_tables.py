"""The tables of a scenario's origin, an envelope's members, and a study's existing maps."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from headscarp.reports.finished_run import FinishedRun
from headscarp.reports.run_tables import TableBuilders
from headscarp.results import ClassArea
from headscarp.tables import Table
from headscarp_backend.storage.orm import ScenarioRecord, StudyOrScenario, StudyRecord
from headscarp_backend.storage.schemas.maps import EnvelopeMember
from headscarp_backend.storage.schemas.provenance import ExistingMapResult


def get_origin_table_builders(study: StudyOrScenario | None) -> TableBuilders:
    """Return the builder of the table `scenario` if `study` is a scenario, and otherwise none."""
    if not isinstance(study, ScenarioRecord) or not (origin := study.origin):
        return {}
    source = {"source_study": origin.study_number, "source_run": origin.run_label, "source_run_id": str(origin.run_id)}
    records = [source | change.model_dump(mode="json") for change in origin.changes] or [source]
    return {"scenario": partial(Table.from_records, "scenario", "The source run and the changed layers", records)}


def get_envelope_table_builders(members: Sequence[EnvelopeMember], classes: Sequence[ClassArea]) -> TableBuilders:
    """Return the builders of the tables of an envelope with these `members` and `classes`."""
    records = [member.model_dump(mode="json", exclude={"class_limits"}) for member in members]
    return {
        "members": partial(Table.from_records, "members", "The maps whose worst class is shown", records),
        "class_areas": partial(Table.from_records, "class_areas", "Class areas", [dict(area) for area in classes]),
    }


def get_existing_map_table_builders(study: StudyOrScenario, runs: Sequence[FinishedRun]) -> TableBuilders:
    """Return the builder of the table `existing_maps`, with a row for each map and each of `runs`, if any."""
    if not isinstance(study, StudyRecord) or not study.existing_maps:
        return {}
    records = [record for result in study.existing_maps for record in _iter_existing_map_records(result, runs)]
    title = "Existing maps on the held-out landslides, and each run's AUC minus theirs, with 95% intervals"
    return {"existing_maps": partial(Table.from_records, "existing_maps", title, records)}


def _iter_existing_map_records(result: ExistingMapResult, runs: Sequence[FinishedRun]) -> Iterator[dict[str, Any]]:
    auc_low, auc_high = result.auc_interval or (None, None)
    differences = {str(difference.run_id): difference for difference in result.differences}
    for run in runs:
        paired = differences.get(run.id)
        low, high = (paired and paired.interval) or (None, None)
        yield {
            "existing_map": result.name,
            "auc": result.auc,
            "auc_low": auc_low,
            "auc_high": auc_high,
            "area_coverage": result.area_coverage,
            "run": run.label,
            "run_auc": paired and paired.run_auc,
            "difference": paired and paired.difference,
            "low": low,
            "high": high,
        }
