"""The audit log. The `Authorizer` records an event for each request that changes data, so routes do not have to."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.event import listen
from sqlalchemy.orm import Session

from headscarp_backend.storage.orm import (
    CredentialRecord,
    EventRecord,
    FileRecord,
    JobRecord,
    LayerRecord,
    MapRecord,
    MemberRecord,
    ProjectRecord,
    PublicationRecord,
    ScenarioRecord,
    StudyRecord,
    UserRecord,
)
from headscarp_backend.storage.orm.projects import ProjectScopedRecord

# Commands name only users and keys, so they need not load the raster libraries.
lazy from headscarp_backend.jobs.payloads import PublicationPayload

if TYPE_CHECKING:
    from headscarp_backend.features.accounts.callers import Caller

AuditSubject = ProjectScopedRecord | ProjectRecord | UserRecord | CredentialRecord

# An event's subject is the first of these types that its request added. The order matters, because a new project also
# adds a member, and a new user also adds a sign-in link.
_CREATED_RECORD_TYPES = (
    ProjectRecord,
    LayerRecord,
    StudyRecord,
    ScenarioRecord,
    PublicationRecord,
    MemberRecord,
    UserRecord,
    CredentialRecord,
)


@dataclass
class AuditRecorder:
    """The pending audit event of one request or command."""

    session: Session
    event: EventRecord | None = None
    subject: AuditSubject | None = None
    added_records: list[object] = field(default_factory=list)

    def track_added_records(self, caller: Caller | None) -> None:
        """Track the records that are added from now on, and attribute the jobs among them to `caller`."""

        def track_record(_: Session, record: object) -> None:
            self.added_records.append(record)
            if caller and isinstance(record, JobRecord):
                record.user_id = caller.user_id

        listen(self.session, "transient_to_pending", track_record)

    def begin_event(
        self, caller: Caller | None, action: str, subject: AuditSubject | None = None, deletes: bool = False
    ) -> None:
        """Begin the event of `action` on `subject`, unless an event has already begun.

        `caller` is None for a command. If `deletes` is true, `subject` is described at once, while it still exists.
        """
        if self.event:
            return
        self.event = EventRecord(action=action)
        if caller:
            self.event.user_id = caller.user_id
            self.event.user_name = caller.name
            self.event.key_name = caller.key_name
        if subject and deletes:
            self._set_event_subject(self.event, subject)
        else:
            self.subject = subject

    def save_event(self) -> None:
        """Add the pending event to the session. Call this after the change has succeeded and before its commit."""
        if not self.event:
            return
        self.session.flush()
        created_records = (
            record
            for record_type in _CREATED_RECORD_TYPES
            for record in self.added_records
            if isinstance(record, record_type)
        )
        subject = self.subject if isinstance(self.subject, UserRecord) else next(created_records, self.subject)
        if isinstance(subject, AuditSubject):
            self._set_event_subject(self.event, subject)
        file_names = [record.name for record in self.added_records if isinstance(record, FileRecord)]
        if file_names and isinstance(subject, LayerRecord):
            self.event.subject = ", ".join(file_names)
        if job := next((record for record in self.added_records if isinstance(record, JobRecord)), None):
            self.event.job_id = job.id
            # The publication itself is created later, by the job.
            if job.kind == "publication":
                self.event.subject = f"“{PublicationPayload.from_job(job).terms.title}”, from {self.event.subject}"
        self.session.add(self.event)

    def _set_event_subject(self, event: EventRecord, subject: AuditSubject) -> None:
        event.subject_id, event.subject = subject.id, _describe_subject(subject)
        project_id: uuid.UUID | None = (
            subject.id if isinstance(subject, ProjectRecord) else getattr(subject, "project_id", None)
        )
        if project_id:
            event.project_id = project_id
            event.project_name = self.session.scalar(select(ProjectRecord.name).where(ProjectRecord.id == project_id))


def _describe_subject(record: AuditSubject) -> str | None:
    """Return the text by which an event names `record`, even after the record has been deleted."""
    match record:
        case ProjectRecord() | LayerRecord():
            return record.name
        case StudyRecord() | ScenarioRecord():
            model_names = ", ".join(dict.fromkeys(model.name for model in record.settings.models))
            return f"the study of {_format_creation_time(record)} ({model_names})"
        case MapRecord():
            if not (model := record.provenance.model):
                return record.provenance.label
            run_description = f"{record.provenance.label} with {model.intervals} intervals"
            return f"{run_description}, in the study of {_format_creation_time(record)}"
        case PublicationRecord():
            return f"“{record.snapshot.title}”, version {record.number} ({'public' if record.is_public else 'private'})"
        case JobRecord():
            return record.title
        case MemberRecord():
            return f"{record.user.name} ({record.role})"
        case UserRecord():
            return record.name + " (administrator)" * record.is_administrator + " (disabled)" * record.is_disabled
        case CredentialRecord():
            return f"{record.name} ({record.scope}, of {record.user.name})" if record.kind == "key" else record.name
    return None


def _format_creation_time(record: ProjectScopedRecord) -> str:
    return f"{record.created_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
