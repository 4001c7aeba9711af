"""The tasks and the partial results of active jobs. No route reads them."""

import uuid
from datetime import datetime

from sqlalchemy import Double, Integer, UniqueConstraint, func
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from headscarp_backend.storage.orm.base import BaseRecord, UuidPrimaryKey, cascading_foreign_key


class CheckpointRecord(BaseRecord):
    """One chunk of a checkpoint, which is the result of one item of a stage."""

    __tablename__ = "checkpoints"

    job_id: Mapped[uuid.UUID] = cascading_foreign_key("jobs", primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class TaskRecord(BaseRecord):
    """A fold or a range of blocks that any eligible worker may compute for a running study."""

    __tablename__ = "tasks"
    __table_args__ = (UniqueConstraint("claim", "scope", "stage", "number", name="tasks_number_key"),)

    id: Mapped[UuidPrimaryKey]
    job_id: Mapped[uuid.UUID] = cascading_foreign_key("jobs")
    claim: Mapped[uuid.UUID]
    """The job's lease token. The task is void once the job has a different one."""
    scope: Mapped[str]
    """The id of the run, or `factors` for the terrain factors that all runs share."""
    stage: Mapped[str]
    number: Mapped[int]
    """The position among the stage's tasks."""
    indices: Mapped[list[int]] = mapped_column(ARRAY(Integer))
    """The stage's items that the task computes."""
    digest: Mapped[str]
    parameters: Mapped[list[float]] = mapped_column(ARRAY(Double))
    status: Mapped[str]
    """`pending`, `leased`, `superseded` (leased, but the job's owner has completed the stage) or `finished`."""
    worker: Mapped[str | None]
    """The worker that leased it, or for which a pending task is reserved."""
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())
    """The same for all tasks of a stage."""
