"""Routes that create, list, read and delete projects."""

from typing import Annotated

from fastapi import APIRouter, Query

from headscarp.grids.crs import compute_lonlat_bounds
from headscarp_backend.features.accounts.dependencies import (
    AuthorizedProject,
    CurrentCaller,
    OwnedProject,
    ProjectCreator,
    get_project_roles,
    select_visible_projects,
)
from headscarp_backend.features.layers.selection import (
    compute_combined_grid,
    select_elevation_versions,
    select_grid_versions,
)
from headscarp_backend.features.layers.service import list_ready_versions
from headscarp_backend.features.projects import service
from headscarp_backend.features.projects.schemas import ProjectRequest, ProjectSummary, ProjectView
from headscarp_backend.features.publications.service import get_latest_publication_id
from headscarp_backend.http.dependencies import AppResources, DatabaseSession
from headscarp_backend.http.pagination import Pagination
from headscarp_backend.storage.orm import ProjectRecord

router = APIRouter(tags=["projects"])

NameFilter = Annotated[
    str,
    Query(max_length=200, pattern=r"^[^\x00]*$", description="Only projects whose name contains this, ignoring case."),
]


@router.post("/projects", status_code=201, summary="Create a project")
def create_project(body: ProjectRequest, caller: ProjectCreator, session: DatabaseSession) -> ProjectSummary:
    """Create a project with you as its owner. It is private until you share it."""
    project = service.create_project(session, caller.user, body.name)
    return ProjectSummary.from_record(project, caller.get_effective_role("owner"))


@router.get("/projects", summary="List your projects")
def list_projects(
    caller: CurrentCaller, page: Pagination, session: DatabaseSession, name: NameFilter = ""
) -> list[ProjectSummary]:
    """List the projects of which you are a member, newest first. An administrator gets all projects."""
    query = select_visible_projects(caller).where(ProjectRecord.name.icontains(name, autoescape=True))
    projects = page.paginate_query(session, query.order_by(ProjectRecord.created_at.desc()))
    roles = get_project_roles(session, caller, projects)
    return [ProjectSummary.from_record(project, role) for project, role in zip(projects, roles, strict=True)]


@router.get("/projects/{project_id}", summary="Read a project")
def get_project(project: AuthorizedProject, caller: CurrentCaller, session: DatabaseSession) -> ProjectView:
    """Return the project, with your role in it and its bounds."""
    (role,) = get_project_roles(session, caller, [project])
    view = ProjectView.from_record(project, role)
    versions = list_ready_versions(session, project.id)
    if grid_versions := select_grid_versions(versions):
        grid = compute_combined_grid(grid_versions)
        view.bounds = compute_lonlat_bounds(grid.bounds, grid.crs)
    view.hillshade = "".join(version.id.hex[:8] for version in select_elevation_versions(versions)) or None
    view.publication_id = get_latest_publication_id(session, project.id)
    return view


@router.patch("/projects/{project_id}", summary="Rename a project")
def rename_project(project: OwnedProject, body: ProjectRequest, caller: CurrentCaller) -> ProjectSummary:
    """Change the project's name. For owners."""
    project.name = body.name
    return ProjectSummary.from_record(project, caller.get_effective_role("owner"))


@router.delete("/projects/{project_id}", status_code=204, summary="Delete a project")
def delete_project(project: OwnedProject, resources: AppResources, session: DatabaseSession) -> None:
    """Delete the project with its layers, studies and maps, and cancel its jobs.

    For owners. The project's audit events are kept.
    """
    service.delete_project(resources, session, project)
