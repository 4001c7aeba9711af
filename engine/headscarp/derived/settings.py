"""The settings that select the terrain factors and parameterise their derivation."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator

from headscarp.grids.rasters import FactorKind

TerrainFactorName = Literal[
    "elevation",
    "slope",
    "aspect",
    "plan_curvature",
    "profile_curvature",
    "relief",
    "roughness",
    "twi",
    "solar_radiation",
    "distance_to_streams",
]
FlowRouting = Literal["multiple", "single"]

TERRAIN_KINDS: dict[str, FactorKind] = {
    name: "aspect" if name == "aspect" else "continuous" for name in get_args(TerrainFactorName)
}


class TerrainSettings(BaseModel):
    """The terrain factors to derive from a DEM, and the parameters of their derivation."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    factors: tuple[TerrainFactorName, ...] = Field(
        default=tuple(name for name in get_args(TerrainFactorName) if name != "distance_to_streams"),
        description="The factors to derive from the DEM. Add distance_to_streams if there is no layer of rivers.",
    )
    relief_window: int = Field(
        default=11,
        ge=3,
        le=101,
        description="The side, an odd number of cells, of the square whose range of elevation is the relief.",
    )
    roughness_window: int = Field(
        default=5,
        ge=3,
        le=101,
        description="The side, an odd number of cells, of the square whose standard deviation of "
        "elevation is the roughness.",
    )
    reflect_edges: bool = Field(
        default=True,
        description="Whether relief and roughness continue the DEM past its edges, so that they are not too low there.",
    )
    twi_routing: FlowRouting = Field(
        default="multiple",
        description="Whether a cell drains to all its lower neighbours (multiple) or the steepest (single).",
    )
    twi_minimum_slope: float = Field(
        default=0.1, ge=0.001, le=5, description="The slope, in degrees, that TWI takes for flatter ground."
    )
    infer_inflow: bool = Field(
        default=True,
        description="Whether TWI and streams include an estimate of the area that rivers drain before they enter "
        "the DEM.",
    )
    solar_horizon_distance: float = Field(
        default=10_000, ge=0, le=50_000, description="How far away, in metres, terrain can cast a shadow."
    )
    solar_transmissivity: float = Field(
        default=0.6, ge=0.1, le=1, description="The share of an overhead sun's beam that reaches the ground."
    )
    solar_diffuse_share: float = Field(
        default=0.3,
        ge=0,
        le=0.9,
        description="The share of the radiation on open, level ground that comes from the sky, not the sun.",
    )
    stream_catchment_km2: float = Field(
        default=0.5, gt=0, le=10_000, description="The area, in km², that a cell must drain to be a stream."
    )

    @field_validator("factors")
    @classmethod
    def _sort_and_deduplicate_factors(cls, names: tuple[TerrainFactorName, ...]) -> tuple[TerrainFactorName, ...]:
        return tuple(name for name in get_args(TerrainFactorName) if name in names)

    @field_validator("relief_window", "roughness_window")
    @classmethod
    def _check_odd_window_size(cls, size: int) -> int:
        if size % 2 == 0:
            raise ValueError(f"the window size must be odd, got {size}: use {size - 1} or {size + 1}")
        return size
