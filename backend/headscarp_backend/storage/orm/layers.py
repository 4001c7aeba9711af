"""Layers, and the data of their versions."""

import uuid
from datetime import date

from sqlalchemy import ARRAY, JSON, Date, Double, ForeignKey, text
from sqlalchemy.orm import Mapped, declared_attr, mapped_column, relationship

from headscarp_backend.storage.orm.base import BaseRecord, PostgisType, cascading_foreign_key
from headscarp_backend.storage.orm.files import UploadRecord
from headscarp_backend.storage.orm.jobs import JobRecord
from headscarp_backend.storage.orm.json_columns import json_column, nullable_json_column
from headscarp_backend.storage.orm.projects import ProjectScopedRecord
lazy from headscarp.readers.audit import Audit, Question
lazy from headscarp_backend.storage.schemas.layers import LayerContents, StoredLayerOptions


class LayerVersionRecord(ProjectScopedRecord):
    """The immutable result of one import of a layer. It is kept while a layer, a study or a map refers to it."""

    __tablename__ = "layer_versions"

    layer_id: Mapped[uuid.UUID | None]
    """The layer that has or had this version. It may have been deleted."""
    number: Mapped[int] = mapped_column(server_default=text("1"))
    """Counts from 1 within the layer. A version that changes no data, as after a rename, keeps the number."""
    role: Mapped[str]
    name: Mapped[str]
    options = json_column(lambda: StoredLayerOptions)
    audit = json_column(lambda: Audit)
    contents = json_column(lambda: LayerContents)
    checksums = nullable_json_column(lambda: dict[str, str], deferred=True)
    """The SHA-256 of each uploaded file, by name. They outlive the files."""


class LayerInputRecord(BaseRecord):
    """A layer version that a study or a map reads. It keeps the version from being deleted."""

    __abstract__ = True

    position: Mapped[int] = mapped_column(primary_key=True)
    version_id: Mapped[uuid.UUID] = mapped_column(
        ForeignKey("layer_versions.id", deferrable=True, initially="DEFERRED"), index=True
    )
    factor_name: Mapped[str | None]
    """The name by which models know the layer. None for a DEM, and for a layer that is not a factor."""

    @declared_attr
    def version(cls) -> Mapped[LayerVersionRecord]:
        """The layer version, which is loaded with this row."""
        return relationship(lazy="joined", innerjoin=True)


class RasterTileRecord(BaseRecord):
    """One block of a raster version, on the version's own grid. A block without any value has no row."""

    __tablename__ = "raster_tiles"

    version_id: Mapped[uuid.UUID] = cascading_foreign_key("layer_versions", primary_key=True)
    block: Mapped[int] = mapped_column(primary_key=True)
    rast: Mapped[bytes] = mapped_column(PostgisType("raster"))


class FeatureRecord(BaseRecord):
    """A batch of consecutive features of a vector version, in the version's own CRS. See `storage.features`."""

    __tablename__ = "features"

    version_id: Mapped[uuid.UUID] = cascading_foreign_key("layer_versions", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    """The index of the batch's first feature."""
    geom: Mapped[bytes] = mapped_column(PostgisType("geometry"))
    """A collection with one member for each feature. A feature without a location has an empty one."""
    feature_values: Mapped[list[float]] = mapped_column(ARRAY(Double))
    days: Mapped[list[date]] = mapped_column(ARRAY(Date))
    """A feature without a date has -infinity."""
    names: Mapped[list[str] | None] = mapped_column(JSON)
    attributes: Mapped[bytes | None]
    """An Arrow IPC stream of text columns."""


class LayerRecord(ProjectScopedRecord):
    """One input of a project, with its uploaded files and its current version."""

    __tablename__ = "layers"

    upload_id: Mapped[uuid.UUID] = cascading_foreign_key("uploads")
    position: Mapped[int] = mapped_column(default=0)
    """The layer's order among those of its upload."""
    job_id: Mapped[uuid.UUID] = cascading_foreign_key("jobs")
    """The layer's latest import job."""
    version_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("layer_versions.id"), index=True)
    placement_question = nullable_json_column(lambda: Question)
    """A question about the layer's location relative to the other layers. It is recomputed when they change."""
    answered_questions = json_column(lambda: list[Question], server_default=text("'[]'"))
    """The questions that its options answer, with their choices, so that an answer can be changed."""
    is_scenario_only: Mapped[bool] = mapped_column(server_default=text("false"))
    """Whether studies leave the layer out unless they name it."""
    replaces_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("layers.id", ondelete="SET NULL"), index=True)
    """The layer that takes over this one's files and version, once they are imported without a question."""
    similar_layer_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("layers.id", ondelete="SET NULL"), index=True)
    """A layer of which this one seems to be a corrected copy."""
    is_distinct: Mapped[bool] = mapped_column(server_default=text("false"))
    """Whether a user has said that the layer adds to those that it resembles."""

    upload: Mapped[UploadRecord] = relationship(lazy="joined", innerjoin=True)
    job: Mapped[JobRecord] = relationship(lazy="joined", innerjoin=True)
    version: Mapped[LayerVersionRecord | None] = relationship(lazy="joined")
    similar_layer: Mapped[LayerRecord | None] = relationship(
        foreign_keys=similar_layer_id, remote_side="LayerRecord.id", viewonly=True
    )

    @property
    def name(self) -> str:
        """The name of the current version, or the title of the first import until that has succeeded."""
        return self.version.name if self.version else self.job.title
