"""The roles of layers, and the options that a user gives with an upload or in answer to a question."""

import math
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints

from headscarp.errors import InputError
from headscarp.grids.crs import parse_crs
from headscarp.grids.rasters import FactorKind

LayerRole = Literal[
    "dem",
    "factor",
    "imagery",
    "inventory",
    "non_landslides",
    "study_area",
    "surveyed_area",
    "slope_units",
    "features",
    "zones",
    "existing_map",
]
AREA_ROLES = ("study_area", "surveyed_area", "slope_units")
INVENTORY_ROLES = ("inventory", "non_landslides")

NONE_OPTION = "none"
ALL_SOURCES = "*"

ShortText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")
]
_LabelValue = Annotated[ShortText, Field(coerce_numbers_to_str=True)]
LabelValues = _LabelValue | Annotated[list[_LabelValue], Field(min_length=1, max_length=1000)]
_NodataValues = Annotated[list[FiniteFloat], Field(min_length=1, max_length=20)]
AngleFormat = Literal["decimal", "ddd.mmss", "ddd.mm", "dddmmss", "dddmm"]
ElevationUnit = Literal["metres", "feet", "decimetres", "centimetres", "millimetres", "kilometres"]
LIST_OPTIONS = ("filter_values", "landslide_value", "non_landslide_value", "nodata", "class_order")
"""The options whose field can be repeated in a form."""


def _check_crs(text: str) -> str:
    try:
        parse_crs(text)
    except InputError as error:
        raise ValueError(error.detail) from None
    return text


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"“{name}” is not a text encoding. Examples are utf-8, cp1252 and gbk.") from None
    return name


def _check_datum_shift(text: str) -> str:
    if text != NONE_OPTION:
        parse_datum_shift(text)
    return text


def parse_datum_shift(text: str) -> list[float]:
    """Parse the option `datum_shift`: translations in metres, then any rotations in arcseconds and a scale in ppm."""
    parts = re.split(r"[,;\s]+", text.replace("−", "-"))
    if len(parts) not in (3, 7) or not all(re.fullmatch(r"[+-]?\d{1,4}(\.\d+)?", part) for part in parts):
        raise ValueError(f"datum_shift must be 3 or 7 numbers, such as -87,-98,-121, got “{text}”.")
    return list(map(float, parts))


def _drop_non_finite(nodata: object) -> object:
    """Return None if `nodata` is NaN or infinite, because those values are always treated as no data."""
    return None if isinstance(nodata, float) and not math.isfinite(nodata) else nodata


class LayerOptions(BaseModel):
    """Instructions for reading a layer. An option that is not set is inferred from the files, or asked for."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: ShortText | None = Field(None, description="By default the band's description, or the file's name.")
    kind: FactorKind | None = Field(None, description="How a factor is cut. By default judged from its values.")
    band: int | None = Field(None, ge=1, description="By default every band becomes a factor.")
    crs: Annotated[str, Field(max_length=20_000, pattern=r"^[^\x00]*$"), AfterValidator(_check_crs)] | None = Field(
        None, description="A code such as EPSG:32717, or WKT. It replaces the file's."
    )
    nodata: Annotated[float | _NodataValues | Literal["none"] | None, AfterValidator(_drop_non_finite)] = Field(
        None, description="A stored value or values that mean no data, besides the file's own; or `none`."
    )
    min_value: FiniteFloat | None = Field(None, description="A raster's stored values below this are no data.")
    max_value: FiniteFloat | None = Field(None, description="A raster's stored values above this are no data.")
    encoding: Annotated[ShortText, AfterValidator(_check_encoding)] | None = Field(
        None, description="The encoding of a CSV's or a shapefile's text. By default UTF-8."
    )
    field: ShortText | None = Field(
        None, description="The attribute that holds a factor's value, an inventory's label or a zone's name; or `none`."
    )
    landslide_value: LabelValues | None = Field(None, description="The label, or the labels, of landslides.")
    non_landslide_value: LabelValues | None = Field(
        None, description="The label or labels of non-landslides, which leaves out the rest. By default all the others."
    )
    source: Annotated[str, Field(min_length=1, max_length=2000, pattern=r"^[^\x00]*$")] | None = Field(
        None,
        description="Which file, layer or sheet of the upload to read. `*` joins all vector layers, and a pattern such "
        "as `*_dem.tif` selects several tiles.",
    )
    x_field: ShortText | None = Field(None, description="A table's column of longitudes or eastings.")
    y_field: ShortText | None = Field(None, description="A table's column of latitudes or northings.")
    swap_xy: bool | None = Field(None, description="Whether the file has y where x should be.")
    negate_x: bool | None = Field(None, description="Whether x, such as degrees west, has the wrong sign.")
    negate_y: bool | None = Field(None, description="Whether y, such as degrees south, has the wrong sign.")
    x_offset: FiniteFloat | None = Field(None, description="A number to add to x, such as a missing zone prefix.")
    angle_format: AngleFormat | None = Field(None, description="How degrees, minutes and seconds form one number.")
    datum_shift: Annotated[ShortText, AfterValidator(_check_datum_shift)] | None = Field(
        None, description="The 3 or 7 comma-separated TOWGS84 parameters of the layer's datum; or `none`."
    )
    max_location_error: Annotated[FiniteFloat, Field(ge=0)] | Literal["none"] | None = Field(
        None, description="Leave out an inventory's records whose location is less accurate, in metres; or `none`."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark of numbers that are written as text.")
    date_field: ShortText | None = Field(None, description="The attribute that dates a landslide; or `none`.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is the first of February.")
    filter_field: ShortText | None = Field(None, description="Keep only some features, by this attribute.")
    filter_values: list[ShortText] | None = Field(None, max_length=1000, description="The values to keep.")
    elevation_unit: ElevationUnit | None = Field(None, description="The unit of a DEM's values.")
    scale: FiniteFloat | None = Field(
        None, gt=0, description="The factor by which a raster's stored values are multiplied. It replaces the file's."
    )
    offset: FiniteFloat | None = Field(
        None, description="The number that is added to a raster's scaled values. It replaces the file's."
    )
    accept_values: bool | None = Field(
        None, description="Whether to read values that are implausible for the layer's role."
    )
    cell_size: FiniteFloat | None = Field(
        None, gt=0, description="The cell size, in metres, of a DEM that is interpolated from contours or points."
    )
    bands: ShortText | None = Field(None, description="Imagery's bands in order, such as `blue,green,red,nir,swir`.")
    index: Literal["ndvi", "ndbi", "mndwi"] | None = Field(
        None, description="The index to derive from imagery. By default every one that its bands allow."
    )
    class_names: dict[ShortText, ShortText] | None = Field(
        None, max_length=1000, description="A name for each class, by its code or label in the file."
    )
    class_order: list[ShortText] | None = Field(
        None, max_length=1000, description="An existing map's classes, from the least to the most susceptible."
    )
    most_susceptible: Literal["highest", "lowest"] | None = Field(
        None, description="Which of an existing map's numbers is the most susceptible. By default the highest."
    )

    @property
    def nodata_values(self) -> list[float]:
        """The numbers in `nodata`."""
        return [self.nodata] if isinstance(self.nodata, float) else self.nodata if isinstance(self.nodata, list) else []
