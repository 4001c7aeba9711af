"""The request and response bodies of the study and run routes."""

import uuid
from datetime import date, datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from headscarp.design import Classing, FrozenSettings, ShortName, ValidationMethod
from headscarp.grids.crs import Bounds
from headscarp.readers.options import ShortText
from headscarp.results import (
    ClassArea,
    Distribution,
    Metrics,
    RateCurves,
    RatioTable,
    RocCurve,
    StudySummary,
)
from headscarp_backend.errors import Problem
from headscarp_backend.features.tiles.colors import LegendEntry
from headscarp_backend.jobs.service import JobStatus
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.layers import LayerContents
from headscarp_backend.storage.schemas.maps import EnvelopeMember
from headscarp_backend.storage.schemas.provenance import (
    ExistingMapResult,
    OmittedLayer,
    ScenarioOrigin,
    VersionReference,
)
from headscarp_backend.storage.schemas.study_settings import StudySettings


class Source(BaseModel):
    """A layer version that a study read."""

    version_id: uuid.UUID = Field(description="A layer that still has this `version_id` is unchanged since the study.")
    role: str
    name: str = Field(description="The layer's name or, for a factor, its name in the study.")
    layer_id: uuid.UUID | None
    layer_name: str = Field(description="The layer's name at the time.")
    version: int
    imported_at: datetime
    state: Literal["current", "replaced", "deleted"] = Field(description="A layer that was only renamed is current.")
    latest_name: str | None = Field(description="Null if the layer has been deleted.")
    latest_version: int | None


class ValueDifference(BaseModel):
    """A value that differs between two studies."""

    field: str = Field(description="A dotted path, such as `sampling.ratio`.")
    first: Any
    second: Any


class LayerDifference(BaseModel):
    """A layer that only one of two studies read, or that they read with different data."""

    change: Literal["only_first", "only_second", "changed"]
    first: Source | None
    second: Source | None
    details: list[ValueDifference] = Field(description="For `changed`: its checksums, options, counts and ranges.")


class StudyComparison(BaseModel):
    """The differences between two studies. All three lists are empty if one repeats the other."""

    layers: list[LayerDifference]
    settings: list[ValueDifference]
    counts: list[ValueDifference] = Field(description="The cells, records and factors that the studies ended up with.")


class StudyChange(FrozenSettings):
    """The new name of a study or scenario."""

    name: ShortText | None = Field(description="Null removes the name.")


class DensityRequest(FrozenSettings):
    """The settings of a map of landslide density."""

    radius: float | None = Field(None, gt=0, le=1e6, description="In metres. The default is that of rs_icm.")
    levels: int = Field(6, ge=2, le=20)


class DensityMap(BaseModel):
    """The result of a density map job."""

    radius: float = Field(description="In metres.")
    edges: list[float] = Field(description="The landslides per km² between the levels.")
    legend: list[LegendEntry]
    grid: GridRecord


class ScoringView(BaseModel):
    """A map's score against a newer inventory."""

    id: uuid.UUID = Field(description="The id of the job that computed it.")
    run_id: uuid.UUID
    run_label: str
    study_id: uuid.UUID | None
    study_number: int | None
    inventory: VersionReference | None
    surveyed_area: VersionReference | None = Field(description="Null if the study's was used.")
    since: date | None
    result: dict[str, Any] = Field(description="As the job's result.")
    created_at: datetime


class EnvelopeRequest(FrozenSettings):
    """The runs whose worst class to map."""

    runs: list[uuid.UUID] = Field(min_length=2, max_length=12, description="They need one grid and one class count.")
    labels: list[ShortText] = Field([], description="One for each run. By default its landslide type or study's name.")
    name: ShortText | None = None

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if len(set(self.runs)) < len(self.runs):
            raise ValueError("runs must not repeat an id")
        if self.labels and not len(set(self.labels)) == len(self.labels) == len(self.runs):
            raise ValueError(f"labels must hold {len(self.runs)} different names, got {self.labels}")
        return self


class EnvelopeAccepted(BaseModel):
    """The ids of a new envelope and of its job."""

    id: uuid.UUID
    job_id: uuid.UUID


