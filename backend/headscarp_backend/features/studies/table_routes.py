"""Routes that serve the tables of runs, studies and jobs as JSON, CSV and Excel workbooks."""

import uuid
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from headscarp.errors import InputError
from headscarp.reports.spreadsheets import serialize_csv, serialize_xlsx
from headscarp.reports.study_tables import PAIRWISE_TABLE_NAMES
from headscarp.tables import Table
from headscarp_backend.features.accounts.dependencies import AuthorizedJob, AuthorizedMap, AuthorizedStudy
from headscarp_backend.features.jobs.result_files import load_site_check_table
from headscarp_backend.features.maps.naming import build_download_headers, build_map_stem, build_study_stem
from headscarp_backend.features.studies import tables
from headscarp_backend.http.dependencies import AppResources, DatabaseSession

router = APIRouter(tags=["tables"])

TableFormat = Literal["json", "csv", "xlsx"]

_MEDIA_TYPES = {
    "json": "application/json",
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
TABLE_ROUTE_OPTIONS: dict[str, Any] = {
    "response_model": Table,
    "responses": {200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
}
_WORKBOOK_ROUTE_OPTIONS: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {_MEDIA_TYPES["xlsx"]: {}}}},
}


def _create_download_response(content: bytes, name: str, extension: TableFormat, stem: str) -> Response:
    headers = {} if extension == "json" else build_download_headers(stem, f"{name}.{extension}")
    return Response(content, media_type=_MEDIA_TYPES[extension], headers=headers)


def create_table_response(table: Table, extension: TableFormat, stem: str = "") -> Response:
    """Return `table` in the format `extension`, as a file whose name starts with `stem`."""
    match extension:
        case "json":
            content = table.to_json()
        case "csv":
            content = serialize_csv(table)
        case "xlsx":
            content = serialize_xlsx([table])
    return _create_download_response(content, table.name, extension, stem)


@router.get("/runs/{run_id}/tables")
def list_run_tables(map: AuthorizedMap, session: DatabaseSession) -> list[str]:
    """List the names of the run's tables that are ready."""
    return tables.get_run_tables(session, map).ready_names


@router.get("/runs/{run_id}/tables.xlsx", **_WORKBOOK_ROUTE_OPTIONS)
def get_run_workbook(map: AuthorizedMap, session: DatabaseSession) -> Response:
    """Download all of the run's tables, one per sheet. Return 409 until the run has been analysed."""
    catalog = tables.get_run_tables(session, map)
    return _create_download_response(
        serialize_xlsx(catalog.build_all_tables()), "tables", "xlsx", build_map_stem(session, map)
    )


@router.get("/runs/{run_id}/tables/{name}.{extension}", **TABLE_ROUTE_OPTIONS)
def get_run_table(
    map: AuthorizedMap,
    name: str,
    extension: TableFormat,
    resources: AppResources,
    session: DatabaseSession,
    factor: Annotated[
        list[str] | None,
        Query(description="The two factors of the table two_factor. The default is the two most important."),
    ] = None,
) -> Response:
    """Download the run's table `name`. If it is not ready, return 409 with the id of the job to wait for."""
    if not factor:
        table = tables.get_run_tables(session, map).build_table(name)
    elif name == "two_factor" and len(factor) == 2:
        table = tables.build_two_factor_response(session, resources.cache, map, *factor)
    else:
        raise InputError("invalid_request", "Give factor twice, and only for the table two_factor.")
    return create_table_response(table, extension, build_map_stem(session, map))


@router.get("/studies/{study_id}/tables")
def list_study_tables(study: AuthorizedStudy, session: DatabaseSession) -> list[str]:
    """List the names of the study's tables that are ready. Return 409 until the study's job has ended."""
    return tables.get_study_tables(session, study).ready_names


@router.get("/studies/{study_id}/tables.xlsx", **_WORKBOOK_ROUTE_OPTIONS)
def get_study_workbook(study: AuthorizedStudy, session: DatabaseSession) -> Response:
    """Download all of the study's tables, one per sheet. Return 409 until its analysis has ended."""
    catalog = tables.get_study_tables(session, study)
    return _create_download_response(
        serialize_xlsx(catalog.build_all_tables()), "tables", "xlsx", build_study_stem(study)
    )


@router.get("/studies/{study_id}/tables/{name}.{extension}", **TABLE_ROUTE_OPTIONS)
def get_study_table(
    study: AuthorizedStudy,
    name: str,
    extension: TableFormat,
    session: DatabaseSession,
    run: Annotated[
        list[uuid.UUID] | None,
        Query(description=f"For {', '.join(PAIRWISE_TABLE_NAMES)}: only the pairs among these runs."),
    ] = None,
) -> Response:
    """Download the study's table `name`. If it is not ready, return 409 with the id of the job to wait for."""
    if run and name not in PAIRWISE_TABLE_NAMES:
        raise InputError("invalid_request", f"Give run only for the tables {', '.join(PAIRWISE_TABLE_NAMES)}.")
    catalog = tables.get_study_tables(session, study, run or ())
    return create_table_response(catalog.build_table(name), extension, build_study_stem(study))


@router.get("/jobs/{job_id}/tables/{name}.{extension}", **TABLE_ROUTE_OPTIONS)
def get_job_table(
    job: AuthorizedJob, name: str, extension: TableFormat, resources: AppResources, session: DatabaseSession
) -> Response:
    """Download a table of a screening (pearson, vif, cramers_v, rough_set) or one of a site check's `tables`."""
    if job.kind == "sites":
        return create_table_response(load_site_check_table(session, resources.cache, job, name), extension)
    return create_table_response(tables.get_screening_tables(job).build_table(name), extension)
