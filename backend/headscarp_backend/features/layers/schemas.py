"""The requests and responses of the layer routes."""

import json
import uuid
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from headscarp.grids.crs import Bounds, compute_lonlat_bounds
from headscarp.grids.rasters import FactorKind
from headscarp.readers.audit import Audit, Question
from headscarp.readers.options import LayerOptions, LayerRole
from headscarp_backend.features.layers.colors import build_layer_legend
from headscarp_backend.features.layers.service import (
    LayerStatus,
    LayerUse,
    get_layer_audit,
    get_layer_options,
    get_layer_role,
    get_layer_status,
)
from headscarp_backend.features.tiles.colors import LegendEntry
from headscarp_backend.storage.orm import LayerRecord
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.layers import LayerContents


class LayerChange(LayerOptions, LayerUse):
    """Changes to a layer's role and options. An omitted field is unchanged, and null resets an option."""

    role: LayerRole | None = None

    @property
    def option_values(self) -> dict[str, Any]:
        """The import options that the request sets."""
        return self.model_dump(exclude_unset=True, include=set(LayerOptions.model_fields))


class UploadFields(LayerChange):
    """The form fields of an upload: the layer's role, which `replaces` makes optional, and its import options."""

    @model_validator(mode="after")
    def _check_role(self) -> Self:
        if not self.role and not self.replaces:
            raise ValueError("role is required, unless replaces names a layer")
        return self

    @field_validator("class_names", mode="before")
    @classmethod
    def _parse_class_names(cls, text: Any) -> Any:
        return json.loads(text) if isinstance(text, str) else text


class LayerClass(BaseModel):
    """A class of a categorical layer."""

    label: str = Field(description="Its code or text in the file, which is its key in the option `class_names`.")
    name: str


class LayerView(BaseModel):
    """A layer, with the audit and contents of its current version."""

    id: uuid.UUID
    project_id: uuid.UUID
    job_id: uuid.UUID = Field(description="The id of its latest import job.")
    version_id: uuid.UUID | None
    version: int | None = Field(description="Counts from 1, and rises when the layer's data change.")
    name: str
    role: LayerRole
    status: LayerStatus
    kind: FactorKind | None = Field(description="Null for a layer that is not a factor.")
    audit: Audit
    options: LayerOptions
    counts: dict[str, int]
    grid: GridRecord | None = Field(description="A raster's own grid.")
    bounds: Bounds | None = Field(description="West, south, east and north, in degrees.")
    preview: Literal["tiles", "features"] | None = Field(description="The route that serves its preview.")
    legend: list[LegendEntry]
    classes: list[LayerClass]
    categories: dict[str, dict[str, int]] = Field(
        description="For each attribute by which a study can filter or split an inventory, the landslides by value."
    )
    answered_questions: list[Question] = Field(description="Earlier questions. Any of their choices can be sent again.")
    scenario_only: bool = Field(description="Whether studies leave it out unless they name it.")
    replaces: uuid.UUID | None = Field(description="The layer that this upload will replace, once it has no question.")

    @classmethod
    def from_record(cls, layer: LayerRecord) -> LayerView:
        """Describe `layer`, which has no version until its first import has succeeded."""
        version = layer.version
        contents = version.contents if version else LayerContents()
        has_data = version is not None and not version.audit.question
        file_labels = {name: label for label, name in (get_layer_options(layer).class_names or {}).items()}
        return cls(
            id=layer.id,
            project_id=layer.project_id,
            job_id=layer.job_id,
            version_id=layer.version_id,
            version=version.number if version else None,
            name=layer.name,
            role=get_layer_role(layer),
            status=get_layer_status(layer),
            kind=contents.kind,
            audit=get_layer_audit(layer),
            options=get_layer_options(layer),
            counts=contents.counts,
            grid=contents.grid,
            bounds=compute_lonlat_bounds(contents.bounds, contents.crs) if contents.bounds and contents.crs else None,
            preview=("tiles" if contents.grid else "features") if has_data else None,
            legend=build_layer_legend(contents),
            classes=[LayerClass(label=file_labels.get(name, name), name=name) for _, name in contents.labels],
            categories=contents.categories,
            answered_questions=layer.answered_questions,
            scenario_only=layer.is_scenario_only,
            replaces=layer.replaces_id,
        )
