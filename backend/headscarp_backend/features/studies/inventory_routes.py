"""Routes that show which of its landslides a study used, as GeoJSON and as tiles."""

from collections.abc import Iterator

import numpy as np
from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from headscarp.features import Features, InventoryStatus
from headscarp.readers.options import INVENTORY_ROLES
from headscarp_backend.errors import ConflictError
from headscarp_backend.features.accounts.dependencies import AuthorizedStudy
from headscarp_backend.features.layers.colors import compute_inventory_colors
from headscarp_backend.features.layers.geojson_streams import stream_geojson
from headscarp_backend.features.layers.selection import filter_by_role
from headscarp_backend.features.layers.vector_rendering import GeometryIndex, VectorTileCanvas
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.responses import GeoJsonResponse
from headscarp_backend.storage.orm import LayerVersionRecord, StudyOrScenario

router = APIRouter(tags=["studies"])
tile_router = APIRouter(tags=["tiles"])


@router.get("/studies/{study_id}/inventory.geojson", response_class=GeoJsonResponse, operation_id="study_inventory")
def get_study_inventory(study: AuthorizedStudy, resources: AppResources) -> StreamingResponse:
    """Return every landslide and supplied non-landslide with its `fate`: `used`, or why it was dropped."""
    statuses = _get_statuses(study)
    status_names = {status.value: status.name for status in InventoryStatus}

    def build_properties(features: Features, offset: int) -> Iterator[dict[str, object]]:
        for label, status in zip(features.values.tolist(), statuses[offset : offset + len(features)], strict=True):
            yield {"landslide": label > 0, "fate": status_names[status]}

    return stream_geojson(resources, _list_inventories(study), build_properties)


@tile_router.get(
    "/studies/{study_id}/inventory/{z}/{x}/{y}.png", response_class=PngResponse, operation_id="inventory_tile"
)
def get_inventory_tile(
    study: AuthorizedStudy,
    request: RequestedTile,
    resources: AppResources,
    session: DatabaseSession,
    ignore_filter: bool = False,
) -> PngResponse:
    """Return a tile of the study's landslides and supplied non-landslides, coloured by whether they were used.

    With `ignore_filter`, the landslides of other types have the colour of used ones, as on an envelope's map.
    """
    statuses = _get_statuses(study)
    used_statuses = [InventoryStatus.used, InventoryStatus.filtered_out] if ignore_filter else [InventoryStatus.used]

    def render_tile() -> bytes:
        canvas = VectorTileCanvas(request.tile)
        is_dropped = ~np.isin(np.frombuffer(statuses, np.uint8), used_statuses)
        for version in _list_inventories(study):
            geometries = GeometryIndex.from_version(session, resources.cache, version)
            is_layer_feature_dropped, is_dropped = np.split(is_dropped, [len(geometries.values)])
            canvas.draw_features(geometries, compute_inventory_colors(geometries.values, is_layer_feature_dropped))
        return canvas.to_png()

    # A study's layers and settings never change, and they determine the statuses.
    return request.get_response(("inventory", study.id, ignore_filter), render_tile)


def _get_statuses(study: StudyOrScenario) -> bytes:
    if study.inventory_statuses is None:
        raise ConflictError("study_not_ready", f"The study has not placed its landslides. See job {study.job_id}.")
    return study.inventory_statuses


def _list_inventories(study: StudyOrScenario) -> list[LayerVersionRecord]:
    return filter_by_role([layer.version for layer in study.inputs], *INVENTORY_ROLES)
