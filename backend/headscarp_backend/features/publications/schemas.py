"""The request and response bodies of the publication routes."""

import uuid
from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from headscarp.design import FrozenSettings
from headscarp.grids.crs import Bounds
from headscarp.sites.rules import PublishedZoning
from headscarp_backend.storage.orm import PublicationRecord
from headscarp_backend.storage.orm.accounts import MemberRole
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.publications import (
    NOT_ASSESSED_COLOR,
    OverrideList,
    PublicationSnapshot,
    SignOff,
)

# The colour of the stripes below high ground, and of the verdict for a site whose class a flag overrules.
REACH_COLOR = "#3b2a8c"

_UPGRADE_NOTICE = (
    "This version has no zoning, so its maps and polygons can clear steep slopes and ground that a landslide could "
    "reach. A new version is safer: publish the run again."
)


class MapVersion(BaseModel):
    """The identity of a published version of a map."""

    id: uuid.UUID
    number: int
    title: str
    published_at: datetime
    latest_number: int = Field(description="Greater than `number` if the project has published a newer version.")


class PublicationSummary(MapVersion):
    """A publication and its status. `run_id` is null once it has been withdrawn."""

    project_id: uuid.UUID
    run_id: uuid.UUID | None
    is_public: bool
    withdrawn_at: datetime | None
    has_zoning: bool = Field(description="False for a publication of release 0.3.0.")
    author: str | None
    reviewer: str | None
    note: str | None
    amends_number: int | None = Field(description="The version that this one amends, if it is an amendment.")
    upgrade_notice: str | None = Field(description="Advice for editors and owners, if the version has no zoning.")

    @classmethod
    def from_record(cls, publication: PublicationRecord, latest_number: int, role: MemberRole | None = None) -> Self:
        """Describe `publication`, whose project's newest version is `latest_number`, for a caller with `role`."""
        has_zoning = publication.snapshot.zoning is not None
        needs_notice = not has_zoning and not publication.withdrawn_at and role in ("editor", "owner")
        # Each subclass takes the snapshot's fields that it declares, and ignores the others.
        return cls(
            **dict(publication.snapshot),
            id=publication.id,
            number=publication.number,
            published_at=publication.created_at,
            latest_number=latest_number,
            project_id=publication.project_id,
            run_id=publication.map_id,
            is_public=publication.is_public,
            withdrawn_at=publication.withdrawn_at,
            has_zoning=has_zoning,
            upgrade_notice=_UPGRADE_NOTICE if needs_notice else None,
        )


class PublicationView(PublicationSummary, PublicationSnapshot):
    """A publication with its terms, scores and files."""

    not_assessed_colour: str = NOT_ASSESSED_COLOR
    reach_colour: str = REACH_COLOR
    role: MemberRole | None = Field(None, description="The caller's role in the project, or null for a non-member.")
    current_id: uuid.UUID | None = Field(None, description="The project's current version, if the caller may see it.")


class PublicationStatus(BaseModel):
    """Whether a version is withdrawn or superseded."""

    number: int
    withdrawn_at: datetime | None
    latest_number: int = Field(description="The number of the project's current version, or 0 if all are withdrawn.")
    current_id: uuid.UUID | None = Field(description="That version's id, if the caller may see it.")


class Amendment(SignOff):
    """The changes to a version. Landslides in the project's inventories that it lacks are always added."""

    overrides: OverrideList = Field([], description="Only the new ones. They are applied after the version's own.")


class ZoningPreview(PublishedZoning):
    """The result of a `zoning_preview` job."""

    has_skill: bool = Field(description="If false, publishing requires accept_no_skill.")
    new_landslides: int = Field(description="The number of landslides that an amendment adds.")
    grid: GridRecord
    bounds: Bounds | None


class Visibility(FrozenSettings):
    """The setting that makes a publication public."""

    is_public: bool = Field(description="Whether anyone with its URL may open it, download it and check a site.")
