"""The request and response bodies of the export routes."""

import uuid
from datetime import datetime

from pydantic import Field

from headscarp.design import FrozenSettings
from headscarp_backend.jobs.payloads import ExportName
from headscarp_backend.jobs.service import JobStatus
from headscarp_backend.storage.schemas.printing import FigureSettings, SheetSettings


class Export(FrozenSettings):
    """The file to export."""

    name: ExportName


class SheetSeriesView(SheetSettings):
    """A series of map sheets, whose PDF is the file of the job `job_id`.

    Once the job has succeeded, `scale` and `orientation` are those of the sheets.
    """

    job_id: uuid.UUID
    status: JobStatus
    sheet_count: int | None = Field(None, description="Null until the job has succeeded.")
    created_at: datetime


class FigureView(FigureSettings):
    """A figure of a study, which is the file of the job `job_id`."""

    job_id: uuid.UUID
    status: JobStatus
    created_at: datetime
