"""The settings of map sheets and of a study's figures, which requests give and jobs store."""

import uuid
from typing import Literal, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from headscarp.cartography.series import Orientation, PaperSize
from headscarp.design import FrozenSettings, ShortName
from headscarp.grids.crs import Bounds

MAX_FIGURE_PANELS = 36


class SheetSettings(FrozenSettings):
    """The paper, scale and extent of a series of map sheets."""

    paper: PaperSize = "A3"
    scale: StrictInt | None = Field(
        None, ge=500, le=10**7, description="10000 for 1:10,000. By default, the largest that fits on one sheet."
    )
    orientation: Orientation | None = Field(None, description="By default, the one that needs fewer sheets.")
    bounds: Bounds | None = Field(
        None, description="West, south, east and north, in degrees, of the part to print. By default, the whole map."
    )
    layers: list[uuid.UUID] | None = Field(
        None, max_length=100, description="The ids of the reference layers to draw. By default, all of the project's."
    )

    @field_validator("bounds")
    @classmethod
    def _check_bounds(cls, bounds: Bounds | None) -> Bounds | None:
        if bounds and not (-360 <= bounds[0] < bounds[2] <= 360 and -90 <= bounds[1] < bounds[3] <= 90):
            raise ValueError(f"bounds must be west < east and south < north, in degrees, got {list(bounds)}")
        return bounds


class FigureSettings(FrozenSettings):
    """The subject and the file format of a study's figure."""

    subject: Literal["inventory", "factors", "maps"]
    factors: list[ShortName] | None = Field(
        None, min_length=1, max_length=MAX_FIGURE_PANELS, description="The panels of `factors`. By default, all."
    )
    runs: list[uuid.UUID] | None = Field(
        None, min_length=1, max_length=MAX_FIGURE_PANELS, description="The panels of `maps`. By default, all finished."
    )
    format: Literal["pdf", "png"] = Field("pdf", description="A PNG has 300 pixels to the inch.")

    @model_validator(mode="after")
    def _check_panels(self) -> Self:
        for name, panels, subject in (("factors", self.factors, "factors"), ("runs", self.runs, "maps")):
            if panels and self.subject != subject:
                raise ValueError(f'{name} requires subject="{subject}", got subject="{self.subject}"')
        return self
