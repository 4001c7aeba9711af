"""The levels, causes, rules and overrides of a zoning.

This module imports no numba, so that the API process can validate requests with it.
"""

import datetime
from enum import IntEnum
from typing import Annotated, Any, NamedTuple, Self

import shapely
from pydantic import Field, StrictInt, field_validator, model_validator
from shapely.geometry import mapping, shape

from headscarp.design import FrozenSettings, SingleLineText
from headscarp.runout.settings import RunoutSettings


class LevelCode(IntEnum):
    """The code of each level, from the least restrictive to the most. The values are stored, with 0 for no data."""

    low = 1
    not_assessed = 2
    moderate = 3
    high = 4


class Cause(IntEnum):
    """The reason for a cell's level. Of those that apply, the greatest governs. The values are stored."""

    low_susceptibility = 1
    below_unmapped_slopes = 2
    below_unassessed_ground = 3
    unsurveyed = 4
    no_elevation = 5
    unassessed = 6
    debris_flow = 7
    runout = 8
    moderate_susceptibility = 9
    steep_slope = 10
    high_susceptibility = 11
    very_steep_slope = 12
    known_landslide = 13
    generalization = 14
    override = 15


class CauseDefinition(NamedTuple):
    """The level that a cause gives, or None if it can give any, and its explanation for planners."""

    level: LevelCode | None
    text: str


CAUSE_DEFINITIONS = {
    Cause.low_susceptibility: CauseDefinition(LevelCode.low, "Few landslides start on ground like this."),
    Cause.below_unmapped_slopes: CauseDefinition(LevelCode.not_assessed, "The slopes above lie beyond the map."),
    Cause.below_unassessed_ground: CauseDefinition(LevelCode.not_assessed, "The slopes above were not assessed."),
    Cause.unsurveyed: CauseDefinition(LevelCode.not_assessed, "This ground was not searched for landslides."),
    Cause.no_elevation: CauseDefinition(
        LevelCode.not_assessed, "There are no elevations here, so the slope and the ground above were not checked."
    ),
    Cause.unassessed: CauseDefinition(
        LevelCode.not_assessed, "Data are missing here, or the ground is unlike any that the map was built from."
    ),
    Cause.debris_flow: CauseDefinition(LevelCode.moderate, "A debris flow could reach this ground along a channel."),
    Cause.runout: CauseDefinition(LevelCode.moderate, "A landslide from the slopes above could reach this ground."),
    Cause.moderate_susceptibility: CauseDefinition(LevelCode.moderate, "Some landslides start on ground like this."),
    Cause.steep_slope: CauseDefinition(LevelCode.moderate, "The slope is steep."),
    Cause.high_susceptibility: CauseDefinition(LevelCode.high, "Most landslides start on ground like this."),
    Cause.very_steep_slope: CauseDefinition(LevelCode.high, "The slope is very steep."),
    Cause.known_landslide: CauseDefinition(LevelCode.high, "A landslide is recorded here, and it can move again."),
    Cause.generalization: CauseDefinition(
        None, "This ground is zoned with its surroundings, because the map's scale cannot show it separately."
    ),
    Cause.override: CauseDefinition(None, "The level was set by a signed decision, which records the reason."),
}


class Level(FrozenSettings):
    """One level of a zoning, with the action that it requires."""

    code: LevelCode
    name: Annotated[SingleLineText, Field(max_length=40)]
    action: SingleLineText
    is_restricted: bool
    colour: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")


_DEFAULT_LEVELS = (
    Level(
        code=LevelCode.low,
        name="low",
        action="Follow the usual building rules. Landslides are unlikely here but not impossible: consult a geologist "
        "before deep cuts or fills, or if the ground shows cracks, bulges or new springs.",
        is_restricted=False,
        colour="#e3eedb",
    ),
    Level(
        code=LevelCode.not_assessed,
        name="not assessed",
        action="Do not assume that this ground is safe. Before a permit is given, a geologist must inspect the site "
        "and the slopes above it, and decide whether an assessment is needed.",
        is_restricted=True,
        colour="#a9a9b3",
    ),
    Level(
        code=LevelCode.moderate,
        name="moderate",
        action="Before a permit is given, a geologist must assess the site and the slopes and channels above it. "
        "Build only on the conditions that the assessment sets for earthworks, drainage and protection.",
        is_restricted=True,
        colour="#f2b950",
    ),
    Level(
        code=LevelCode.high,
        name="high",
        action="Avoid new building. Give a permit only if a geotechnical investigation of the site and the slopes "
        "above it shows that it can be made safe without endangering other land.",
        is_restricted=True,
        colour="#b8322a",
    ),
)


