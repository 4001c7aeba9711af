"""Build the tables of runs, studies and screenings, and distinguish a pending table from a nonexistent one."""

import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial

from sqlalchemy.orm import Session

from headscarp.analysis.explanation.responses import HeldOutResponses, build_two_factor_table
from headscarp.errors import InputError
from headscarp.models.serialization import load_arrays
from headscarp.reports.run_tables import TableBuilders, get_run_table_builders
from headscarp.reports.study_tables import build_screening_tables, get_study_table_builders
from headscarp.results import RESPONSES_FILE, ScreeningResult
from headscarp.tables import Table
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.features.maps.naming import find_map_study
from headscarp_backend.features.maps.readiness import (
    check_analysis_finished,
    check_map_ready,
    get_class_areas,
    get_model_provenance,
    get_pending_job,
)
from headscarp_backend.features.studies.provenance_tables import (
    get_envelope_table_builders,
    get_existing_map_table_builders,
    get_origin_table_builders,
)
from headscarp_backend.features.studies.queries import match_owned_maps
from headscarp_backend.features.studies.results import get_model_scores
from headscarp_backend.features.studies.run_records import RunRecordLoader, has_kappas, load_kappas
from headscarp_backend.features.studies.views import get_analysis_job
from headscarp_backend.jobs.service import check_job_ended, is_job_active
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import JobRecord, MapRecord, StudyOrScenario

_ANALYSIS_TABLE_NAMES = (
    "importance",
    "one_factor",
    "two_factor",
    "contributions",
    "group_contributions",
    "kappa",
    "existing_maps",
)


@dataclass(frozen=True)
class TableCatalog:
    """The tables of a run, a study or a screening, each of which is built on request."""

    builders: TableBuilders
    pending_job: JobRecord | None = None
    """The active job that will add the analysis tables."""
    is_analyzed: bool = True

    @property
    def ready_names(self) -> list[str]:
        """The names of the tables that can be built now."""
        is_analysis_ready = self.is_analyzed and not self.pending_job
        return [name for name in self.builders if is_analysis_ready or name not in _ANALYSIS_TABLE_NAMES]

    def build_table(self, name: str) -> Table:
        """Build the table `name`. Raise `ConflictError` if it is pending, or `NotFoundError` if it does not exist."""
        if name in _ANALYSIS_TABLE_NAMES:
            check_analysis_finished(self.pending_job, self.is_analyzed)
        if name not in self.builders:
            raise NotFoundError(
                "no_such_table", f"There is no such table here. There are: {', '.join(self.ready_names)}."
            )
        return self.builders[name]()

    def build_all_tables(self) -> Iterator[Table]:
        """Return an iterator that builds every table, or raise `ConflictError` if the analysis has not finished."""
        check_analysis_finished(self.pending_job, self.is_analyzed)
        return (build_table() for build_table in self.builders.values())


def get_run_tables(session: Session, map: MapRecord) -> TableCatalog:
    """Return the tables of the model that computed `map`."""
    check_map_ready(map)
    if members := map.provenance.members:
        return TableCatalog(get_envelope_table_builders(members, get_class_areas(map)))
    model = get_model_provenance(map)
    # The job is read before the summary, so that an analysis that ends in between is not taken for a failed one.
    pending_job = get_pending_job(map)
    loader = RunRecordLoader(session, MapRecord.id == map.id)
    (summary,) = loader.load_summaries()
    run = loader.build_finished_run(summary, model.settings.name)
    # The flag comes from the same row as the table names, so a table is never missing from an analysed run.
    if summary.is_analyzed:
        pending_job = None
    builders = get_run_table_builders(run) | get_origin_table_builders(find_map_study(session, map))
    return TableCatalog(builders, pending_job, summary.is_analyzed)


def get_study_tables(
    session: Session, study: StudyOrScenario, paired_run_ids: Collection[uuid.UUID] = ()
) -> TableCatalog:
    """Return the tables of `study`, with pairwise tables restricted to `paired_run_ids` if any are given.

    The study's job must have ended, because a comparison of only some runs would mislead.
    """
    check_job_ended(study.job)
    loader = RunRecordLoader(session, match_owned_maps([study.id]))
    summaries = loader.load_summaries()
    for unknown_id in set(paired_run_ids) - {run.id for run in summaries}:
        raise InputError("invalid_request", f"{unknown_id} is not a run of this study. Give the ids of its own runs.")
    finished_runs = [loader.build_finished_run(run, run.provenance.label) for run in summaries if run.metrics]
    unfinished_runs = [(run.provenance.label, run.provenance.model.intervals) for run in summaries if not run.metrics]
    read_kappas = partial(load_kappas, session, study.id) if has_kappas(session, study.id) else None
    job = get_analysis_job(study)
    # Where the analysis of one run failed, the other runs' tables are still served.
    is_analyzed = all(run.is_analyzed for run in summaries if run.metrics) or (
        job is not None and job.status == "failed"
    )
    run_ids = [str(run_id) for run_id in paired_run_ids]
    builders = get_study_table_builders(finished_runs, unfinished_runs, read_kappas, run_ids)
    builders |= get_origin_table_builders(study) | get_existing_map_table_builders(study, finished_runs)
    return TableCatalog(builders, job if is_job_active(job) else None, is_analyzed)


def get_screening_tables(job: JobRecord) -> TableCatalog:
    """Return the tables of `job`, or raise `ConflictError` unless it is a successful screening."""
    check_job_ended(job)
    if job.kind != "screening" or not job.result:
        raise ConflictError("no_tables", "Of jobs, only a screening or a check of sites that succeeded has tables.")
    tables = build_screening_tables(job.parse_result(ScreeningResult))
    return TableCatalog({table.name: table.model_copy for table in tables})


def build_two_factor_response(session: Session, cache: DiskCache, map: MapRecord, first: str, second: str) -> Table:
    """Return the response of the model of `map` to the factors named `first` and `second`."""
    path = get_cached_path(session, cache, get_map_file(session, map, RESPONSES_FILE))
    responses = HeldOutResponses(**load_arrays(path))
    return build_two_factor_table(responses, get_model_scores(map).frequency_ratios, first, second)
