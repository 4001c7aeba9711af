"""The jobs table."""

import uuid
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from headscarp_backend.storage.orm.base import CreationTimestamp, Json
from headscarp_backend.storage.orm.json_columns import nullable_json_column
from headscarp_backend.storage.orm.projects import ProjectScopedRecord
lazy from headscarp_backend.errors import Problem


class JobRecord(ProjectScopedRecord):
    """A unit of background work. This row owns the job's state, and the broker carries only its id."""

    __tablename__ = "jobs"
    __table_args__ = (Index("jobs_active_index", "status", postgresql_where=text("status IN ('accepted', 'running')")),)

    kind: Mapped[str]
    title: Mapped[str]
    user_id: Mapped[uuid.UUID | None] = mapped_column(ForeignKey("users.id", ondelete="SET NULL"), index=True)
    """The user whose request queued the job. Null if a worker queued it."""
    arguments: Mapped[Json]
    """Its type depends on `kind`. Read it with the `from_job` method of a class in `jobs.payloads`."""
    status: Mapped[str] = mapped_column(default="accepted")
    progress: Mapped[int] = mapped_column(default=0)
    message: Mapped[str] = mapped_column(default="Waiting for a worker")
    result: Mapped[Json | None]
    """Its type depends on `kind`. Read it with `parse_result`."""
    error = nullable_json_column(lambda: Problem)
    attempts: Mapped[int] = mapped_column(default=0)
    """The number of attempts since the last checkpoint. All but the latest ended because the worker died."""
    setbacks: Mapped[int] = mapped_column(server_default=text("0"))
    """The number of transient database or disk failures since the last checkpoint."""
    claim: Mapped[uuid.UUID | None]
    """The lease token, which is new for each attempt. Only the worker that holds it may write."""
    worker: Mapped[str | None]
    started_at: Mapped[datetime | None]
    """The start time of the latest attempt."""
    started_from: Mapped[int] = mapped_column(server_default=text("0"))
    """The value of `progress` at the start of the latest attempt."""
    seen_at: Mapped[CreationTimestamp]
    """The time at which the job was last sent to the broker, or of its worker's last heartbeat."""

    def parse_result[Result: BaseModel](self, result_type: type[Result]) -> Result:
        """Validate the result of this job, which must have succeeded, as `result_type`."""
        return result_type.model_validate(self.result)
