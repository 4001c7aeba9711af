"""The responses of the job routes, and the typed result of a site check."""

import uuid
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, computed_field

from headscarp.grids.crs import Bounds
from headscarp.readers.audit import Audit
from headscarp.sites.flags import Flag
from headscarp.tables import Table
from headscarp_backend.broker import JobKind
from headscarp_backend.errors import Problem
from headscarp_backend.jobs.service import JobStatus

_MIN_PROGRESS_FOR_ESTIMATE = 5


class JobView(BaseModel):
    """The status, progress and outcome of a job."""

    model_config = ConfigDict(from_attributes=True)

    id: uuid.UUID
    project_id: uuid.UUID
    kind: JobKind
    title: str
    status: JobStatus
    progress: int = Field(ge=0, le=100)
    message: str
    result: dict[str, Any] | None
    error: Problem | None
    created_at: datetime
    started_at: datetime | None
    started_from: int = Field(0, exclude=True)

    @computed_field(description="Estimated from its progress rate. Null unless it is running and has gained 5%.")  # type: ignore[prop-decorator]
    @property
    def seconds_left(self) -> int | None:
        """The remaining time, extrapolated linearly from the progress of the current attempt."""
        progress_gain = self.progress - self.started_from
        if self.status != "running" or not self.started_at or progress_gain < _MIN_PROGRESS_FOR_ESTIMATE:
            return None
        elapsed_seconds = (datetime.now(UTC) - self.started_at).total_seconds()
        return max(0, round(elapsed_seconds * (100 - self.progress) / progress_gain))


class FlagCount(Flag):
    """A flag, and the number of sites that have it."""

    sites: int


class SiteCheckResult(BaseModel):
    """The result of a `sites` job. The fields after `audit` are unset while the audit has a question."""

    publication_id: uuid.UUID
    status: Literal["needs_input", "ready"]
    audit: Audit
    sites: int | None = None
    totals: Table | None = None
    note: str | None = None
    flags: list[FlagCount] | None = None
    bounds: Bounds | None = Field(None, description="Of the sites, in degrees.")
    name_field: str | None = Field(None, description="The attribute that names the sites.")
    attribute_columns: dict[str, str] = Field({}, description="The column of each attribute in the table `sites`.")
    tables: list[str] = Field(["totals", "sites"], description="The names under `/jobs/{id}/tables/`.")
    exposure: Table | None = Field(None, description="Null if the publication has no zoning.")
    district_layer: uuid.UUID | None = Field(None, description="The layer of the table `exposure_by_district`.")
    exposure_notes: list[str] = Field([], description="About values that could not be summed.")
    segment_count: int = 0
    first_segments: list[dict[str, Any]] = Field([], description="The highest-ranked segments, as GeoJSON features.")


class JobAccepted(BaseModel):
    """The id of the job that a request has queued."""

    job_id: uuid.UUID