class EnvelopeView(BaseModel):
    """A map of the worst class of several runs. `/runs/{id}` has its classes."""

    id: uuid.UUID
    name: str
    status: JobStatus
    job_id: uuid.UUID | None = Field(description="Null once the envelope is ready.")
    error: Problem | None
    members: list[EnvelopeMember]
    legend: list[LegendEntry] = Field(description="The colours of its `governing` tiles.")
    created_at: datetime


class FactorRequest(FrozenSettings):
    """The name of the factor to prepare tiles for."""

    factor: ShortName


class FactorMap(BaseModel):
    """The result of a factor map job: the factor's classes or value range, and its legend."""

    contents: LayerContents
    legend: list[LegendEntry]


class RunSummary(BaseModel):
    """A run as its study lists it."""

    id: uuid.UUID
    study_id: uuid.UUID
    model: str
    label: str = Field(description="The model's name, with the settings that differ within the study.")
    settings: dict[str, Any]
    intervals: int
    status: JobStatus = Field(description="`dismissed` if its study was cancelled before the run had finished.")
    origin: ScenarioOrigin | None = Field(None, description="For a scenario, its source run and changed layers.")
    metrics: Metrics | None = Field(description="Null until the run has finished.")
    error: Problem | None = Field(description="Why the run failed, if it did.")


class ColouredClass(ClassArea):
    """A class of a map, with the hex colour that it has in tiles."""

    colour: str


class RunView(RunSummary):
    """A run with its scores, curves and classes."""

    validation: ValidationMethod
    roc: RocCurve | None = None
    rates: RateCurves | None = None
    distribution: Distribution | None = None
    classing: Classing = Classing()
    class_areas: list[ColouredClass] = []
    frequency_ratios: list[RatioTable] = Field(
        [], description="The ratios in the cells and landslides that the map's model was trained on."
    )
    maps: list[str] = Field([], description="The names of the rasters that are ready as GeoTIFFs and tiles.")
    outside_applicability: float | None = Field(
        None, description="The fraction of the area that is outside the applicability domain."
    )
    device: str = Field("cpu", description="cuda if a GPU trained the model or predicted its map.")
    notes: list[str] = []


class Changes(FrozenSettings):
    """The layers in which a scenario differs from the run whose model it applies."""

    replace: dict[ShortName, uuid.UUID] = Field({}, description="The id of a replacement layer for each factor name.")
    add: dict[ShortName, uuid.UUID] = Field(
        {}, description="The id of a layer of additional features for each distance factor."
    )
    dem: list[uuid.UUID] = Field([], description="The ids of the layers that are the tiles of a replacement DEM.")
    name: ShortText | None = Field(None, description="The scenario's name. It can be changed later.")

    @model_validator(mode="after")
    def _check_not_empty(self) -> Self:
        if not (self.replace or self.add or self.dem):
            raise ValueError("give at least one of replace, add and dem")
        return self


class StudyAccepted(BaseModel):
    """The ids of a new study or scenario and of its job."""

    id: uuid.UUID
    job_id: uuid.UUID
    siblings: list[StudyAccepted] = Field([], description="With `split_by`, the studies after the first.")


class StudyView(StudySummary):
    """A study or scenario. Its counts are 0 until its job has assigned the landslides to cells."""

    id: uuid.UUID
    number: int = Field(description="Unique within the project. It never changes, and is never used again.")
    name: str | None
    project_id: uuid.UUID
    job_id: uuid.UUID
    analysis_job_id: uuid.UUID | None = Field(description="The id of the job that explains and compares the runs.")
    applies_run: uuid.UUID | None = Field(description="For a scenario, the id of the run whose model it applies.")
    origin: ScenarioOrigin | None = Field(description="For a scenario, its source run and changed layers.")
    omitted_layers: list[OmittedLayer]
    existing_maps: list[ExistingMapResult]
    status: JobStatus
    settings: StudySettings
    grid: GridRecord
    bounds: Bounds | None
    runs: list[RunSummary]
    created_at: datetime


class ModelView(BaseModel):
    """A model that a study can run."""

    name: str
    is_default: bool
    settings_schema: dict[str, Any] = Field(description="JSON Schema, with the model's title and description.")
