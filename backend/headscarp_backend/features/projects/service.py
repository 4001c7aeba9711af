"""Create and delete projects."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from headscarp_backend.features.maps.service import check_not_published
from headscarp_backend.jobs.service import cancel_jobs
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import MemberRecord, ProjectRecord, UserRecord


def create_project(session: Session, owner: UserRecord, name: str, *, is_synthetic: bool = False) -> ProjectRecord:
    """Add a project called `name`, with `owner` as its only member."""
    project = ProjectRecord(owner_id=owner.id, name=name, is_synthetic=is_synthetic)
    session.add(project)
    session.flush()
    session.add(MemberRecord(project_id=project.id, user=owner, role="owner"))
    return project


def delete_project(resources: Resources, session: Session, project: ProjectRecord) -> None:
    """Cancel the jobs of `project` and delete it. Raise `ConflictError` if one of its maps is published."""
    # The deletion waits for workers that are writing to the project, so their jobs are cancelled first, in a
    # separate transaction. That is rolled back if a map is published.
    with resources.begin_transaction() as cancellation_session:
        cancel_jobs(cancellation_session, project.id)
        check_not_published(cancellation_session, project.id)
    session.execute(delete(ProjectRecord).where(ProjectRecord.id == project.id))
