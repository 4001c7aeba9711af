"""Store and find a map's files: its rasters, and those of the model that computed it."""

from collections.abc import Collection
from pathlib import Path
from typing import get_args

from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from headscarp.results import CLASS_CHANGE_FILE, SLOPE_UNITS_FILE, UNCERTAINTY_FILE, UNSURVEYED_FILE, MapName
from headscarp_backend.errors import ConflictError, NotFoundError
from headscarp_backend.features.maps.readiness import check_map_analyzed, check_map_ready
from headscarp_backend.storage.files import save_files
from headscarp_backend.storage.orm import FileRecord, MapRecord

GOVERNING_FILE = "governing.tif"

# Every tile and point runs this query, and building it takes longer than running it.
_FILE_QUERY = select(FileRecord).where(FileRecord.map_id == bindparam("map_id"), FileRecord.name == bindparam("name"))


def save_map_files(session: Session, map: MapRecord, paths: Collection[Path]) -> None:
    """Store each file in `paths` under its base name, replacing any file of `map` that has that name."""
    names = [path.name for path in paths]
    session.execute(delete(FileRecord).where(FileRecord.map_id == map.id, FileRecord.name.in_(names)))
    save_files(session, paths, map.project_id, map_id=map.id)


def list_raster_names(session: Session, map: MapRecord) -> list[str]:
    """Return the names of the stored rasters of `map`, without extensions and with `susceptibility` first."""
    file_names = session.scalars(select(FileRecord.name).where(FileRecord.map_id == map.id)).all()
    return [name for name in get_args(MapName) if f"{name}.tif" in file_names]


def get_map_file(session: Session, map: MapRecord, name: str) -> FileRecord:
    """Return the file `name` of `map`, or raise an error that says whether it will exist later."""
    check_map_ready(map)
    if file := session.scalar(_FILE_QUERY, {"map_id": map.id, "name": name}):
        return file
    # This raises `NoResultFound` if the file is missing because the map has just been deleted.
    session.execute(select(MapRecord.id).where(MapRecord.id == map.id)).one()
    if name in (UNCERTAINTY_FILE, CLASS_CHANGE_FILE):
        raise NotFoundError("no_such_map", "Only the model auto has members whose disagreement can be mapped.")
    if name == UNSURVEYED_FILE:
        raise NotFoundError("no_such_map", "No ground of this map was inferred to be unsurveyed.")
    if name == SLOPE_UNITS_FILE:
        raise NotFoundError("no_such_map", "The units of this map are cells, not slope units.")
    if not map.provenance.model:
        raise NotFoundError("no_such_map", f"The map “{map.provenance.label}” has no {name}, because it has no model.")
    check_map_analyzed(map)
    # The analysis may have stored the file since the first query.
    if file := session.scalar(_FILE_QUERY, {"map_id": map.id, "name": name}):
        return file
    raise ConflictError(
        "not_stored",
        f"This run has no {name}. If it applies another run's model, use that run; otherwise run its study again.",
    )
