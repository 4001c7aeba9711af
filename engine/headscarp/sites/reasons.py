"""Turn the explanation of one cell into sentences for planners."""

from typing import Literal

from pydantic import BaseModel, Field

from headscarp.analysis.explanation.contributions import Contribution, PointExplanation

_MAX_REASON_COUNT = 4
_MIN_FRACTION = 0.05
_STRONG_FRACTION = 0.25
# The subject and the value format of each term that is derived from a DEM, and whose unit is therefore known.
_TERRAIN_PHRASES = {
    "elevation": ("The height", "{:,.0f} m"),
    "slope": ("The steepness", "{:.0f}°"),
    "aspect": ("The way that the slope faces", ""),
    "plan_curvature": ("The shape of the slope from side to side", ""),
    "profile_curvature": ("The shape of the slope from top to bottom", ""),
    "relief": ("The range of heights round about", "{:,.0f} m"),
    "roughness": ("The roughness of the ground", ""),
    "twi": ("The amount of water that drains here", ""),
    "distance_to_streams": ("The distance to a stream", "{:,.0f} m"),
    "solar_radiation": ("The amount of sunshine", ""),
    "position on the hillside": ("The position on the hillside", ""),
}


class Reason(BaseModel):
    """One factor's effect on the rating of a cell, as a sentence."""

    factor: str
    effect: Literal["raises", "lowers"]
    share: float = Field(description="Of all the factors' effects here, whichever way they go.")
    text: str


def build_reasons(explanation: PointExplanation, has_dem: bool, categorical_names: set[str]) -> list[Reason]:
    """Describe at most four contributions of `explanation`, the largest first, omitting any under 5% of the total.

    `has_dem` tells whether the terrain factors were derived from a DEM. The factors in `categorical_names` are
    described by their class label instead of their value.
    """
    total_magnitude = sum(abs(term.contribution) for term in explanation.contributions) or 1
    reasons = []
    for term in explanation.contributions[:_MAX_REASON_COUNT]:
        fraction = abs(term.contribution) / total_magnitude
        if fraction >= _MIN_FRACTION:
            effect: Literal["raises", "lowers"] = "raises" if term.contribution > 0 else "lowers"
            verb = f"strongly {effect}" if fraction >= _STRONG_FRACTION else effect
            text = f"{_describe_term(term, has_dem, categorical_names)} {verb} the rating."
            reasons.append(Reason(factor=term.factor, effect=effect, share=fraction, text=text))
    return reasons


def _describe_term(term: Contribution, has_dem: bool, categorical_names: set[str]) -> str:
    if has_dem and term.factor in _TERRAIN_PHRASES:
        subject, value_format = _TERRAIN_PHRASES[term.factor]
    elif term.factor.startswith("distance to "):
        subject, value_format = f"The {term.factor}", "{:,.0f}"
    else:
        subject, value_format = f"The layer “{term.factor}”", "{:,.4g}"
    if term.factor in categorical_names:
        value_text = term.interval
    else:
        value_text = None if term.value is None else value_format.format(term.value)
    return f"{subject} ({value_text})" if value_text else subject
