"""The rules of a publication: its zoning and classes, and the facts about its map that site assessment needs."""

from enum import IntFlag
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from headscarp.design import FrozenSettings, SingleLineText, ValidationMethod
from headscarp.runout.settings import RunoutSettings
from headscarp.tables import Table
from headscarp.zoning.rules import Level, Override, ZoningRules

NOT_ASSESSED = "not assessed"

Title = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120, pattern=r"^[^\x00-\x1f]*$")
]


class CautionFlag(IntFlag):
    """The bits of a cell in a publication's caution raster. The values are a stored format."""

    unfamiliar = 1
    """The cell is outside the model's area of applicability."""
    below_high_ground = 2
    below_unassessed_ground = 4
    unsurveyed = 8
    unsteady = 16
    """At least two fifths of the ensemble's members give the cell a different class."""
    no_elevation = 32
    """The cell has a class but no elevation, so its reach from higher ground was not checked."""


class ClassTerms(FrozenSettings):
    """The name of one susceptibility class."""

    name: Annotated[Title, Field(max_length=40)]
    action: SingleLineText = Field(
        description="By default it refers to the zoning. Any other text becomes the action of the matching level."
    )
    is_high: bool = Field(description="Whether the class is shown even on ground that is not assessed.")


class PublishedClass(ClassTerms):
    """One class of a publication, with its colour, area and validation result."""

    colour: str
    area_km2: float = Field(description="Of the run's class, with any ground in it that is not assessed.")
    area_share: float
    held_out_share: float | None = Field(description="The share of the landslides that the model was tested on.")


class PublishedLevel(Level):
    """One level of a publication's zoning, with its zones, area and validation result."""

    zones: int
    area_km2: float
    area_share: float
    held_out_share: float | None = Field(description="An estimate from the map's prediction-rate curve.")


class ChangeSummary(BaseModel):
    """The areas whose level differs from that in the previous version."""

    since_number: int
    table: Table


class PublishedZoning(BaseModel):
    """The levels of a publication's zoning, and what it was made from."""

    levels: list[PublishedLevel] = Field(description="From the least restrictive to the most.")
    causes: Table = Field(description="The area that each cause governs.")
    rules: ZoningRules
    overrides: list[Override] = Field(description="In the order in which they were applied.")
    index_thresholds: tuple[float, float] = Field(description="Above these, susceptibility is moderate, then high.")
    runout: RunoutSettings
    min_zone_area_m2: float
    changes: ChangeSummary | None = Field(description="Null if there is no previous version of the same area.")


class PublicationRules(BaseModel):
    """The settings and validation results that determine a site's action, flags and confidence."""

    zoning: PublishedZoning | None = Field(None, description="Null in a publication of release 0.3.0.")
    classes: list[PublishedClass] = Field(description="The susceptibility classes, from the lowest up.")
    special_action: str = Field(description="The action for ground that is not assessed.")
    reach_angle: float = Field(description="It decides flags only in a publication that has no zoning.")
    nearby_metres: float
    cell_metres: float
    has_elevation: bool = Field(description="Without a DEM, nothing is known of what lies below what.")
    has_members: bool = Field(description="Whether the model can tell where its class is unsteady.")
    warnings: list[str] = Field(description="Those of the study and the run.")
    validation: ValidationMethod | None
    auc: float | None
    auc_interval: tuple[float, float] | None
