"""Routes for the tiles of a map, the tiles of the difference between two maps, and their legends."""

import uuid
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select
from sqlalchemy.orm import Session

from headscarp.maps.tiles import read_tile
from headscarp.results import SUSCEPTIBILITY_FILE, ClassArea
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.accounts.dependencies import ReadableMap
from headscarp_backend.features.maps.colors import DIAGNOSTIC_RAMPS, build_static_legends
from headscarp_backend.features.maps.files import get_map_file
from headscarp_backend.features.maps.lineage import get_trained_run_id
from headscarp_backend.features.maps.raster_access import DetachedMap
from headscarp_backend.features.maps.readiness import get_class_areas
from headscarp_backend.features.maps.rendering import TileStyle, render_difference_tile, render_map_tile
from headscarp_backend.features.tiles.colors import LegendEntry
from headscarp_backend.features.tiles.responses import PngResponse, RequestedTile
from headscarp_backend.http.dependencies import AppResources, DatabaseSession, run_read_session
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import FileRecord, MapRecord

router = APIRouter(tags=["tiles"])
legend_router = APIRouter(tags=["tiles"])


@legend_router.get("/legends")
def list_legends() -> dict[str, list[LegendEntry]]:
    """Return the colours of the tile styles whose legends are the same for every run."""
    return build_static_legends()


@router.get("/runs/{run_id}/tiles/{z}/{x}/{y}.png", response_class=PngResponse, operation_id="run_tile")
async def get_map_tile(
    map: DetachedMap, request: RequestedTile, resources: AppResources, style: TileStyle = "classes"
) -> PngResponse:
    """Return a tile, transparent where the map has no data. `applicability` marks the area outside applicability."""
    classes, file = map.class_areas, map.susceptibility_file
    if not (classes and file) or style in DIAGNOSTIC_RAMPS:
        file_name = f"{style}.tif" if style in DIAGNOSTIC_RAMPS else SUSCEPTIBILITY_FILE
        classes, file = await run_read_session(resources, partial(_load_classes_and_file, map.id, file_name))

    def render_tile(session: Session) -> bytes:
        values = read_tile(get_cached_path(session, resources.cache, file), map.grid.to_grid(), request.tile)
        return render_map_tile(values, style, _clip_to_index(session, map.id, classes) if style == "index" else classes)

    # A map's index never changes, but its classes can, and a diagnostic raster with them.
    revision = file.sha256 if style in DIAGNOSTIC_RAMPS else _build_class_key(classes)
    key = map.id, style, revision
    return request.find_cached_response(key) or await run_read_session(
        resources, lambda session: request.get_response(key, partial(render_tile, session))
    )


@router.get("/runs/{run_id}/differences/{z}/{x}/{y}.png", response_class=PngResponse, operation_id="difference_tile")
def get_difference_tile(
    map: ReadableMap,
    request: RequestedTile,
    against: Annotated[uuid.UUID, Query(description="Another run of the project.")],
    resources: AppResources,
    session: DatabaseSession,
) -> PngResponse:
    """Return a tile of how many classes higher the map is than another. 409 if their grids or class counts differ.

    A run and its scenarios are all cut at the run's class edges.
    """
    other_map = session.get(MapRecord, against)
    if not other_map or other_map.project_id != map.project_id:
        raise NotFoundError(
            "not_found", "The run's project has no run with the id in `against`. It may have been deleted."
        )
    classes = get_class_areas(map)
    other_classes = get_class_areas(other_map)
    # A model's maps share one scale, so different edges would show changes that the layers did not cause.
    if (run_id := get_trained_run_id(session, map)) == get_trained_run_id(session, other_map):
        classes = other_classes = classes if map.id == run_id else other_classes
    grid = map.grid.to_grid()
    if other_map.grid.to_grid() != grid:
        raise ConflictError("unlike_grids", "The two maps have different cells. Run both studies on one grid_layer.")
    if len(classes) != len(other_classes):
        raise ConflictError(
            "unlike_classes",
            f"One map has {len(classes)} classes and the other {len(other_classes)}. Give them the same number first.",
        )

    def render_tile() -> bytes:
        files = [get_map_file(session, record, SUSCEPTIBILITY_FILE) for record in (map, other_map)]
        values, other_values = (
            read_tile(get_cached_path(session, resources.cache, file), grid, request.tile) for file in files
        )
        return render_difference_tile(values, classes, other_values, other_classes)

    key = "differences", map.id, other_map.id, _build_class_key(classes), _build_class_key(other_classes)
    return request.get_response(key, render_tile)


def _load_classes_and_file(map_id: uuid.UUID, file_name: str, session: Session) -> tuple[list[ClassArea], FileRecord]:
    map = session.get_one(MapRecord, map_id)
    return get_class_areas(map), get_map_file(session, map, file_name)


def _clip_to_index(session: Session, map_id: uuid.UUID, classes: Sequence[ClassArea]) -> Sequence[ClassArea]:
    """Return one class over the index's range. The limits of `classes` include any edge that lies outside it."""
    if not (distribution := session.scalar(select(MapRecord.distribution).where(MapRecord.id == map_id))):
        return classes
    return [classes[0].model_copy(update={"lower": distribution.minimum, "upper": distribution.maximum})]


def _build_class_key(classes: Sequence[ClassArea]) -> list[tuple[str, float, float]]:
    """Return the fields of `classes` that a tile's colours depend on."""
    return [(area.name, area.lower, area.upper) for area in classes]
