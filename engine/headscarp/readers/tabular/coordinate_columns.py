"""Detection of a table's header row and coordinate columns, by their conventional names and by their cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from pyproj import CRS

from headscarp.grids.crs import parse_crs
from headscarp.readers.options import LayerOptions
from headscarp.readers.records import normalize_name
from headscarp.readers.tabular.number_parsing import parse_sexagesimal
from headscarp.readers.tabular.rows import MAX_HEADER_ROWS

_PREFIX = "(?:point|coord|coords|coordinate|coordenada|utm|decimal|gps|centroid|dd|wgs84)?"
_SUFFIX = f"(?:{_PREFIX}|d|dms|deg|degrees?|dec|m|坐标|度|(?<=..)[nsew])"
_LONGITUDE_NAMES = "lon|long|lng|longitude|longitud|longitudine|längengrad|经度|経度|經度|долгота"
_LATITUDE_NAMES = "lat|latitude|latitud|latitudine|breitengrad|纬度|緯度|широта"
_EASTING_NAMES = "x|easting|eastings|east|este|rechtswert|utme"
_NORTHING_NAMES = "y|northing|northings|north|norte|hochwert|utmn"
_SHAPE_NAMES = "wkt|geometry|geom|thegeom|wktgeom|geo"

SHAPE_PATTERN = re.compile(
    r"""(SRID=\d+;)? \s* ((MULTI)? (POINT|LINESTRING|POLYGON) | GEOMETRYCOLLECTION) \s* (Z|M|ZM)? \s* (\(|EMPTY)
    | \{ .* "(coordinates|geometries)" """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
"""Matches the start of a geometry in WKT or GeoJSON."""
_COORDINATE_PATTERN = re.compile(r"-?\d+[.,]\d{3,}|-?\d{6,8}([.,]\d+)?")
_NUMBER_PATTERN = re.compile(r"[-−+]?\d+([.,]\d+)?")


@dataclass(frozen=True)
class CoordinateColumns:
    """The indices of the candidate columns for x and y. A column of shapes is in both lists."""

    x: list[int]
    y: list[int]
    is_geographic: bool


def list_coordinate_columns(header: Sequence[str], options: LayerOptions) -> list[CoordinateColumns]:
    """Return each kind of coordinate columns that `header` names, in descending order of preference.

    If `options.x_field` and `options.y_field` are set, they are the only candidates.
    """
    names = [normalize_name(name) for name in header]

    def find_by_pattern(pattern: str) -> list[int]:
        return [index for index, name in enumerate(names) if re.fullmatch(f"{_PREFIX}(?:{pattern}){_SUFFIX}", name)]

    def find_by_name(column_name: str) -> list[int]:
        exact = [index for index, name in enumerate(header) if name == column_name]
        return exact or [index for index, name in enumerate(names) if name and name == normalize_name(column_name)]

    if options.x_field and options.y_field:
        x, y = find_by_name(options.x_field), find_by_name(options.y_field)
        return [CoordinateColumns(x, y, set(x) <= set(find_by_pattern(_LONGITUDE_NAMES)))] if x and y else []
    # Shapes are preferred because they hold the whole geometry, then longitude and latitude because they need no CRS.
    pairs = [(_LONGITUDE_NAMES, _LATITUDE_NAMES), (_EASTING_NAMES, _NORTHING_NAMES)]
    if options.crs and _is_projected(options.crs):
        pairs.reverse()
    candidates = [
        CoordinateColumns(find_by_pattern(x_names), find_by_pattern(y_names), x_names == _LONGITUDE_NAMES)
        for x_names, y_names in [(_SHAPE_NAMES, _SHAPE_NAMES), *pairs]
    ]
    candidates.append(CoordinateColumns(find_by_name("E"), find_by_name("N"), False))
    return [columns for columns in candidates if columns.x and columns.y]


@cache
def _is_projected(crs: str) -> bool:
    return CRS(parse_crs(crs)).is_projected


def find_header_row(rows: Sequence[Sequence[str]], options: LayerOptions) -> int | None:
    """Return the index of the first of `rows` that names coordinate columns under `options`, or None."""
    headers = (
        index
        for index, row in enumerate(rows[:MAX_HEADER_ROWS])
        # A record can hold the hemispheres E and N.
        if list_coordinate_columns(row, options) and not is_data_row(row)
    )
    return next(headers, None)


def is_coordinate_cell(cell: str) -> bool:
    """Return True if `cell` is written as coordinates are: with many digits, or in degrees and minutes."""
    return bool(_COORDINATE_PATTERN.fullmatch(cell)) or (
        not re.fullmatch(r"[\d/.:-]{1,10}", cell) and parse_sexagesimal(cell) is not None
    )


def count_coordinate_cells(row: Sequence[str]) -> int:
    """Return the number of cells of `row` that look like coordinates. A shape counts as two."""
    return sum(2 if SHAPE_PATTERN.match(cell) else is_coordinate_cell(cell) for cell in row)


def is_data_row(row: Sequence[str]) -> bool:
    """Return True if `row` is a record and not a title or a header: it has coordinates, or is mostly numbers."""
    number_count = sum(bool(_NUMBER_PATTERN.fullmatch(cell)) for cell in row)
    has_fraction = any(_NUMBER_PATTERN.fullmatch(cell) and not cell.isdigit() for cell in row)
    return count_coordinate_cells(row) >= 2 or (number_count >= 2 and has_fraction)
