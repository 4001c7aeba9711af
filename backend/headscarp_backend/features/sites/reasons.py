"""Request the reasons for a cell's class from a worker, and wait for them.

They are computed from the model, whose libraries the API process does not import.
"""

import uuid

import numpy as np
from fastapi.concurrency import run_in_threadpool
from sqlalchemy import delete
from sqlalchemy.orm import Session

from headscarp.analysis.explanation.contributions import PointExplanation
from headscarp.errors import InputError
from headscarp.grids.crs import LONLAT_CRS
from headscarp.maps.tiles import CogOverviewRaster
from headscarp.sites.reasons import Reason, build_reasons
from headscarp_backend.errors import ConflictError, JobFailedError, UnavailableError
from headscarp_backend.features.maps.schemas import Place
from headscarp_backend.features.publications.files import CLASSES_FILENAME, get_publication_files
from headscarp_backend.features.publications.service import get_snapshot
from headscarp_backend.features.studies.envelopes import get_explaining_map
from headscarp_backend.jobs.notifications import wait_for_job_end
from headscarp_backend.jobs.payloads import ExplanationPayload
from headscarp_backend.resources import Resources
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import JobRecord, MapRecord, PublicationRecord

_TIMEOUT_SECONDS = 60


async def request_reasons(resources: Resources, publication: PublicationRecord, lon: float, lat: float) -> list[Reason]:
    """Return the reasons for the class of the cell of `publication` at `lon`, `lat`, worded for planners.

    The explanation job is always deleted afterwards, so that the project keeps no record of the locations that
    anonymous visitors look up. Raises `InputError` if the cell has no class, `JobFailedError` if the job fails,
    and `UnavailableError` on a timeout.
    """
    snapshot = get_snapshot(publication)
    if not snapshot.model:
        raise ConflictError("no_model", "No model computed this map, so there are no reasons for its classes.")
    job_id = await run_in_threadpool(_enqueue_explanation, resources, publication, lon, lat)
    try:
        await wait_for_job_end(resources, job_id, _TIMEOUT_SECONDS)
    finally:
        job = await run_in_threadpool(_pop_job, resources, job_id)
    if job and job.error:
        raise JobFailedError(job.error)
    if not job or not job.result:
        raise UnavailableError("no_answer", "No worker gave the reasons in time. Try again in a minute.")
    explanation = job.parse_result(PointExplanation)
    return build_reasons(explanation, snapshot.has_elevation, set(snapshot.categorical_factors))


def _enqueue_explanation(resources: Resources, publication: PublicationRecord, lon: float, lat: float) -> uuid.UUID:
    """Queue the explanation job in its own transaction, so that a worker sees it at once, and return its id."""
    with resources.begin_transaction() as session:
        row, column = _locate_assessed_cell(session, resources.cache, publication, lon, lat)
        map = session.get_one(MapRecord, publication.map_id)
        map = get_explaining_map(session, resources.cache, map, Place(lon=lon, lat=lat))
        payload = ExplanationPayload(
            map_id=map.id, study_id=map.provenance.study_id, publication_id=publication.id, row=row, column=column
        )
        return payload.enqueue(session, map.project_id, "Reasons").id


def _locate_assessed_cell(
    session: Session, cache: DiskCache, publication: PublicationRecord, lon: float, lat: float
) -> tuple[int, int]:
    """Return the row and column of the cell at `lon`, `lat`, or raise `InputError` if it has no class."""
    snapshot = get_snapshot(publication)
    grid = snapshot.grid.to_grid()
    path = get_cached_path(session, cache, get_publication_files(session, publication)[CLASSES_FILENAME])
    _, rows, columns = grid.locate_points(np.array([lon]), np.array([lat]), LONLAT_CRS)
    # The arrays are empty for a point outside the grid, which gives the sum 0.
    class_code = CogOverviewRaster(path, grid, use_cache=True).read_cells(rows, columns).sum()
    # A zoning also withholds the class for reasons, such as a missing DEM, that leave the index explainable.
    if not class_code or (class_code > len(snapshot.classes) and not snapshot.zoning):
        raise InputError("not_assessed", "The map gives that place no class. Check that lon and lat are not swapped.")
    return rows.item(), columns.item()


def _pop_job(resources: Resources, job_id: uuid.UUID) -> JobRecord | None:
    """Delete the job `job_id`, and return its last state, or None if it no longer exists."""
    with resources.begin_transaction() as session:
        return session.scalar(delete(JobRecord).where(JobRecord.id == job_id).returning(JobRecord))
