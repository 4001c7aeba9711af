"""Present studies, scenarios and maps as the REST API's studies and runs.

In the REST API a scenario is a study that has `applies_run`, and its map is that study's only run.
"""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from headscarp.diagnostics.result_warnings import get_result_warnings
from headscarp.grids.crs import compute_lonlat_bounds
from headscarp.results import Metrics, StudySummary
from headscarp_backend.errors import Problem
from headscarp_backend.features.maps.colors import get_class_colors
from headscarp_backend.features.maps.files import list_raster_names
from headscarp_backend.features.studies.queries import get_map_owner, match_owned_maps
from headscarp_backend.features.studies.results import build_run_result
from headscarp_backend.features.studies.schemas import ColouredClass, RunSummary, RunView, StudyView
from headscarp_backend.storage.orm import JobRecord, MapRecord, RunRecord, ScenarioRecord, StudyOrScenario, StudyRecord
from headscarp_backend.storage.schemas.maps import MapProvenance
from headscarp_backend.storage.schemas.provenance import ScenarioOrigin


def get_analysis_job(study: StudyOrScenario) -> JobRecord | None:
    """Return the latest analysis job of `study`. A scenario has none, because its own job computes all its maps."""
    return study.analysis_job if isinstance(study, StudyRecord) else None


def load_study_views(session: Session, studies: Sequence[StudyOrScenario]) -> list[StudyView]:
    """Describe each of `studies` with its runs. One query reads the runs, and only the metrics of their scores."""
    runs_by_study: dict[uuid.UUID, list[RunSummary]] = defaultdict(list)
    studies_by_id = {study.id: study for study in studies}
    for map_id, provenance, metrics, error in session.execute(_select_runs(), {"ids": list(studies_by_id)}):
        assert provenance.study_id
        run = _build_run_summary(map_id, provenance, metrics, error, studies_by_id[provenance.study_id])
        runs_by_study[run.study_id].append(run)
    return [_build_study_view(study, runs_by_study[study.id]) for study in studies]


@cache
def _select_runs() -> Select[uuid.UUID, MapProvenance, Metrics | None, Problem | None]:
    return (
        select(MapRecord.id, MapRecord.provenance, MapRecord.metrics, RunRecord.error)
        .outerjoin(RunRecord, RunRecord.id == MapRecord.id)
        .where(match_owned_maps())
        .order_by(RunRecord.position)
    )


def load_run_view(session: Session, map: MapRecord) -> RunView:
    """Describe `map` as a run, or raise `ConflictError` if it is neither a model's map nor a finished envelope."""
    study = get_map_owner(session, map)
    validation = study.settings.validation
    if map.class_areas is None and not map.provenance.members:
        summary = _build_run_summary(map.id, map.provenance, None, map.producer.error if map.producer else None, study)
        return RunView(**dict(summary), validation=validation)
    result = build_run_result(map)
    colors = get_class_colors([area.name for area in result.class_areas])
    classes = [
        ColouredClass(**dict(area), colour=color) for area, color in zip(result.class_areas, colors, strict=True)
    ]
    summary = _build_run_summary(map.id, map.provenance, result.metrics, None, study)
    fields = dict(result) | dict(summary) | {"class_areas": classes, "notes": get_result_warnings(result, validation)}
    return RunView(**fields, validation=validation, maps=list_raster_names(session, map))


def _build_run_summary(
    map_id: uuid.UUID, provenance: MapProvenance, metrics: Metrics | None, error: Problem | None, study: StudyOrScenario
) -> RunSummary:
    model = provenance.model
    status = "successful" if metrics else "failed" if error else study.job.status
    # A read-only request has no snapshot, so the job may have ended since the run was read.
    if status == "successful" and not metrics:
        status = "running"
    return RunSummary(
        id=map_id,
        study_id=study.id,
        model=model.settings.name if model else provenance.kind,
        label=provenance.label,
        settings=model.settings.model_dump(mode="json") if model else {},
        intervals=model.intervals if model else 0,
        status=status,
        origin=_get_origin(study) if model else None,
        metrics=metrics,
        error=error or (study.job.error if status == "failed" else None),
    )


def _get_origin(study: StudyOrScenario) -> ScenarioOrigin | None:
    return study.origin if isinstance(study, ScenarioRecord) else None


def _build_study_view(study: StudyOrScenario, runs: list[RunSummary]) -> StudyView:
    analysis_job = get_analysis_job(study)
    return StudyView(
        **dict(study.summary or StudySummary()),
        id=study.id,
        number=study.number,
        name=study.name,
        project_id=study.project_id,
        job_id=study.job_id,
        analysis_job_id=analysis_job.id if analysis_job else None,
        applies_run=study.source_map_id if isinstance(study, ScenarioRecord) else None,
        origin=_get_origin(study),
        omitted_layers=study.omitted_layers if isinstance(study, StudyRecord) else [],
        existing_maps=study.existing_maps if isinstance(study, StudyRecord) else [],
        status=study.job.status,
        settings=study.settings,
        grid=study.grid,
        bounds=compute_lonlat_bounds(study.grid.to_grid().bounds, study.grid.crs),
        runs=runs,
        created_at=study.created_at,
    )
