"""The typed arguments of each job kind.

Field names, or their aliases, are the keys of `jobs.arguments`. Jobs that an earlier release queued have them too, so
a key is never renamed, and a new field needs a default.
"""

import uuid
from datetime import date
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from headscarp.design import Classing
from headscarp.readers.options import LayerRole
from headscarp_backend.broker import JobKind
from headscarp_backend.jobs.service import enqueue_job
from headscarp_backend.storage.orm import JobRecord
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.layers import StoredLayerOptions
from headscarp_backend.storage.schemas.printing import FigureSettings, SheetSettings
from headscarp_backend.storage.schemas.publications import Terms
from headscarp_backend.storage.schemas.study_settings import ScreeningSettings

ExportName = Literal["report.pdf", "classes.tif", "classes.gpkg", "classes.qml"]


class JobPayload(BaseModel):
    """The arguments of a job. A subclass that sets `kind` can be queued."""

    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)

    kind: ClassVar[JobKind]

    @classmethod
    def from_job(cls, job: JobRecord) -> Self:
        """Parse the arguments of `job`. A base class reads the arguments that its subclasses share."""
        if job.kind != (expected_kind := getattr(cls, "kind", job.kind)):
            raise TypeError(f"{cls.__name__} requires a job of kind {expected_kind!r}, got {job.kind!r}.")
        return cls.model_validate(job.arguments)

    def enqueue(self, session: Session, project_id: uuid.UUID, title: str) -> JobRecord:
        """Add a job with these arguments to `project_id`. It is sent to the broker when `session` commits."""
        return enqueue_job(session, project_id, self.kind, title, self.model_dump(mode="json"))


class ImportPayload(JobPayload):
    """Read the uploaded files of a layer."""

    kind = "import"

    layer_id: uuid.UUID
    role: LayerRole
    options: StoredLayerOptions


class ScreeningPayload(JobPayload):
    """Measure the redundancy among a project's factors."""

    kind = "screening"

    settings: ScreeningSettings
    version_ids: list[uuid.UUID]
    grid: GridRecord


class StudyJobPayload(JobPayload):
    """The arguments that all jobs about one study share."""

    study_id: uuid.UUID


class StudyPayload(StudyJobPayload):
    """Train and map the runs of a study."""

    kind = "study"


class AnalysisPayload(StudyJobPayload):
    """Explain and compare the finished runs of a study."""

    kind = "analysis"


class FactorMapPayload(StudyJobPayload):
    """Store one factor of a study or scenario as a COG."""

    kind = "factor_map"

    factor: str


class DensityMapPayload(StudyJobPayload):
    """Map the density of a study's landslides."""

    kind = "density_map"

    radius: float | None
    level_count: int


class ScenarioPayload(JobPayload):
    """Compute the map of a scenario."""

    kind = "application"

    scenario_id: uuid.UUID = Field(alias="study_id")


class MapJobPayload(JobPayload):
    """The arguments that all jobs about one map share."""

    map_id: uuid.UUID = Field(alias="run_id")
    study_id: uuid.UUID | None
    """The study or scenario that owns the map. Deleting it cancels the job."""


class ClassesPayload(MapJobPayload):
    """Reclassify a map."""

    kind = "classes"

    classing: Classing


class EnvelopePayload(MapJobPayload):
    """Compute the worst class of several maps."""

    kind = "envelope"


class ExplanationPayload(MapJobPayload):
    """Explain a map's index at one cell."""

    kind = "explanation"

    row: int
    column: int
    publication_id: uuid.UUID | None = Field(default=None, exclude_if=lambda value: value is None)
    """Set if the request came through a publication. Withdrawing it cancels the job."""


class ScoringPayload(MapJobPayload):
    """Score a map against a newer inventory."""

    kind = "scoring"

    version_ids: list[uuid.UUID]
    since: date | None


class ExportPayload(MapJobPayload):
    """Export a map as one file."""

    kind = "report"

    name: ExportName


class ZoningJobPayload(MapJobPayload):
    """The arguments that publishing and previewing share."""

    terms: Terms
    edges: list[float]
    """The upper edges of the classes that `terms` refer to. Empty for an amendment."""
    version_ids: list[uuid.UUID]
    """The project's inventories when the job was queued."""
    publication_id: uuid.UUID | None = Field(default=None, exclude_if=lambda value: value is None)
    """The version to amend. `terms` then has only the new overrides and the sign-off."""


class PublicationPayload(ZoningJobPayload):
    """Publish a map, or an amendment of a publication."""

    kind = "publication"


class ZoningPreviewPayload(ZoningJobPayload):
    """Compute the zoning that publishing would give."""

    kind = "zoning_preview"


class ZoningChangesPayload(JobPayload):
    """Compare a publication with another version."""

    kind = "zoning_changes"

    publication_id: uuid.UUID
    old_publication_id: uuid.UUID


class SheetsPayload(JobPayload):
    """Draw a publication's map sheets."""

    kind = "sheets"

    publication_id: uuid.UUID
    settings: SheetSettings
    version_ids: list[uuid.UUID]
    """The reference layers to draw."""


class FigurePayload(StudyJobPayload):
    """Draw a figure of a study or scenario."""

    kind = "figure"

    settings: FigureSettings
    """With the names of the factors or the ids of the runs filled in."""


class SiteCheckPayload(JobPayload):
    """Check many sites against a publication."""

    kind = "sites"

    publication_id: uuid.UUID
    version_ids: list[uuid.UUID]
    """The layer that has the sites. Empty if they are in the job's own files, or in `source_job_id`."""
    options: StoredLayerOptions
    source_job_id: uuid.UUID | None = None
    """An earlier check whose sites are checked again."""
    district_version_id: uuid.UUID | None = None
    file_names: list[str] = []
    """This and the following names outlive the files and layers, so that the list of checks can show them."""
    layer_name: str | None = None
    district_layer_name: str | None = None
