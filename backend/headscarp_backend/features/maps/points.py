"""Read a map's values at points."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from sqlalchemy.orm import Session

from headscarp.arrays import Floats, Integers, Mask
from headscarp.grids.crs import LONLAT_CRS
from headscarp.maps.classification import get_class_indices
from headscarp.maps.tiles import CogOverviewRaster
from headscarp.results import SUSCEPTIBILITY_FILE, ClassArea
from headscarp_backend.features.maps.files import GOVERNING_FILE, get_map_file, list_raster_names
from headscarp_backend.features.maps.readiness import get_class_areas
from headscarp_backend.features.maps.schemas import Place, PointView
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.files import get_cached_path
from headscarp_backend.storage.orm import MapRecord
from headscarp_backend.storage.schemas.maps import EnvelopeMember


def sample_map(
    session: Session, cache: DiskCache, map: MapRecord, points: Sequence[Place], file_name: str = SUSCEPTIBILITY_FILE
) -> tuple[Floats, tuple[Mask, Integers, Integers]]:
    """Return the values of the raster `file_name` at `points`, and their cells as `Grid.locate_points` returns them.

    The value is NaN where the raster has no data, and outside its grid.
    """
    return _sample_file(get_cached_path(session, cache, get_map_file(session, map, file_name)), map, points)


def _sample_file(path: Path, map: MapRecord, points: Sequence[Place]) -> tuple[Floats, tuple[Mask, Integers, Integers]]:
    grid = map.grid.to_grid()
    longitudes = np.array([point.lon for point in points])
    latitudes = np.array([point.lat for point in points])
    is_inside, rows, columns = grid.locate_points(longitudes, latitudes, LONLAT_CRS)
    values = np.full(len(points), np.nan)
    values[is_inside] = CogOverviewRaster(path, grid, use_cache=True).read_cells(rows, columns)
    return values, (is_inside, rows, columns)


def read_point_value(
    session: Session, cache: DiskCache, map: MapRecord, point: Place, include_diagnostics: bool
) -> PointView:
    """Return the values at `point` of `map`, which is a `DetachedMap`. The usual request needs no query."""
    if include_diagnostics or not (map.class_areas and map.susceptibility_file):
        return read_point_values(session, cache, session.get_one(MapRecord, map.id), [point], include_diagnostics)[0]
    susceptibility, _ = _sample_file(get_cached_path(session, cache, map.susceptibility_file), map, [point])
    return _build_point_views(susceptibility, map.class_areas, {})[0]


def read_point_values(
    session: Session, cache: DiskCache, map: MapRecord, points: Sequence[Place], include_diagnostics: bool
) -> list[PointView]:
    """Return the index and class of `map` at `points`, and with `include_diagnostics` its other rasters' values."""
    classes = get_class_areas(map)
    susceptibility, _ = sample_map(session, cache, map, points)
    diagnostic_names = list_raster_names(session, map)[1:] if include_diagnostics else []
    diagnostics = {
        name: sample_map(session, cache, map, points, f"{name}.tif")[0].tolist() for name in diagnostic_names
    }
    views = _build_point_views(susceptibility, classes, diagnostics)
    if include_diagnostics and map.provenance.members:
        for view, members in zip(views, read_governing_members(session, cache, map, points), strict=True):
            if members:
                view.governed_by = [member.label for member in members]
    return views


def _build_point_views(
    susceptibility: Floats, classes: Sequence[ClassArea], diagnostics: Mapping[str, list[float]]
) -> list[PointView]:
    views = [PointView(susceptibility=None, class_name=None)] * len(susceptibility)
    mapped_indices = np.flatnonzero(~np.isnan(susceptibility))
    class_indices = get_class_indices(susceptibility[mapped_indices], classes)
    for index, class_index in zip(mapped_indices, class_indices, strict=True):
        diagnostic_values = {
            name: None if math.isnan(values[index]) else values[index] for name, values in diagnostics.items()
        }
        views[index] = PointView(
            susceptibility=susceptibility[index].item(), class_name=classes[class_index].name, **diagnostic_values
        )
    return views


def read_governing_members(
    session: Session, cache: DiskCache, envelope: MapRecord, points: Sequence[Place]
) -> list[list[EnvelopeMember]]:
    """Return, for each of `points`, the members of `envelope` that are in its worst class there."""
    bit_sets, _ = sample_map(session, cache, envelope, points, GOVERNING_FILE)
    members = envelope.provenance.members
    return [
        [member for index, member in enumerate(members) if bits >> index & 1]
        for bits in np.nan_to_num(bit_sets).astype(int).tolist()
    ]
