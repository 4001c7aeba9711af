"""The request and response bodies of the map routes."""

import uuid
from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field

from headscarp.design import FrozenSettings


class Place(FrozenSettings):
    """A point in WGS 84 degrees."""

    lon: Annotated[float, Field(ge=-180, le=180)]
    lat: Annotated[float, Field(ge=-90, le=90)]


class Places(FrozenSettings):
    """The points at which to read a map."""

    points: list[Place] = Field(max_length=10_000)
    trust: bool = Field(False, description="Add the values of the run's other maps.")


class NewerInventory(FrozenSettings):
    """The landslides against which to score a map."""

    inventory: uuid.UUID = Field(description="The id of an inventory layer in the run's project.")
    since: date | None = Field(None, description="Score only the landslides on or after this date.")
    surveyed_area: uuid.UUID | None = Field(
        None, description="The id of a layer of the area where `inventory` is complete. The default is the study's."
    )


class PointView(BaseModel):
    """The values of a map's rasters at one point. A value is null where its raster has no data."""

    susceptibility: float | None
    class_name: str | None = Field(serialization_alias="class")
    uncertainty: float | None = None
    class_change: float | None = None
    applicability: float | None = None
    unsurveyed: float | None = None
    slope_units: int | None = Field(None, description="The id of the slope unit.")
    governed_by: list[str] | None = Field(None, description="For an envelope, its members that have this class here.")


class PointsView(BaseModel):
    """The values of a map's rasters at several points."""

    points: list[PointView] = Field(description="One entry for each point, in the order of the request.")
