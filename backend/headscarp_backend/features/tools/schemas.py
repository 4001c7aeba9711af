"""The request and response bodies of the tools."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from headscarp.design import FrozenSettings
from headscarp.models.additive.ahp import PairwiseMatrix
from headscarp.readers.options import LayerRole
from headscarp.tables import CellValue


class FileGroupsRequest(FrozenSettings):
    """The paths of the files to group."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"paths": ["dem.tif", "slides.shp", "slides.dbf"]}]})

    paths: list[Annotated[str, Field(max_length=4096)]] = Field(description="Relative paths, separated by `/`.")


class FileGroup(BaseModel):
    """The files of one upload."""

    path: str = Field(description="The primary file.")
    sidecars: list[str] = Field(description="The files that must be uploaded with it.")
    role: LayerRole | None = Field(description="The role that its name suggests, or null if it suggests none.")
    is_excluded: bool = Field(description="True if it seems to be documentation or a duplicate, and so not an input.")
    duplicate_of: str | None = Field(description="The raster that seems to hold the same factor as this vector file.")


class FileGroups(BaseModel):
    """Files, grouped into uploads."""

    groups: list[FileGroup]
    unused: list[str] = Field(description="Files in an unsupported format, and sidecars without a primary file.")


class AhpWeightsRequest(PairwiseMatrix):
    """Pairwise comparisons of factors, which need not be consistent."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"factors": ["slope", "geology"], "matrix": [[1, 3], ["1/3", 1]]}]}
    )


class AhpWeights(BaseModel):
    """The weights and the consistency of a pairwise comparison matrix."""

    weights: list[float] = Field(description="One weight for each factor. They sum to 1.")
    consistency_ratio: float
    max_consistency_ratio: float = Field(description="The largest consistency ratio that a study accepts.")
    least_consistent_pair: tuple[str, str] | None = Field(
        description="The two factors whose comparison deviates most from the weights. Null if the ratio is acceptable."
    )


class CsvRequest(FrozenSettings):
    """The table to write as CSV."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"columns": ["Factor", "Weight"], "rows": [["slope", 0.75]]}]}
    )

    columns: list[str]
    rows: list[list[CellValue]]


class ParsedCoordinates(BaseModel):
    """Decimal degrees. A value is null if its text is not an unambiguous angle from -180 to 180."""

    lat: float | None = Field(description="It may exceed 90, so that the caller can detect swapped coordinates.")
    lon: float | None
