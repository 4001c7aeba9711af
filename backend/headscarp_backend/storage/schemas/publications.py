"""The terms of a publication, and the snapshot that is stored when it is published."""

import uuid
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import AfterValidator, Field, StrictInt, field_validator
from shapely.geometry import shape

from headscarp.design import MAX_CLASSES, FrozenSettings, SingleLineText
from headscarp.grids.crs import Bounds
from headscarp.maps.styles import LegendItem
from headscarp.sites.rules import NOT_ASSESSED, ClassTerms, PublicationRules, Title
from headscarp.zoning.filenames import LEVELS_FILE
from headscarp.zoning.rules import Override, ZoningRules
from headscarp_backend.storage.schemas.grids import GridRecord
from headscarp_backend.storage.schemas.provenance import VersionReference

NOT_ASSESSED_COLOR = "#8b9198"
CLASSES_FILENAME = "classes.tif"
DEFAULT_REACH_ANGLE = 20

# Overrides are part of the snapshot, which every request for a tile or a site parses.
_MAX_OVERRIDES = 200
_MAX_OVERRIDE_VERTICES = 20_000

LimitationsText = Annotated[str, Field(min_length=1, max_length=1500, pattern=r"^[^\x00-\x09\x0b-\x1f]*$")]


def check_override_limits(overrides: list[Override]) -> list[Override]:
    """Return `overrides`, or raise `ValueError` if one publication cannot have so many, or so many vertices."""
    vertex_count = sum(shapely.get_num_coordinates(shape(override.geometry)) for override in overrides)
    if len(overrides) > _MAX_OVERRIDES or vertex_count > _MAX_OVERRIDE_VERTICES:
        raise ValueError(
            f"a version can have {_MAX_OVERRIDES} overrides with {_MAX_OVERRIDE_VERTICES:,} vertices in all, got "
            f"{len(overrides):,} with {vertex_count:,}"
        )
    return overrides


OverrideList = Annotated[list[Override], AfterValidator(check_override_limits)]


class ReportSection(FrozenSettings):
    """A section of a publication's report that its author wrote."""

    heading: Title
    text: str = Field(min_length=1, max_length=20_000, pattern=r"^[^\x00-\x08\x0b-\x1f]*$")


class SignOff(FrozenSettings):
    """The people who are responsible for a version, and their reason for making it."""

    author: Title | None = Field(None, description="By default, the name of the user who publishes.")
    reviewer: Title | None = None
    note: SingleLineText | None = Field(None, description="Why this version was made.")


class Terms(SignOff):
    """The terms of a publication. An omitted field has the value from `GET /runs/{run_id}/publication-terms`."""

    title: Title | None = None
    rules: ZoningRules | None = Field(None, description="An omitted rule has its default too.")
    overrides: OverrideList | None = Field(None, description="All of them. By default, those of the last version.")
    previous_number: StrictInt | None = Field(
        None,
        ge=0,
        lt=2**31,
        description="The version that these terms started from, or 0 for none. By default, the current one. "
        "Publishing fails if it would drop an override that a later version added.",
    )
    accept_no_skill: bool = Field(False, description="Publish even if validation cannot tell the map from chance.")
    sections: list[ReportSection] | None = Field(None, max_length=20, description="Further text for the report.")
    exposure_layers: list[uuid.UUID] | None = Field(
        None, max_length=100, description="Layers with the role zones or features, whose exposure the report gives."
    )
    district_layer: uuid.UUID | None = Field(None, description="A layer with the role zones, by which that is summed.")
    classes: list[ClassTerms] | None = Field(
        None, min_length=2, max_length=MAX_CLASSES, description="One for each of the run's classes, from the lowest up."
    )
    special_action: SingleLineText | None = Field(None, description="The action of the level that is not assessed.")
    limits: LimitationsText | None = Field(None, description="What the map may and may not be used for.")
    largest_scale: StrictInt | None = Field(None, ge=100, le=10**8, description="25000 for 1:25,000.")
    reach_angle: float = Field(
        DEFAULT_REACH_ANGLE,
        ge=5,
        le=60,
        description="In degrees. Any other than the default replaces the calibrated travel angle of a mobile slide.",
    )
    nearby_metres: float = Field(500, ge=10, le=10_000, description="How far away known landslides are counted.")

    @field_validator("classes")
    @classmethod
    def _check_classes(cls, classes: list[ClassTerms] | None) -> list[ClassTerms] | None:
        if classes:
            names = [terms.name for terms in classes]
            if len({NOT_ASSESSED, *(name.casefold() for name in names)}) <= len(classes):
                raise ValueError(f"each class needs a name of its own, other than “{NOT_ASSESSED}”")
            high_flags = [terms.is_high for terms in classes]
            if high_flags != sorted(high_flags) or not high_flags[-1] or high_flags[0]:
                raise ValueError("is_high must be false for the lowest classes and true for the highest")
        return classes


class PublicationSnapshot(PublicationRules):
    """The immutable part of a publication, which is stored when it is published."""

    title: str
    limits: str
    largest_scale: int
    model: str | None = Field(description="Null if no model computed the map.")
    has_skill: bool = Field(True, description="False if its author accepted a map that may be no better than chance.")
    author: str | None = None
    reviewer: str | None = None
    note: str | None = None
    amends_number: int | None = Field(None, description="The version that this one amends, if it is an amendment.")
    sections: list[ReportSection] = Field([], description="Further text for the report.")
    exposure_layers: list[uuid.UUID] | None = Field(None, description="The layers whose exposure the report gives.")
    district_layer: uuid.UUID | None = None
    landslides: int = Field(description="The number of known landslides.")
    inventories: list[VersionReference] = Field([], description="Their layers. Empty for release 0.3.0.")
    is_synthetic: bool
    grid: GridRecord
    bounds: Bounds | None
    has_hillshade: bool
    categorical_factors: list[str]
    files: list[str] = Field(description="The names under `/publications/{id}/files/`.")

    def unwrap_longitudes(self, longitudes: Any) -> Any:
        """Shift `longitudes` by multiples of 360 degrees to the values nearest to the map's centre.

        For a map across the antimeridian, the results can exceed 180.
        """
        center_longitude = (self.bounds[0] + self.bounds[2]) / 2 if self.bounds else 0
        return longitudes + 360 * np.round((center_longitude - longitudes) / 360)

    @property
    def legend(self) -> list[LegendItem]:
        """The legend of the values in classes.tif, starting at 1."""
        return [
            *(LegendItem(terms.name, terms.colour) for terms in self.classes),
            LegendItem(NOT_ASSESSED, NOT_ASSESSED_COLOR),
        ]

    @property
    def map_filename(self) -> str:
        """The name of the raster that decides the actions: the zoning, or the classes if there is none."""
        return LEVELS_FILE if self.zoning else CLASSES_FILENAME

    @property
    def map_legend(self) -> list[LegendItem]:
        """The legend of the values in `map_filename`, starting at 1."""
        return [LegendItem(level.name, level.colour) for level in self.zoning.levels] if self.zoning else self.legend
