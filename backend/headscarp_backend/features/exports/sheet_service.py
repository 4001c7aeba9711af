"""Queue a publication's map sheets. `headscarp_worker.handlers.sheets` draws them."""

import uuid

import shapely
from sqlalchemy.orm import Session

from headscarp.cartography.series import SheetSeries, estimate_footprint, plan_series
from headscarp.grids.grid import Grid
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.jobs.reuse import enqueue_or_reuse_job
from headscarp_backend.features.publications.files import get_publication_files
from headscarp_backend.features.publications.service import check_not_withdrawn, get_snapshot
from headscarp_backend.features.reference_layers.service import list_reference_layers
from headscarp_backend.jobs.payloads import SheetsPayload
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import JobRecord, PublicationRecord
from headscarp_backend.storage.projects import lock_project
from headscarp_backend.storage.schemas.printing import SheetSettings


def start_sheets(
    session: Session, cache: DiskCache, publication: PublicationRecord, settings: SheetSettings
) -> JobRecord:
    """Queue a job that draws `publication` with `settings`, or return the job that has already been given the same.

    Raises `LimitError` if the series is too long. That is judged from an overview, and the job checks it again.
    """
    snapshot = get_snapshot(publication)
    if not snapshot.zoning:
        raise ConflictError("no_zoning", "This version has no zoning to print. Publish a new version.")
    grid = snapshot.grid.to_grid()
    path = get_cached_path(session, cache, get_publication_files(session, publication)[snapshot.map_filename])
    plan_sheets(estimate_footprint(path, grid), grid, settings)

    lock_project(session, publication.project_id)
    session.refresh(publication, ["withdrawn_at"])
    check_not_withdrawn(publication)
    payload = SheetsPayload(
        publication_id=publication.id,
        settings=settings,
        version_ids=_select_reference_version_ids(session, publication.project_id, settings.layers),
    )
    title = f"{settings.paper} map sheets of version {publication.number}"
    return enqueue_or_reuse_job(session, payload, publication.project_id, title)


def plan_sheets(footprint: shapely.Geometry, grid: Grid, settings: SheetSettings) -> SheetSeries:
    """Cover `footprint`, which is in the CRS of `grid`, with the sheets that `settings` describe."""
    return plan_series(footprint, grid, settings.paper, settings.scale, settings.orientation, settings.bounds)


def _select_reference_version_ids(
    session: Session, project_id: uuid.UUID, layer_ids: list[uuid.UUID] | None
) -> list[uuid.UUID]:
    layers = list_reference_layers(session, project_id, is_member=True)
    version_ids = {layer.id: layer.version.id for layer in layers if layer.version}
    for layer_id in layer_ids or []:
        if layer_id not in version_ids:
            raise NotFoundError("no_such_layer", f"layers must be reference layers of this project, got {layer_id}.")
    return [version_ids[layer_id] for layer_id in dict.fromkeys(version_ids if layer_ids is None else layer_ids)]
