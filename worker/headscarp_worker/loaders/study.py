"""Load the study that a job is about."""

from typing import Protocol

from sqlalchemy.exc import NoResultFound
from sqlalchemy.orm import selectinload

from headscarp_backend.jobs.payloads import StudyJobPayload
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import JobRecord, RunRecord, StudyRecord
from headscarp_worker.loaders.layers import LayerLoader


class JobContext(Protocol):
    """A job, and the resources of the process that works on it."""

    @property
    def resources(self) -> Resources:
        """The database, broker and cache."""

    @property
    def job(self) -> JobRecord:
        """The job, whose arguments include `study_id`."""


class StoredStudy:
    """The study of `context.job` with its runs and layers, as they were when this object was created."""

    def __init__(self, context: JobContext) -> None:
        study_id = StudyJobPayload.from_job(context.job).study_id
        with context.resources.begin_transaction() as session:
            options = [selectinload(StudyRecord.runs).joinedload(RunRecord.map, innerjoin=True)]
            self.record = session.get_one(StudyRecord, study_id, options=options)
            self.layers = LayerLoader.from_study(context.resources, self.record)
        # Every study has runs and inputs, so this one was deleted between the queries.
        if not self.record.runs or not self.layers.inputs:
            raise NoResultFound
        self.settings = self.record.settings
