"""Susceptibility maps, whatever produced them."""

import uuid
from typing import Protocol

from sqlalchemy.orm import Mapped, relationship

from headscarp_backend.storage.orm.base import cascading_foreign_key
from headscarp_backend.storage.orm.files import FileRecord
from headscarp_backend.storage.orm.jobs import JobRecord
from headscarp_backend.storage.orm.json_columns import json_column, json_field_property, nullable_json_column
from headscarp_backend.storage.orm.layers import LayerInputRecord
from headscarp_backend.storage.orm.projects import ProjectScopedRecord
lazy from headscarp.design import Classing
lazy from headscarp.results import ClassArea, Distribution, Metrics, RateCurves
lazy from headscarp_backend.errors import Problem
lazy from headscarp_backend.storage.schemas.grids import GridRecord
lazy from headscarp_backend.storage.schemas.maps import MapProvenance, ModelScores


class MapProducer(Protocol):
    """The state of work that computes a map in stages. A study's run is such a producer."""

    @property
    def error(self) -> Problem | None:
        """The reason why the map could not be computed."""

    @property
    def is_analysed(self) -> bool:
        """Whether the rasters and scores that follow the susceptibility raster are stored."""

    @property
    def jobs(self) -> tuple[JobRecord | None, ...]:
        """The jobs of the stages, in their order."""


class MapInputRecord(LayerInputRecord):
    """A layer version that a map was computed from."""

    __tablename__ = "map_inputs"

    map_id: Mapped[uuid.UUID] = cascading_foreign_key("maps", primary_key=True, sort_order=-1)
    class_labels = nullable_json_column(lambda: list[tuple[float, str]])
    """The names by which the map's model knows the version's classes, if they are not the version's own."""


class MapRecord(ProjectScopedRecord):
    """A susceptibility raster with its classes and provenance. Its files have its id as `map_id`.

    The row exists from the moment that the map is requested. Its classes and files are stored later, in one
    transaction. The REST API calls its id a run id.
    """

    __tablename__ = "maps"

    grid = json_column(lambda: GridRecord)
    provenance = json_column(lambda: MapProvenance)
    classing = json_column(lambda: Classing)
    class_areas = nullable_json_column(lambda: list[ClassArea])
    """None until the map has been computed."""
    distribution = nullable_json_column(lambda: Distribution, deferred_group="results")
    rates = nullable_json_column(lambda: RateCurves, deferred_group="results")
    scores = nullable_json_column(lambda: ModelScores, deferred_group="results")
    """None if no model computed the map."""
    metrics = json_field_property(scores, "metrics", lambda: Metrics)

    inputs: Mapped[list[MapInputRecord]] = relationship(
        order_by=MapInputRecord.position, cascade="all, delete-orphan", passive_deletes=True
    )
    producer: Mapped[MapProducer | None] = relationship("RunRecord", viewonly=True)
    susceptibility_file: Mapped[FileRecord | None] = relationship(
        primaryjoin="and_(FileRecord.map_id == MapRecord.id, FileRecord.name == 'susceptibility.tif')",
        viewonly=True,
        lazy="raise",
    )
    """Readable only if the query that loaded the map has also loaded this."""

    @property
    def is_ready(self) -> bool:
        """Whether the susceptibility raster and its classes are stored."""
        return self.class_areas is not None
