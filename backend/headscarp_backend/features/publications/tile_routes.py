"""The routes for the map tiles of publications and previews. A public publication's need no login."""

from pathlib import Path
from typing import Literal

import numpy as np
from fastapi import APIRouter

from headscarp.maps.tiles import Tile, read_tile
from headscarp.sites.rules import CautionFlag
from headscarp.zoning.filenames import LEVELS_FILE
from headscarp.zoning.rules import LevelCode
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.dependencies import AuthorizedJob, PublicOrReadablePublication
from headscarp_backend.features.jobs.result_files import get_result_file
from headscarp_backend.features.layers.hillshade import get_hillshade_response
from headscarp_backend.features.layers.selection import select_elevation_versions
from headscarp_backend.features.publications.files import CAUTIONS_FILENAME, CLASSES_FILENAME, get_publication_files
from headscarp_backend.features.publications.schemas import REACH_COLOR, ZoningPreview
from headscarp_backend.features.publications.service import get_snapshot, list_input_versions
from headscarp_backend.features.tiles.colors import parse_hex_colors
from headscarp_backend.features.tiles.png import ColorMap, render_png
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.jobs.payloads import ZoningPreviewPayload
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.schemas.grids import GridRecord

router = APIRouter(tags=["publications"])

PublicationStyle = Literal["zoning", "classes", "reach"]


@router.get("/publications/{publication_id}/tiles/{z}/{x}/{y}.png", response_class=PngResponse, name="publication_tile")
async def get_publication_tile(
    publication: PublicOrReadablePublication,
    tile_request: RequestedTile,
    resources: AppResources,
    session: DatabaseSession,
    style: PublicationStyle = "zoning",
) -> PngResponse:
    """Return a tile of the zoning, or of the classes if the publication has no zoning.

    `style=classes` shows the susceptibility classes. `style=reach` has stripes on the ground that a landslide could
    reach, unless that ground is high itself.
    """
    snapshot = get_snapshot(publication)

    def render_tile() -> bytes:
        files = get_publication_files(session, publication)

        def read_codes(file_name: str) -> np.ndarray:
            path = get_cached_path(session, resources.cache, files[file_name])
            return _read_codes(path, snapshot.grid, tile_request.tile)

        if style == "classes":
            return _render_codes(read_codes(CLASSES_FILENAME), [item.colour for item in snapshot.legend])
        codes = read_codes(snapshot.map_filename)
        if style == "zoning":
            return _render_codes(codes, [item.colour for item in snapshot.map_legend])
        high_class_codes = [code for code, terms in enumerate(snapshot.classes, 1) if terms.is_high]
        is_high = np.isin(codes, LevelCode.high if snapshot.zoning else high_class_codes)
        is_below_high_ground = (read_codes(CAUTIONS_FILENAME) & CautionFlag.below_high_ground) > 0
        height, width = codes.shape
        is_on_stripe = np.add.outer(np.arange(height), np.arange(width)) % 8 < 2
        return _render_codes(is_below_high_ground & ~is_high & is_on_stripe, [REACH_COLOR])

    return await tile_request.get_response_async((publication.id, style), render_tile)


@router.get("/jobs/{job_id}/zoning/{z}/{x}/{y}.png", response_class=PngResponse)
def get_preview_tile(
    job: AuthorizedJob, tile_request: RequestedTile, resources: AppResources, session: DatabaseSession
) -> PngResponse:
    """Return a tile of the zoning that a preview computed."""

    def render_tile() -> bytes:
        file = get_result_file(session, job, ZoningPreviewPayload, name=LEVELS_FILE)
        preview = job.parse_result(ZoningPreview)
        codes = _read_codes(get_cached_path(session, resources.cache, file), preview.grid, tile_request.tile)
        return _render_codes(codes, [level.colour for level in preview.levels])

    return tile_request.get_response((job.id,), render_tile)


def _read_codes(path: Path, grid: GridRecord, tile: Tile) -> np.ndarray:
    # `fmax` replaces NaN, which marks no data, with 0.
    codes: np.ndarray = np.fmax(read_tile(path, grid.to_grid(), tile), 0).astype(np.uint8)
    return codes


def _render_codes(codes: np.ndarray, colors: list[str]) -> bytes:
    """Return a PNG in which code 0 is transparent, and code 1 has the first of `colors`."""
    return render_png(np.where(codes, codes - np.float32(1), np.nan), ColorMap(parse_hex_colors(colors)))


@router.get(
    "/publications/{publication_id}/hillshade/{z}/{x}/{y}.png", response_class=PngResponse, name="publication_hillshade"
)
def get_publication_hillshade_tile(
    publication: PublicOrReadablePublication,
    tile_request: RequestedTile,
    resources: AppResources,
    session: DatabaseSession,
) -> PngResponse:
    """Return a hillshade tile of the elevations that the published map was computed from."""
    has_hillshade = get_snapshot(publication).has_hillshade
    dem_versions = select_elevation_versions(list_input_versions(session, publication)) if has_hillshade else []
    if not dem_versions:
        raise ConflictError("no_elevation", "This map was made with no elevations to shade.")
    return get_hillshade_response(session, resources, dem_versions, tile_request)
