"""The provenance of a map, and the scores of the model that computed it."""

import json
import uuid
from typing import Literal

from pydantic import BaseModel, Field

from headscarp.design import ValidationMethod
from headscarp.models.registry import AnyModelSettings
from headscarp.results import Metrics, RatioTable, RocCurve


class ModelProvenance(BaseModel):
    """The model that computed a map."""

    study_id: uuid.UUID
    """The id of the study or scenario that owns the map."""
    settings: AnyModelSettings
    intervals: int
    validation: ValidationMethod


class EnvelopeMember(BaseModel):
    """One of the maps that an envelope combines, as it was when the envelope was made."""

    run_id: uuid.UUID
    label: str = Field(description="What it maps, such as a type of landslide.")
    run_label: str
    study_id: uuid.UUID
    study_number: int
    auc: float
    landslides: int
    class_limits: list[float] = Field(description="Its lowest index, its class edges and its highest index.")


class MapProvenance(BaseModel):
    """The origin of a map. It never changes."""

    kind: Literal["run", "scenario", "envelope", "external"]
    label: str
    """A short name. For a run, it includes the settings that distinguish its model from the study's other models."""
    model: ModelProvenance | None = None
    """None if the map was not computed by a model of this installation."""
    origin: str | None = None
    """For a scenario, the description of its source run and changed layers."""
    members: list[EnvelopeMember] = []
    """For an envelope, the maps that it combines."""

    @property
    def study_id(self) -> uuid.UUID | None:
        """The id of the study or scenario that owns the map, if one does."""
        return self.model.study_id if self.model else None

    @property
    def description(self) -> str:
        """The label, with the model's interval count and a scenario's origin."""
        intervals = f"{self.model.intervals} intervals" if self.model else None
        return ", ".join(filter(None, [self.label, intervals, self.origin]))

    @property
    def geotiff_tags(self) -> dict[str, str]:
        """The tags that tell a scenario's or an envelope's GeoTIFF from a run's."""
        if self.members:
            return {"envelope_members": json.dumps([member.model_dump(mode="json") for member in self.members])}
        return {"scenario": self.origin} if self.origin else {}


class ModelScores(BaseModel):
    """The fields of a `RunResult` that describe the model. The other fields are columns of `MapRecord`."""

    metrics: Metrics
    roc: RocCurve
    frequency_ratios: list[RatioTable]
    outside_applicability: float | None = None
    device: str = "cpu"
    notes: list[str] = []
