"""Lock a project against concurrent changes, and delete the records that changes leave unreferenced."""

import uuid

from sqlalchemy import Text, cast, delete, exists, select
from sqlalchemy.orm import Session

from headscarp_backend.storage.orm import (
    FileRecord,
    JobRecord,
    LayerRecord,
    LayerVersionRecord,
    MapInputRecord,
    MapRecord,
    ProjectRecord,
    StudyInputRecord,
    UploadRecord,
)

SERVER_ERROR_CODES = ("disk_full", "database_unavailable", "out_of_memory", "worker_died")
"""The codes of failures after which an upload is kept, to be imported again."""


def delete_unreferenced_records(session: Session, project_id: uuid.UUID) -> None:
    """Delete the abandoned layers of `project_id`, its unreferenced uploads and versions, and its orphaned exports.

    A layer is abandoned if its first import was cancelled, or failed with a code outside `SERVER_ERROR_CODES`. The
    uploads of a failed or cancelled check of sites are also deleted.
    """
    has_input_error = (JobRecord.status == "failed") & JobRecord.error["code"].astext.not_in(SERVER_ERROR_CODES)
    is_import_abandoned = exists().where(
        JobRecord.id == LayerRecord.job_id, (JobRecord.status == "dismissed") | has_input_error
    )
    session.execute(
        delete(LayerRecord).where(
            LayerRecord.project_id == project_id, LayerRecord.version_id.is_(None), is_import_abandoned
        )
    )
    session.execute(
        delete(UploadRecord).where(
            UploadRecord.project_id == project_id, ~exists().where(LayerRecord.upload_id == UploadRecord.id)
        )
    )
    session.execute(
        delete(LayerVersionRecord).where(
            LayerVersionRecord.project_id == project_id,
            ~exists().where(LayerRecord.version_id == LayerVersionRecord.id),
            ~exists().where(StudyInputRecord.version_id == LayerVersionRecord.id),
            ~exists().where(MapInputRecord.version_id == LayerVersionRecord.id),
        )
    )
    unfinished_checks = select(JobRecord.id).where(
        JobRecord.project_id == project_id, JobRecord.kind == "sites", JobRecord.status.in_(("failed", "dismissed"))
    )
    session.execute(delete(FileRecord).where(FileRecord.job_id.in_(unfinished_checks)))
    has_map = exists().where(
        MapRecord.project_id == project_id, cast(MapRecord.id, Text) == JobRecord.arguments["run_id"].astext
    )
    is_export = JobRecord.kind.in_(["report", "zoning_preview"])
    session.execute(delete(JobRecord).where(JobRecord.project_id == project_id, is_export, ~has_map))


def lock_project(session: Session, project_id: uuid.UUID) -> None:
    """Lock `project_id` against other changes to its layers, studies and jobs, and expire the records in `session`.

    Take this lock before changing any other row of the project, so that changes cannot deadlock. It does not block the
    insertion of tiles and files.
    """
    session.execute(select(ProjectRecord.id).where(ProjectRecord.id == project_id).with_for_update(key_share=True))
    session.expire_all()
