"""Flags for the hazards and data gaps that a site's class does not show."""

from typing import Literal

from pydantic import BaseModel

from headscarp.arrays import Mask
from headscarp.sites.measurement import SiteMeasurements
from headscarp.sites.rules import CautionFlag, PublicationRules

FlagCode = Literal[
    "on_known_landslide",
    "below_high_ground",
    "no_data",
    "outside_applicability",
    "below_unassessed_ground",
    "outside_surveyed_area",
    "reach_not_checked",
]


class Flag(BaseModel):
    """A warning about a site: a stable code, and a text for planners."""

    code: FlagCode
    text: str


def format_percent(fraction: float) -> str:
    """Format `fraction` as a whole percentage, without rounding a value between 0 and 1 to 0% or 100%."""
    if 0 < fraction < 0.01:
        return "under 1%"
    if 0.99 < fraction < 1 - 1e-9:
        return "over 99%"
    return f"{fraction:.0%}"


def compute_flag_masks(measurements: SiteMeasurements) -> dict[FlagCode, Mask]:
    """Return a mask over the sites of `measurements` for each flag code, from the most severe flag to the least."""
    is_below_high_ground = measurements.has_caution(CautionFlag.below_high_ground)
    return {
        "on_known_landslide": measurements.is_on_landslide,
        "below_high_ground": is_below_high_ground,
        "no_data": measurements.has_class[:, 0] | (measurements.sizes == 0),
        "outside_applicability": measurements.has_caution(CautionFlag.unfamiliar),
        "below_unassessed_ground": measurements.has_caution(CautionFlag.below_unassessed_ground)
        & ~is_below_high_ground,
        "outside_surveyed_area": measurements.has_caution(CautionFlag.unsurveyed),
        "reach_not_checked": measurements.has_caution(CautionFlag.no_elevation),
    }


def count_flags(measurements: SiteMeasurements) -> list[tuple[Flag, int]]:
    """Return each flag that applies to a site of `measurements`, with the number of sites that it applies to."""
    texts = _build_flag_texts(measurements.rules)
    masks = compute_flag_masks(measurements)
    return [(Flag(code=code, text=texts[code]), int(mask.sum())) for code, mask in masks.items() if mask.any()]


def _build_flag_texts(rules: PublicationRules) -> dict[FlagCode, str]:
    high_names = " or ".join(f"“{item.name}”" for item in rules.classes if item.is_high)
    reach = f"within a reach angle of {rules.reach_angle:g}°"
    cone_texts: dict[FlagCode, str] = {
        "below_high_ground": f"The site lies below ground classed {high_names}, {reach}. "
        "A landslide there could reach it.",
        "below_unassessed_ground": f"The site lies below ground that the map does not assess, {reach}.",
    }
    texts: dict[FlagCode, str] = {
        "on_known_landslide": "The site lies on a known landslide, which can move again.",
        "below_high_ground": "A landslide or a debris flow from the slopes above could reach the site.",
        "no_data": "The map has no data for some or all of the site. That does not mean that it is safe.",
        "outside_applicability": "Some or all of the site is unlike any ground that the model learned from.",
        "below_unassessed_ground": "The site lies below slopes that the map does not assess.",
        "outside_surveyed_area": "The site reaches outside the area that was searched for landslides, so there may be "
        "unknown ones here.",
        "reach_not_checked": "The map has no elevations here, so it cannot tell whether a landslide from above could "
        "reach the site.",
    }
    return texts if rules.zoning else texts | cone_texts
