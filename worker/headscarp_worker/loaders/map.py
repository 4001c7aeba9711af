"""Load a stored map, its layers and its model."""

import uuid
from pathlib import Path

from sqlalchemy.orm import undefer_group

from headscarp.derived.settings import TerrainSettings
from headscarp.grids.rasters import Raster, save
from headscarp.maps.cog import read_cog
from headscarp.progress import Progress
from headscarp.results import (
    APPLICABILITY_FILE,
    CLASS_CHANGE_FILE,
    MODEL_FILE,
    SLOPE_UNITS_FILE,
    SUSCEPTIBILITY_FILE,
    UNSURVEYED_FILE,
)
from headscarp.runs.artifact import ModelArtifact
from headscarp.units.cells import MappedCells
from headscarp_backend.features.layers.selection import list_layer_inputs
from headscarp_backend.features.maps.files import get_map_file, list_raster_names
from headscarp_backend.features.maps.readiness import get_model_provenance
from headscarp_backend.features.studies.queries import get_map_owner
from headscarp_backend.resources import Resources
from headscarp_backend.storage.files import copy_file_to_path
from headscarp_backend.storage.orm import MapRecord
from headscarp_backend.storage.schemas.study_settings import StudySettings
from headscarp_worker.loaders.factors import LoadedFactors
from headscarp_worker.loaders.layers import LayerLoader


def copy_map_file(resources: Resources, map_id: uuid.UUID, name: str, directory: Path) -> Path:
    """Copy the file `name` of `map_id` into `directory`. A cache entry could be evicted during a long job."""
    with resources.begin_transaction() as session:
        file = get_map_file(session, session.get_one(MapRecord, map_id), name)
        return copy_file_to_path(session, file, directory / f"{map_id} {name}")


class StoredMap:
    """The map `map_id` and the layers that it comes from, as they were when this object was created."""

    def __init__(self, resources: Resources, map_id: uuid.UUID) -> None:
        self._resources = resources
        self.settings: StudySettings | None = None
        """The settings that its model was trained with. None if it has no model."""
        with resources.begin_transaction() as session:
            self.record = session.get_one(MapRecord, map_id, options=[undefer_group("results")])
            inputs = list_layer_inputs(self.record.inputs)
            if self.record.provenance.model:
                self.settings = get_map_owner(session, self.record).settings
        terrain_settings = self.settings.terrain if self.settings else TerrainSettings()
        self.layers = LayerLoader(
            resources,
            self.record.project_id,
            inputs,
            self.record.grid.to_grid(),
            terrain_settings,
            self.settings.filter if self.settings else None,
        )

    @property
    def requires_dates(self) -> bool:
        """Whether landslides without a date were left out of the map's study."""
        return self.settings is not None and self.settings.requires_dates

    def load_susceptibility(self, scratch_directory: Path, progress: Progress) -> Raster:
        """Return the map's index as an uncompressed raster, which stays valid after `scratch_directory` is removed."""
        path = copy_map_file(self._resources, self.record.id, SUSCEPTIBILITY_FILE, scratch_directory)
        return save(read_cog(path, self.layers.grid), progress=progress.begin_stage(0, 1, "Reading the map"))

    def load_unsurveyed(self, scratch_directory: Path) -> Raster | None:
        """Return the ground that the map's study inferred to be unsurveyed, or None if it inferred none."""
        return self._load_optional_raster(UNSURVEYED_FILE, scratch_directory)

    def load_applicability(self, scratch_directory: Path) -> Raster | None:
        """Return the map's area of applicability, or None if it has none."""
        return self._load_optional_raster(APPLICABILITY_FILE, scratch_directory)

    def load_class_change(self, scratch_directory: Path) -> Raster | None:
        """Return the fraction of the ensemble's members that give each cell another class, or None if it has none."""
        return self._load_optional_raster(CLASS_CHANGE_FILE, scratch_directory)

    def load_unit_labels(self, scratch_directory: Path) -> Raster | None:
        """Return the id of each cell's slope unit, or None if the map's units are cells."""
        return self._load_optional_raster(SLOPE_UNITS_FILE, scratch_directory)

    def load_model_artifact(
        self, factors: LoadedFactors, scratch_directory: Path, cells: MappedCells | None = None
    ) -> ModelArtifact:
        """Return the map's model, reading `factors`. If they are not the map's own, give their mapped `cells`."""
        path = copy_map_file(self._resources, self.record.id, MODEL_FILE, scratch_directory)
        unit_labels = self.load_unit_labels(scratch_directory)
        return ModelArtifact.load(path, get_model_provenance(self.record).settings, *factors, cells, unit_labels)

    def _load_optional_raster(self, name: str, scratch_directory: Path) -> Raster | None:
        """Return the map's file `name` as an uncompressed raster, if it has one. `scratch_directory` gains no file."""
        with self._resources.begin_transaction() as session:
            if Path(name).stem not in list_raster_names(session, self.record):
                return None
        path = copy_map_file(self._resources, self.record.id, name, scratch_directory)
        raster = save(read_cog(path, self.layers.grid))
        path.unlink()
        return raster
