"""Routes that create, list and delete envelopes. Their files, tiles and points are served under `/runs`."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from headscarp.maps.tiles import read_tile
from headscarp.results import COG_MEDIA_TYPE
from headscarp_backend.features.accounts.dependencies import AuthorizedMap, AuthorizedProject
from headscarp_backend.features.maps.colors import build_governing_color_map
from headscarp_backend.features.maps.files import GOVERNING_FILE, get_map_file
from headscarp_backend.features.maps.naming import create_map_file_response
from headscarp_backend.features.studies import envelopes
from headscarp_backend.features.studies.schemas import EnvelopeAccepted, EnvelopeRequest, EnvelopeView
from headscarp_backend.features.tiles.png import render_png
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.http.responses import build_file_route_options
from headscarp_backend.storage.files import get_cached_path

router = APIRouter(tags=["runs"])


@router.post("/projects/{project_id}/envelopes", status_code=202)
def start_envelope(project: AuthorizedProject, body: EnvelopeRequest, session: DatabaseSession) -> EnvelopeAccepted:
    """Combine several runs into a map of their worst class. Its id works as a run's id, and it can be published."""
    envelope, job = envelopes.start_envelope(session, project.id, body)
    return EnvelopeAccepted(id=envelope.id, job_id=job.id)


@router.get("/projects/{project_id}/envelopes")
def list_envelopes(project: AuthorizedProject, session: DatabaseSession, page: Pagination) -> list[EnvelopeView]:
    """List the project's envelopes, newest first."""
    records = page.paginate_sequence(envelopes.list_envelopes(session, project.id))
    return [envelopes.load_envelope_view(session, envelope) for envelope in records]


@router.get("/envelopes/{run_id}")
def get_envelope(map: AuthorizedMap, session: DatabaseSession) -> EnvelopeView:
    """Return the envelope's members and the legend of its `governing` tiles."""
    envelopes.check_is_envelope(map)
    return envelopes.load_envelope_view(session, map)


@router.delete("/envelopes/{run_id}", status_code=204)
def delete_envelope(map: AuthorizedMap, session: DatabaseSession) -> None:
    """Delete an envelope. Its members are unchanged."""
    envelopes.check_is_envelope(map)
    envelopes.delete_envelope(session, map)


@router.get("/envelopes/{run_id}/governing.tif", **build_file_route_options(COG_MEDIA_TYPE))
def get_governing_raster(map: AuthorizedMap, resources: AppResources, session: DatabaseSession) -> FileResponse:
    """Download a GeoTIFF of the members that are in each cell's worst class, as the sum of 2^i for their indices i."""
    envelopes.check_is_envelope(map)
    return create_map_file_response(session, resources, map, GOVERNING_FILE)


@router.get("/envelopes/{run_id}/governing/{z}/{x}/{y}.png", response_class=PngResponse)
def get_governing_tile(
    map: AuthorizedMap, request: RequestedTile, resources: AppResources, session: DatabaseSession
) -> PngResponse:
    """Return a tile of the member that governs each cell, in the colours of the envelope's `legend`."""
    envelopes.check_is_envelope(map)
    file = get_map_file(session, map, GOVERNING_FILE)

    def render_tile() -> bytes:
        values = read_tile(get_cached_path(session, resources.cache, file), map.grid.to_grid(), request.tile)
        return render_png(values, build_governing_color_map(len(map.provenance.members)))

    return request.get_response(("governing", map.id), render_tile)
