"""The handler of each kind of job."""

from collections.abc import Callable

from headscarp_backend.jobs.leases import JobLease
lazy from headscarp_worker.handlers.analysis import run_analysis_job
lazy from headscarp_worker.handlers.application import run_application_job
lazy from headscarp_worker.handlers.classes import run_classes_job
lazy from headscarp_worker.handlers.density_map import run_density_map_job
lazy from headscarp_worker.handlers.envelope import run_envelope_job
lazy from headscarp_worker.handlers.explanation import run_explanation_job
lazy from headscarp_worker.handlers.factor_map import run_factor_map_job
lazy from headscarp_worker.handlers.figure import run_figure_job
lazy from headscarp_worker.handlers.layer_import import run_import_job
lazy from headscarp_worker.handlers.publication import run_publication_job
lazy from headscarp_worker.handlers.report import run_report_job
lazy from headscarp_worker.handlers.scoring import run_scoring_job
lazy from headscarp_worker.handlers.screening import run_screening_job
lazy from headscarp_worker.handlers.sheets import run_sheets_job
lazy from headscarp_worker.handlers.sites import run_sites_job
lazy from headscarp_worker.handlers.study import run_study_job
lazy from headscarp_worker.handlers.zoning_changes import run_zoning_changes_job
lazy from headscarp_worker.handlers.zoning_preview import run_zoning_preview_job

type JobHandler = Callable[[JobLease], None]

# Reading a lazy name imports its module. The lambdas defer that, so a worker loads only the libraries that it needs.
HANDLER_LOADERS: dict[str, Callable[[], JobHandler]] = {
    "analysis": lambda: run_analysis_job,
    "application": lambda: run_application_job,
    "classes": lambda: run_classes_job,
    "density_map": lambda: run_density_map_job,
    "envelope": lambda: run_envelope_job,
    "explanation": lambda: run_explanation_job,
    "factor_map": lambda: run_factor_map_job,
    "figure": lambda: run_figure_job,
    "import": lambda: run_import_job,
    "publication": lambda: run_publication_job,
    "report": lambda: run_report_job,
    "scoring": lambda: run_scoring_job,
    "screening": lambda: run_screening_job,
    "sheets": lambda: run_sheets_job,
    "sites": lambda: run_sites_job,
    "study": lambda: run_study_job,
    "zoning_changes": lambda: run_zoning_changes_job,
    "zoning_preview": lambda: run_zoning_preview_job,
}


def handle_job(lease: JobLease) -> None:
    """Run the job in `lease` with the handler of its kind."""
    handler = HANDLER_LOADERS[lease.job.kind]()
    handler(lease)
