"""What studies, scenarios and scorings record about the layers that they were made from."""

import uuid
from typing import Literal

from pydantic import BaseModel, Field

from headscarp.results import Score


class VersionReference(BaseModel):
    """A layer version, with the name that it had. The reference stays readable after the version is deleted."""

    layer_id: uuid.UUID | None
    version_id: uuid.UUID
    version: int = Field(description="Counts from 1 within the layer, and rises when the layer's data change.")
    name: str


class OmittedLayer(BaseModel):
    """A layer of the project that a study did not read."""

    layer_id: uuid.UUID
    name: str
    role: str
    reason: Literal["not_selected", "scenario_only"]


class ChangedLayer(BaseModel):
    """A layer that a scenario reads and its source run does not."""

    factor: str | None = Field(description="The factor that it changes. Null for a tile of the DEM.")
    action: Literal["replace", "add"]
    layer_id: uuid.UUID | None
    layer_name: str
    version_id: uuid.UUID

    @property
    def description(self) -> str:
        """The change as a phrase."""
        target = f"“{self.factor}”" if self.factor else "the DEM"
        return f"“{self.layer_name}” {'added to' if self.action == 'add' else 'in place of'} {target}"


class ScenarioOrigin(BaseModel):
    """The run whose model a scenario applies, and every change since, including those of intermediate scenarios."""

    run_id: uuid.UUID
    run_label: str
    study_id: uuid.UUID
    study_number: int
    changes: list[ChangedLayer]
    trained_layer_ids: list[uuid.UUID] = Field([], description="The layers that the run's model was trained on.")

    @property
    def description(self) -> str:
        """The source run and the changes, as a phrase."""
        changes = " and ".join(change.description for change in self.changes) or "the same layers"
        return f"scenario of run {self.run_label} of study {self.study_number}, with {changes}"


class RunDifference(BaseModel):
    """A run's AUC minus an existing map's, both on the held-out samples that the existing map covers."""

    run_id: uuid.UUID
    run_auc: float
    difference: float = Field(description="Positive if the run is better.")
    interval: tuple[float, float] | None = Field(description="95%, paired, from resampling squares of ground.")


class ExistingMapResult(VersionReference):
    """The score of a layer with the role `existing_map` on a study's held-out landslides."""

    auc: float | None = Field(description="On the ground that the map covers. Null if it covers too little.")
    auc_interval: tuple[float, float] | None
    landslide_coverage: float = Field(description="The share of the held-out landslides that lie on the map.")
    area_coverage: float = Field(description="The share of the held-out background that lies on the map.")
    gaps_as_lowest: Score | None = Field(description="The score if uncovered ground ranks lowest. Null without gaps.")
    notes: list[str]
    differences: list[RunDifference] = Field([], description="One for each finished run.")
