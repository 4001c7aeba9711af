"""Routes for the members of a project."""

from fastapi import APIRouter
from sqlalchemy import select

from headscarp_backend.features.accounts import service
from headscarp_backend.features.accounts.dependencies import AuthorizedMember, AuthorizedProject, OwnedProject
from headscarp_backend.features.accounts.schemas import MemberChange, MemberRequest, MemberView
from headscarp_backend.http.dependencies import DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.storage.orm import MemberRecord

router = APIRouter(tags=["members"])


@router.get("/projects/{project_id}/members", summary="List a project's members")
def list_members(project: AuthorizedProject, page: Pagination, session: DatabaseSession) -> list[MemberView]:
    """List the members in the order in which they joined. Administrators have access without being members."""
    query = select(MemberRecord).where(MemberRecord.project_id == project.id).order_by(MemberRecord.created_at)
    return [MemberView.model_validate(member) for member in page.paginate_query(session, query)]


@router.post("/projects/{project_id}/members", status_code=201, summary="Share a project")
def add_member(project: OwnedProject, body: MemberRequest, session: DatabaseSession) -> MemberView:
    """Give a user a role in the project. For owners."""
    user = service.get_user_by_name(session, body.name)
    return MemberView.model_validate(service.add_member(session, project.id, user, body.role))


@router.get("/members/{member_id}", summary="Read a member")
def get_member(member: AuthorizedMember) -> MemberView:
    """Return one user's role in one project."""
    return MemberView.model_validate(member)


@router.patch("/members/{member_id}", summary="Change a member's role")
def change_member(member: AuthorizedMember, body: MemberChange, session: DatabaseSession) -> MemberView:
    """Change the member's role. For owners. The response is 409 if no owner would remain."""
    service.set_member_role(session, member, body.role)
    return MemberView.model_validate(member)


@router.delete("/members/{member_id}", status_code=204, summary="Remove a member")
def remove_member(member: AuthorizedMember, session: DatabaseSession) -> None:
    """Remove the member and revoke their map tokens for the project.

    For owners. The response is 409 if no owner would remain.
    """
    service.remove_member(session, member)
