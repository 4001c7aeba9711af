"""Number a project's studies and scenarios."""

import uuid

from sqlalchemy import update
from sqlalchemy.orm import Session

from headscarp_backend.storage.orm import ProjectRecord


def allocate_study_number(session: Session, project_id: uuid.UUID) -> int:
    """Return the next number for a study or scenario of `project_id`."""
    statement = update(ProjectRecord).where(ProjectRecord.id == project_id)
    statement = statement.values(last_study_number=ProjectRecord.last_study_number + 1)
    return session.scalars(statement.returning(ProjectRecord.last_study_number)).one()
