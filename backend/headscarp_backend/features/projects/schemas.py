"""The requests and responses of the project routes."""

import uuid
from datetime import datetime
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from headscarp.grids.crs import Bounds
from headscarp.readers.options import ShortText
from headscarp_backend.storage.orm import ProjectRecord
from headscarp_backend.storage.orm.accounts import MemberRole


class ProjectRequest(BaseModel):
    """The request to create or rename a project."""

    model_config = ConfigDict(extra="forbid")

    name: ShortText = Field(description="The study area's name.", examples=["North valley"])


class ProjectSummary(BaseModel):
    """A project as it appears in a list."""

    id: uuid.UUID
    name: str = Field(examples=["North valley"])
    owner_id: uuid.UUID = Field(description="The owner who has been a member longest.")
    role: MemberRole = Field(description="Your effective role, given the key or login in use.")
    is_synthetic: bool = Field(description="Whether its data were generated, and so show no real place.")
    created_at: datetime

    @classmethod
    def from_record(cls, project: ProjectRecord, role: MemberRole) -> Self:
        """Describe `project` for a caller whose effective role in it is `role`."""
        fields = {name: getattr(project, name) for name in ProjectSummary.model_fields if name != "role"}
        return cls(role=role, **fields)


class ProjectView(ProjectSummary):
    """A project, with the fields that are derived from its layers and publications."""

    bounds: Bounds | None = Field(None, description="West, south, east and north of its grid, in degrees.")
    hillshade: str | None = Field(None, description="Changes when the hillshade does; null without elevations.")
    publication_id: uuid.UUID | None = Field(None, description="Its latest version that is not withdrawn.")
