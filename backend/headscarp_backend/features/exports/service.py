"""Queue the jobs that export a map or draw a figure."""

from sqlalchemy.orm import Session

from headscarp.factors import check_setting_factor_names
from headscarp.limits import MAX_POLYGON_CELLS, check_limit
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.jobs.reuse import enqueue_or_reuse_job
from headscarp_backend.features.maps.readiness import check_map_analyzed, check_map_ready
from headscarp_backend.features.publications.files import POLYGONS_FILENAME, REPORT_FILENAME
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.features.studies.views import load_study_views
from headscarp_backend.jobs.payloads import ExportName, ExportPayload, FigurePayload
from headscarp_backend.jobs.service import check_job_ended
from headscarp_backend.storage.orm import JobRecord, MapRecord, StudyOrScenario
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.printing import MAX_FIGURE_PANELS, FigureSettings


def start_export(session: Session, map: MapRecord, name: ExportName) -> JobRecord:
    """Queue a job that exports `map` as the file `name`, or return the job that has already done so."""
    lock_project(session, map.project_id)
    check_map_ready(map)
    study = get_map_owner(session, map)
    if name == REPORT_FILENAME:
        check_job_ended(study.job)
        check_map_analyzed(map)
    if name == POLYGONS_FILENAME:
        assert study.summary
        cell_count = study.summary.mapped_cells
        check_limit(cell_count, MAX_POLYGON_CELLS, "mapped cells to turn into polygons", "Export classes.tif instead.")
    payload = ExportPayload(map_id=map.id, study_id=study.id, name=name)
    return enqueue_or_reuse_job(session, payload, map.project_id, name)


def start_figure(session: Session, study: StudyOrScenario, settings: FigureSettings) -> JobRecord:
    """Queue a job that draws the figure of `study` that `settings` describe, or return the job that has drawn it."""
    lock_project(session, study.project_id)
    check_job_ended(study.job)
    (view,) = load_study_views(session, [study])
    finished_run_ids = [run.id for run in view.runs if run.metrics]
    if not finished_run_ids:
        raise ConflictError("no_finished_run", "The study has no finished run, and so no figures.")
    if settings.subject == "factors":
        factor_names = settings.factors or view.factors
        check_setting_factor_names(factor_names, view.factors, "The request")
        check_limit(len(factor_names), MAX_FIGURE_PANELS, "factors", "List some of them in factors.")
        settings = settings.model_copy(update={"factors": factor_names})
    if settings.subject == "maps":
        run_ids = settings.runs or finished_run_ids
        for run_id in set(run_ids).difference(finished_run_ids):
            raise NotFoundError("no_such_run", f"runs must be finished runs of this study, got {run_id}.")
        check_limit(len(run_ids), MAX_FIGURE_PANELS, "runs", "List some of them in runs.")
        settings = settings.model_copy(update={"runs": run_ids})
    payload = FigurePayload(study_id=study.id, settings=settings)
    return enqueue_or_reuse_job(session, payload, study.project_id, f"Figure of the {settings.subject}")
