"""The request and response bodies of the site routes."""

import uuid
from datetime import datetime
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from pydantic import BaseModel, ConfigDict, Field

from headscarp.errors import InputError
from headscarp.readers.audit import Audit
from headscarp.readers.options import LayerOptions
from headscarp.readers.vector.geometry_repair import repair_geometries
from headscarp.sites.assessment import SiteAssessment
from headscarp.sites.reasons import Reason
from headscarp.sites.rules import Title
from headscarp_backend.features.publications.schemas import MapVersion
from headscarp_backend.jobs.payloads import SiteCheckPayload
from headscarp_backend.jobs.service import JobStatus
from headscarp_backend.storage.orm import JobRecord
from headscarp_backend.storage.schemas.publications import PublicationSnapshot

Longitude = Annotated[float, Field(ge=-180, le=360)]
Latitude = Annotated[float, Field(ge=-90, le=90)]
Position = tuple[Longitude, Latitude] | tuple[Longitude, Latitude, float]
LineCoordinates = Annotated[list[Position], Field(min_length=2)]
PolygonCoordinates = Annotated[list[Annotated[list[Position], Field(min_length=4)]], Field(min_length=1)]

_MAX_VERTICES = 10_000
# The cost of a repair grows with the square of the vertex count.
_MAX_REPAIRED_VERTICES = 200


class Point(BaseModel):
    """A GeoJSON Point."""

    type: Literal["Point"]
    coordinates: Position


class MultiPoint(BaseModel):
    """A GeoJSON MultiPoint."""

    type: Literal["MultiPoint"]
    coordinates: list[Position] = Field(min_length=1)


class LineString(BaseModel):
    """A GeoJSON LineString."""

    type: Literal["LineString"]
    coordinates: LineCoordinates


class MultiLineString(BaseModel):
    """A GeoJSON MultiLineString."""

    type: Literal["MultiLineString"]
    coordinates: list[LineCoordinates] = Field(min_length=1)


class Polygon(BaseModel):
    """A GeoJSON Polygon."""

    type: Literal["Polygon"]
    coordinates: PolygonCoordinates


class MultiPolygon(BaseModel):
    """A GeoJSON MultiPolygon."""

    type: Literal["MultiPolygon"]
    coordinates: list[PolygonCoordinates] = Field(min_length=1)


class Site(BaseModel):
    """The site to check. A GeoJSON Feature is accepted, because other fields are ignored."""

    model_config = ConfigDict(allow_inf_nan=False)

    geometry: Point | MultiPoint | LineString | MultiLineString | Polygon | MultiPolygon = Field(
        discriminator="type", description="The site's geometry, in longitude and latitude."
    )
    name: Title | None = Field(None, description="The heading of the PDF.")

    def to_geometry(self, snapshot: PublicationSnapshot) -> shapely.Geometry:
        """Return the site as a valid 2D geometry, or raise `InputError`.

        Longitudes are unwrapped towards the map of `snapshot`, so that a site across the antimeridian stays connected.
        """
        try:
            shape = shapely.force_2d(shapely.from_geojson(self.geometry.model_dump_json()))
        except shapely.errors.GEOSException:
            raise InputError("bad_geometry", "Each ring of a polygon must end where it starts.") from None
        shape = shapely.transform(shape, lambda lon, lat: (snapshot.unwrap_longitudes(lon), lat), interleaved=False)
        vertex_count = shapely.get_num_coordinates(shape)
        if vertex_count > _MAX_VERTICES:
            raise InputError("bad_geometry", f"The site has over {_MAX_VERTICES:,} corners. Upload it as a file.")
        if vertex_count > _MAX_REPAIRED_VERTICES and not shapely.is_valid(shape):
            raise InputError("bad_geometry", "The site's outline crosses itself. Mend it, or upload it as a file.")
        repaired = repair_geometries(np.array([shape]), Audit())[0]
        if repaired is None:
            raise InputError("bad_geometry", "The site's shape encloses nothing. Check its corners.")
        return repaired


class Wording(BaseModel):
    """The text that both the page and the PDF show for an assessment."""

    verdict: str = Field(description="The heading, which names the site's level.")
    colour: str = Field(description="The colour of the verdict, as `#rrggbb`.")
    landslides: str = Field(description="A summary of the known landslides near the site.")


class SiteAnswer(SiteAssessment):
    """The assessment of a site, with its wording and the version of the map that it was checked against."""

    wording: Wording
    map: MapVersion


class Reasons(BaseModel):
    """The factors that contribute most to the index at one cell."""

    reasons: list[Reason] = Field(
        description="Each is relative to the map's average terrain. A factor that the model uses need not be a cause."
    )


class CheckFields(LayerOptions):
    """The form fields of a check of many sites: layer options for uploaded files, or else `layer` or `check`."""

    layer: uuid.UUID | None = Field(None, description="A layer of the project, with the role zones or features.")
    check: uuid.UUID | None = Field(None, description="The job of an earlier check, whose sites are checked again.")
    districts: uuid.UUID | None = Field(None, description="A layer with the role zones, by which exposure is summed.")


class CheckSummary(BaseModel):
    """A check of many sites, whose results belong to the job `job_id`."""

    job_id: uuid.UUID
    status: JobStatus
    created_at: datetime
    file_names: list[str] = Field(description="Empty for a layer, and for a check that release 0.3.0 made.")
    layer_name: str | None
    district_layer_name: str | None
    name_field: str | None = Field(None, description="The attribute that names the sites.")
    sites: int | None = Field(None, description="Their number. Null until the job has succeeded.")

    @classmethod
    def from_job(cls, job: JobRecord) -> Self:
        """Describe the check `job`."""
        job_fields = {"job_id": job.id, "status": job.status, "created_at": job.created_at}
        return cls.model_validate(dict(SiteCheckPayload.from_job(job)) | (job.result or {}) | job_fields)
