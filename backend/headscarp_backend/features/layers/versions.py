"""Save an imported layer as a version, and open a version's data."""

import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.align import build_mosaic
from headscarp.grids.rasters import Raster
from headscarp.readers.imported_layer import ImportedLayer
from headscarp_backend.features.layers.selection import get_grids
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.features import load_features, save_features
from headscarp_backend.storage.orm import LayerVersionRecord
from headscarp_backend.storage.rasters import StoredRaster, save_raster
from headscarp_backend.storage.schemas.layers import LayerContents
from headscarp_backend.storage.schemas.provenance import VersionReference
from headscarp_backend.storage.sessions import release_if_read_only


def save_layer_version(
    session: Session, project_id: uuid.UUID, layer: ImportedLayer, checksums: dict[str, str]
) -> uuid.UUID:
    """Store `layer` and its data as a new version in `project_id`, and return the version's id.

    `checksums` has the SHA-256 of each uploaded file, by name. A raster without any value raises `InputError`.
    """
    version = LayerVersionRecord(
        id=uuid.uuid4(),
        project_id=project_id,
        role=layer.role,
        name=layer.name,
        options=layer.options,
        audit=layer.audit,
        contents=LayerContents.from_imported_layer(layer),
        checksums=checksums,
    )
    session.add(version)
    if isinstance(layer.data, Features):
        save_features(session, version.id, layer.data)
    elif layer.data and not save_raster(session, version.id, layer.data, layer.remaining_progress):
        raise InputError("empty_layer", f"Every cell of “{layer.name}” is no data. Check the export.")
    return version.id


def open_layer_raster(engine: Engine, versions: Sequence[LayerVersionRecord]) -> Raster:
    """Open one raster version, or the tiles of one DEM as a mosaic. Blocks of `versions` are read on demand."""
    rasters = [
        StoredRaster(engine, version.id, grid) for version, grid in zip(versions, get_grids(versions), strict=True)
    ]
    return build_mosaic(rasters, "continuous")


def load_layer_features(session: Session, version: LayerVersionRecord, batch: int | None = None) -> Features:
    """Load the features of the vector layer `version` in its own CRS: all of them, or those of one stored `batch`."""
    crs = version.contents.crs
    assert crs
    return load_features(session, version.id, crs, batch)


def is_same_data(version: LayerVersionRecord, other: LayerVersionRecord) -> bool:
    """Return True if both versions were read in the same way from the same bytes, whatever their names."""
    return version.id == other.id or (
        version.role == other.role
        and bool(version.checksums)
        and sorted((version.checksums or {}).values()) == sorted((other.checksums or {}).values())
        and version.options.model_dump(exclude={"name"}) == other.options.model_dump(exclude={"name"})
    )


def build_version_reference(version: LayerVersionRecord) -> VersionReference:
    """Return the ids, number and name of `version`."""
    return VersionReference(layer_id=version.layer_id, version_id=version.id, version=version.number, name=version.name)


def get_cached_feature_file(
    session: Session,
    cache: DiskCache,
    version: LayerVersionRecord,
    kind: str,
    write_file: Callable[[Features, Path], None],
) -> Path:
    """Return the file of `kind` for `version` in `cache`. `write_file` builds a missing one from the features."""
    return cache.scope_to_project(version.project_id).get_or_build(
        f"{kind} {version.id}",
        lambda path: write_file(load_layer_features(session, version), path),
        on_miss=partial(release_if_read_only, session),
    )
