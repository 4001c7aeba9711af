"""The grades of runout, and the settings that define them."""

from enum import IntEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


class RunoutGrade(IntEnum):
    """The least mobile kind of movement that reaches a cell. A higher grade is reached more often."""

    NONE = 0
    CHANNEL = 1
    """Only a debris flow reaches the cell, along a channel or down a steep slope."""
    DISTAL = 2
    """An unusually mobile slide reaches the cell."""
    PROXIMAL = 3
    """A typical slide reaches the cell."""


class RunoutSettings(BaseModel):
    """How far slides and debris flows travel. The defaults are cautious, and `calibrate_runout` fits the slides'."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    min_source_area: float = Field(
        default=1_000, ge=0, description="The area, in square metres, below which a patch of source cells is ignored."
    )
    proximal_angle: float = Field(
        default=30, ge=1, le=80, description="The travel angle, in degrees, of a typical slide."
    )
    proximal_length: float = Field(
        default=100, gt=0, le=20_000, description="How far, in metres, a typical slide travels beyond its source."
    )
    distal_angle: float = Field(default=20, ge=1, le=80, description="The travel angle, in degrees, of a mobile slide.")
    distal_length: float = Field(
        default=500, gt=0, le=20_000, description="How far, in metres, a mobile slide travels beyond its source."
    )
    channel_angle: float = Field(
        default=11, ge=1, le=80, description="The travel angle, in degrees, of a debris flow. Its length is unlimited."
    )
    channel_stop_slope: float = Field(
        default=3.5, ge=0.5, le=20, description="The slope, in degrees, below which a channel slows a debris flow."
    )
    min_channel_area: float = Field(
        default=20_000, gt=0, description="The catchment area, in square metres, at which a channel begins."
    )
    calibration_count: int = Field(
        default=0,
        ge=0,
        description="The number of landslide polygons that the slides' angles and lengths were calibrated on, or 0 if "
        "they were not calibrated.",
    )

    @property
    def is_calibrated(self) -> bool:
        """Whether the slides' angles and lengths come from an inventory."""
        return self.calibration_count > 0

    @model_validator(mode="after")
    def _check_grade_order(self) -> Self:
        if self.proximal_angle < self.distal_angle:
            raise ValueError(
                f"proximal_angle must be at least distal_angle, got {self.proximal_angle:g} and {self.distal_angle:g}"
            )
        if self.proximal_length > self.distal_length:
            raise ValueError(
                f"proximal_length must be at most distal_length, got {self.proximal_length:g} and "
                f"{self.distal_length:g}"
            )
        return self


DEFAULT_RUNOUT_SETTINGS = RunoutSettings()