class ZoningRules(FrozenSettings):
    """The settings that turn a susceptibility map into a zoning."""

    levels: tuple[Level, ...] = Field(_DEFAULT_LEVELS, description="The wording and colour of the four levels.")
    landslide_shares: tuple[float, float] = Field(
        (0.6, 0.9),
        description="The share of held-out landslides that high susceptibility holds, then high and moderate together.",
    )
    index_thresholds: tuple[float, float] | None = Field(
        None, description="The index above which susceptibility is moderate, then high. Overrules landslide_shares."
    )
    steep_slopes: tuple[float, float] = Field(
        (35, 50), description="The slope in degrees from which ground is at least moderate, then high."
    )
    min_unassessed_source_slope: float = Field(
        20, ge=0, le=90, description="The slope in degrees from which unassessed ground is a source of runout."
    )
    runout: RunoutSettings | None = Field(None, description="By default, calibrated on the known landslides.")
    scale: StrictInt | None = Field(
        None, ge=100, le=10_000_000, description="The scale's denominator. By default, a cell is one millimetre wide."
    )
    min_zone_mm2: float = Field(16, ge=0, le=400, description="The minimum mapping unit, in mm² at that scale.")

    def get_level(self, code: int) -> Level:
        """Return the level whose code is `code`. Raises `ValueError` for 0, which means no data."""
        return self.levels[LevelCode(code) - 1]

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        codes = [int(level.code) for level in self.levels]
        if codes != list(LevelCode):
            raise ValueError(f"levels must have the codes {list(map(int, LevelCode))} in that order, got {codes}")
        restrictions = [level.is_restricted for level in self.levels]
        if restrictions != [code != LevelCode.low for code in LevelCode]:
            raise ValueError(f"is_restricted must be false for level 1 and true for the others, got {restrictions}")
        low, *restricted = self.levels
        if any(level.action.casefold() == low.action.casefold() for level in restricted):
            raise ValueError(f"the action of a restricted level must differ from that of level 1, got {low.action!r}")
        names = [level.name for level in self.levels]
        if len({name.casefold() for name in names}) < len(names):
            raise ValueError(f"levels must have different names, got {names}")
        return self

    @model_validator(mode="after")
    def _check_thresholds(self) -> Self:
        if not 0 < self.landslide_shares[0] < self.landslide_shares[1] < 1:
            raise ValueError(f"landslide_shares must increase between 0 and 1, got {list(self.landslide_shares)}")
        if not 0 < self.steep_slopes[0] <= self.steep_slopes[1] <= 90:
            raise ValueError(f"steep_slopes must increase between 0 and 90 degrees, got {list(self.steep_slopes)}")
        if self.index_thresholds and self.index_thresholds[0] > self.index_thresholds[1]:
            raise ValueError(f"index_thresholds must increase, got {list(self.index_thresholds)}")
        return self


class Override(FrozenSettings):
    """A signed decision that sets the level of the ground in a polygon."""

    geometry: dict[str, Any] = Field(description="A GeoJSON polygon or multipolygon, in longitude and latitude.")
    level: LevelCode
    reason: SingleLineText
    author: SingleLineText
    date: datetime.date

    @field_validator("geometry", mode="before")
    @classmethod
    def _parse_geometry(cls, value: Any) -> dict[str, Any]:
        try:
            polygon = shape(value)
        except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise ValueError(f"geometry must be a GeoJSON geometry: {error}") from None
        if not isinstance(polygon, shapely.Polygon | shapely.MultiPolygon) or polygon.is_empty:
            raise ValueError(f"geometry must be a polygon or multipolygon that is not empty, got {polygon.wkt[:40]}")
        if not polygon.is_valid:
            raise ValueError(f"geometry must be a valid polygon, got {shapely.is_valid_reason(polygon)}")
        if not shapely.box(-180, -90, 360, 90).covers(polygon):
            raise ValueError(f"geometry must be in longitude and latitude, got the bounds {polygon.bounds}")
        return dict(mapping(shapely.force_2d(polygon)))
