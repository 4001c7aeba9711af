"""The settings that all runs of a study share.

This module imports no numerical library, so that the API process can validate requests without loading any model.
"""

from datetime import date
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictInt, StringConstraints, model_validator

from headscarp.limits import MAX_LANDSLIDE_CELLS

CountingMethod = Literal["area", "count"]

ValidationMethod = Literal["spatial", "landslide", "cell", "date"]
FoldLayout = Literal["scattered", "regions"]
BreaksMethod = Literal["natural", "quantile", "equal"]
MappingUnits = Literal["cells", "slope_units"]

MAX_CLASSES = 10


def _check_increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(first >= second for first, second in pairwise(values)):
        raise ValueError(f"each value must be greater than the one before it, got {list(values)}")
    return values


IncreasingFloats = Annotated[tuple[float, ...], AfterValidator(_check_increasing)]
IntervalCount = Annotated[StrictInt, Field(ge=2, le=64)]
Seed = Annotated[StrictInt, Field(ge=0, lt=2**32)]
SingleLineText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400, pattern=r"^[^\x00-\x1f]*$")
]
ShortName = Annotated[str, Field(min_length=1, max_length=300, pattern=r"^[^\x00-\x1f]*$")]


class FrozenSettings(BaseModel):
    """The base class of settings: immutable, with unknown fields and non-finite numbers rejected."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sampling(FrozenSettings):
    """Settings for sampling the non-landslide training cells at random."""

    ratio: float = Field(1, ge=0.1, le=20, description="Non-landslide cells for each landslide cell.")
    buffer: float = Field(0, ge=0, le=50_000, description="Metres to keep from the training landslides.")
    max_slope: float | None = Field(None, gt=0, le=90, description="Draw only from slopes of at most so many degrees.")


class Classing(FrozenSettings):
    """Settings for dividing a map's susceptibility index into classes."""

    method: Literal[BreaksMethod, "edges", "landslide_shares"] = "natural"
    count: StrictInt = Field(5, ge=2, le=MAX_CLASSES, description="For natural, quantile and equal.")
    edges: IncreasingFloats = Field((), max_length=MAX_CLASSES - 1, description="For edges: the index between classes.")
    landslide_shares: IncreasingFloats = Field(
        (),
        max_length=MAX_CLASSES - 1,
        description="For landslide_shares: the share of held-out landslides that the top class is to hold, "
        "then the top two, and so on.",
    )

    @property
    def requested_count(self) -> int:
        """The number of classes that these settings ask for. A map with many tied values can have fewer."""
        boundaries = self.edges or self.landslide_shares
        return len(boundaries) + 1 if boundaries else self.count

    @model_validator(mode="after")
    def _check_method_parameters(self) -> Self:
        for name in ("edges", "landslide_shares"):
            values = list(getattr(self, name))
            if bool(values) != (self.method == name):
                raise ValueError(
                    f"{name} must be given with the method {name} and with no other, "
                    f'got method="{self.method}" and {name}={values}'
                )
        if not all(0 < fraction < 1 for fraction in self.landslide_shares):
            raise ValueError(
                "landslide_shares must lie between 0 and 1, such as [0.5, 0.8, 0.95], "
                f"got {list(self.landslide_shares)}"
            )
        return self


class Design(FrozenSettings):
    """A study's validation, sampling, binning and classification settings, which all of its runs share."""

    units: MappingUnits = Field("cells", description="The mapping units, each of which gets one index.")
    slope_unit_hectares: float | None = Field(
        None,
        ge=0.01,
        le=100_000,
        description="For slope units from the DEM: the catchment at which a channel starts, about half of a unit's "
        "mean area. By default 200 cells, and at least 2 ha.",
    )
    validation: ValidationMethod = "spatial"
    layout: FoldLayout = Field(
        "scattered", description="For spatial validation: folds of scattered squares, or five whole regions."
    )
    split_date: date | None = Field(
        None, description="For date validation: the first day that tests. By default, about 70% of landslides train."
    )
    seed: Seed = 0
    sampling: Sampling = Sampling()
    non_landslides: Literal["add", "only"] = Field(
        "add", description="Whether supplied non-landslides are added to the random background, or used alone."
    )
    infer_unsurveyed: bool = Field(
        True,
        description="Without a surveyed area: whether ground where records are absent far beyond chance is left out "
        "of training and scoring.",
    )
    max_landslide_cells: StrictInt = Field(
        100_000,
        ge=1000,
        le=MAX_LANDSLIDE_CELLS,
        description="Above this many cells, the largest landslides are sampled. Each keeps its weight and a cell.",
    )
    breaks: BreaksMethod = Field("natural", description="How continuous factors are cut into intervals.")
    edges: dict[ShortName, Annotated[IncreasingFloats, Field(min_length=1, max_length=63)]] = Field(
        {}, description="By a continuous factor's name, the values between its intervals. These overrule breaks."
    )
    counting: CountingMethod = Field(
        "area", description="Whether frequency ratios use landslides' area or their number."
    )
    classes: Classing = Classing()
    groups: dict[ShortName, ShortName] = Field(
        {}, description="By a factor's name, the group whose contribution it adds to. By default, from the name."
    )

    @property
    def requires_dates(self) -> bool:
        """True if landslides without a date must be excluded."""
        return self.validation == "date"

    @model_validator(mode="after")
    def _check_validation_parameters(self) -> Self:
        if self.split_date and self.validation != "date":
            raise ValueError(f'split_date needs the validation date, got validation="{self.validation}"')
        if self.slope_unit_hectares and self.units != "slope_units":
            raise ValueError(f'slope_unit_hectares requires units="slope_units", got "{self.units}"')
        if self.layout != "scattered" and self.validation != "spatial":
            raise ValueError(f'layout="{self.layout}" requires validation="spatial", got "{self.validation}"')
        return self
