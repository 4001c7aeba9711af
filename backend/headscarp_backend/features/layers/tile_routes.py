"""Routes for the tiles of raster layers, vector layers and a project's hillshade."""

from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Request
from sqlalchemy.orm import joinedload, load_only, raiseload

from headscarp.grids.align import align
from headscarp.maps.cog import write_cog
from headscarp.maps.tiles import read_tile
from headscarp.readers.options import INVENTORY_ROLES
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.authorization import BearerCredentials
from headscarp_backend.features.accounts.batched_reads import BatchedReader
from headscarp_backend.features.accounts.dependencies import AuthorizedLayer
from headscarp_backend.features.layers.colors import (
    build_layer_color_map,
    compute_inventory_colors,
    compute_value_colors,
)
from headscarp_backend.features.layers.hillshade import build_hillshade_key, get_hillshade_response
from headscarp_backend.features.layers.selection import compute_combined_grid, select_elevation_versions
from headscarp_backend.features.layers.service import select_ready_versions
from headscarp_backend.features.layers.vector_rendering import GeometryIndex, VectorTileCanvas
from headscarp_backend.features.layers.versions import open_layer_raster
from headscarp_backend.features.tiles.png import render_png
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession, run_read_session
from headscarp_backend.storage.orm import LayerRecord, LayerVersionRecord, ProjectRecord, UploadRecord
from headscarp_backend.storage.sessions import release_if_read_only

router = APIRouter(tags=["tiles"])

_PROJECT_READER = BatchedReader(
    ProjectRecord,
    load_only(ProjectRecord.id),
    joinedload(ProjectRecord.layers).options(
        load_only(
            LayerRecord.position, LayerRecord.created_at, LayerRecord.placement_question, LayerRecord.is_scenario_only
        ),
        raiseload(LayerRecord.job),
        joinedload(LayerRecord.upload).load_only(UploadRecord.sequence),
        joinedload(LayerRecord.version).defer(LayerVersionRecord.options),
    ),
)


async def _get_ready_versions(project_id: str, request: Request, bearer: BearerCredentials) -> list[LayerVersionRecord]:
    return select_ready_versions((await _PROJECT_READER.get_record(request, bearer, project_id)).layers)


@router.get("/layers/{layer_id}/tiles/{z}/{x}/{y}.png", response_class=PngResponse, operation_id="layer_tile")
def get_layer_tile(
    layer: AuthorizedLayer, request: RequestedTile, resources: AppResources, session: DatabaseSession
) -> PngResponse:
    """Return a tile of a raster layer, in the colours of its legend."""
    version = layer.version
    if not version or not version.contents.grid:
        raise ConflictError("no_raster", f"“{layer.name}” is not a raster, or is not read yet.")

    def write_preview(path: Path) -> None:
        raster = open_layer_raster(resources.engine, [version])
        write_cog(align(raster, raster.grid.north_up(), "categorical"), path)

    def render_tile() -> bytes:
        path = resources.cache.scope_to_project(version.project_id).get_or_build(
            f"preview {version.id}", write_preview, on_miss=partial(release_if_read_only, session)
        )
        values = read_tile(path, compute_combined_grid([version]), request.tile)
        return render_png(values, build_layer_color_map(version.contents))

    return request.get_response(("preview", version.id), render_tile)


@router.get("/layers/{layer_id}/features/{z}/{x}/{y}.png", response_class=PngResponse, operation_id="features_tile")
def get_features_tile(
    layer: AuthorizedLayer, request: RequestedTile, resources: AppResources, session: DatabaseSession
) -> PngResponse:
    """Return a tile of a vector layer, or of a raster inventory's patches."""
    version = layer.version
    if not version or version.audit.question or version.contents.grid:
        raise ConflictError("no_features", f"“{layer.name}” is a raster, or is not read yet.")

    def render_tile() -> bytes:
        canvas = VectorTileCanvas(request.tile)
        geometries = GeometryIndex.from_version(session, resources.cache, version)
        if version.role in ("factor", "existing_map"):
            canvas.draw_features(
                geometries, compute_value_colors(version.contents, geometries.values), has_outline=False
            )
        else:
            labels = geometries.values if version.role in INVENTORY_ROLES else np.ones_like(geometries.values)
            canvas.draw_features(geometries, compute_inventory_colors(labels, np.zeros(len(labels), bool)))
        return canvas.to_png()

    return request.get_response(("features", version.id), render_tile)


@router.get(
    "/projects/{project_id}/hillshade/{z}/{x}/{y}.png", response_class=PngResponse, operation_id="hillshade_tile"
)
async def get_hillshade_tile(
    versions: Annotated[list[LayerVersionRecord], Depends(_get_ready_versions)],
    request: RequestedTile,
    resources: AppResources,
) -> PngResponse:
    """Return a shaded relief tile of the DEM, or of a factor whose name identifies it as elevation."""
    if not (dem := select_elevation_versions(versions)):
        raise ConflictError("no_elevation", "The project has no elevations to shade. Upload a DEM.")
    return request.find_cached_response(build_hillshade_key(dem)) or await run_read_session(
        resources, lambda session: get_hillshade_response(session, resources, dem, request)
    )
