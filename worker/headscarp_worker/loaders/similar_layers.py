"""Find the layer of which a newly imported one seems to be a corrected copy."""

import uuid

import numpy as np
import shapely
from sqlalchemy.orm import Session

from headscarp.arrays import Floats
from headscarp.grids.crs import compute_lonlat_bounds, transform_points
from headscarp.grids.rasters import Raster
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.near_copies import (
    compute_bounds_overlap,
    has_matching_cells,
    has_matching_points,
    is_revised_name,
)
from headscarp.readers.options import AREA_ROLES, INVENTORY_ROLES
from headscarp_backend.features.layers.service import list_project_layers
from headscarp_backend.features.layers.versions import is_same_data, load_layer_features, open_layer_raster
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerRecord, LayerVersionRecord

# A study joins, or trains on, all the layers of these roles. It refuses two DEMs of the same ground by itself.
_JOINED_ROLES = (*INVENTORY_ROLES, *AREA_ROLES, "factor", "imagery", "features")
_SELECTION_OPTIONS = {"band", "source", "index", "field", "filter_field", "filter_values"}
_MIN_NAMESAKE_OVERLAP = 0.5
_MIN_AREA_OVERLAP = 0.8
_MAX_RANGE_DIFFERENCE = 0.2


class SimilarLayerFinder:
    """Compares the layers of one import with the other layers of their project."""

    def __init__(self, resources: Resources, session: Session) -> None:
        self._resources = resources
        self._session = session
        self._raster_samples: dict[uuid.UUID, tuple[int, Floats]] = {}

    def sample_raster(self, version_id: uuid.UUID, layer: ImportedLayer) -> None:
        """Keep one block with data of `layer`. Other connections cannot read `version_id` before it is committed."""
        if layer.role not in _JOINED_ROLES or not isinstance(layer.data, Raster):
            return
        blocks = layer.data.grid.blocks
        for index in np.roll(np.arange(len(blocks)), len(blocks) // 2).tolist():
            if not np.isnan(values := layer.data.read(blocks[index])).all():
                self._raster_samples[version_id] = index, values
                return

    def find_similar_layer(self, layer: LayerRecord) -> LayerRecord | None:
        """Return the latest layer of another upload that `layer` nearly copies. The project must be locked."""
        version = layer.version
        if not version or version.audit.question or version.role not in _JOINED_ROLES:
            return None
        for other in reversed(list_project_layers(self._session, layer.project_id)):
            # Of a pair, only one layer asks, and its answer also stands when the other is imported again.
            is_settled = other.similar_layer_id == layer.id or (
                other.is_distinct and other.created_at > layer.created_at
            )
            if is_settled or other.upload_id == layer.upload_id or other.is_scenario_only:
                continue
            if other.version and self._is_near_copy(version, other.version):
                return other
        return None

    def _is_near_copy(self, version: LayerVersionRecord, other: LayerVersionRecord) -> bool:
        if other.role != version.role or other.audit.question:
            return False
        # A study drops exact duplicates by itself, and two selections from the same files are deliberate.
        selection, other_selection = (item.options.model_dump(include=_SELECTION_OPTIONS) for item in (version, other))
        if is_same_data(version, other) or (version.checksums == other.checksums and selection != other_selection):
            return False
        overlap = _compute_overlap(version, other)
        if is_revised_name(version.name, other.name) and overlap >= _MIN_NAMESAKE_OVERLAP:
            return True
        if version.role in AREA_ROLES:
            return overlap >= _MIN_AREA_OVERLAP
        if version.contents.grid:
            return self._has_matching_raster(version, other)
        if version.role == "factor":
            return False
        crs = version.contents.crs
        assert crs
        return has_matching_points(self._load_centers(version, crs), self._load_centers(other, crs))

    def _has_matching_raster(self, version: LayerVersionRecord, other: LayerVersionRecord) -> bool:
        value_range, other_range = version.contents.value_range, other.contents.value_range
        if version.id not in self._raster_samples or version.contents.grid != other.contents.grid:
            return False
        if not value_range or not other_range:
            return False
        # A correction may remove outliers at one end of the range, but one end is enough to rule most layers out.
        tolerance = _MAX_RANGE_DIFFERENCE * min(np.ptp(value_range), np.ptp(other_range))
        if np.abs(np.subtract(value_range, other_range)).min() > tolerance:
            return False
        block_index, values = self._raster_samples[version.id]
        raster = open_layer_raster(self._resources.engine, [other])
        return has_matching_cells(values, raster.read(raster.grid.blocks[block_index]))

    def _load_centers(self, version: LayerVersionRecord, crs: str) -> Floats:
        """Return the centre, in `crs`, of the bounding box of each feature of `version`."""
        features = load_layer_features(self._session, version)
        bounds = shapely.bounds(features.geometries)
        x, y = ((bounds[:, :2] + bounds[:, 2:]) / 2).T
        return np.column_stack(transform_points(x, y, features.crs, crs))


def _compute_overlap(version: LayerVersionRecord, other: LayerVersionRecord) -> float:
    first, second = (
        contents.bounds and contents.crs and compute_lonlat_bounds(contents.bounds, contents.crs)
        for contents in (version.contents, other.contents)
    )
    return compute_bounds_overlap(first, second) if first and second else 0
