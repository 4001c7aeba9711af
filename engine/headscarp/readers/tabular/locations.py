"""The geometries of a table's records, from coordinate columns or from a column of WKT or GeoJSON."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.errors import InputError
from headscarp.grids.crs import LONLAT_CRS, parse_crs
from headscarp.readers.audit import AmbiguousInputError, Choice, Question, create_ambiguity_error
from headscarp.readers.crs_resolution import read_declared_crs
from headscarp.readers.datasets import Dataset
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.location_accuracy import is_rounded
from headscarp.readers.records import normalize_texts
from headscarp.readers.tabular.layout import TableLayout
from headscarp.readers.tabular.number_parsing import parse_coordinate, parse_coordinates
from headscarp.readers.tabular.rows import TableRows

# For x and y, the words for the negative and the positive hemisphere.
_HEMISPHERES = (("west", "east"), ("south", "north"))
# An angle, and then a word other than N, S, E or W. Directly after a digit, a non-Latin letter is a unit such as 秒.
_FOREIGN_HEMISPHERE_PATTERN = re.compile(
    r"\d[\d\Wº]*+(?:(?<!\d)|(?=[A-Za-z]))(?P<word>(?![NSEWnsew]$)[^\W\d](?:[^\W\d]|[. ]){0,12})"
)


def read_locations(
    layer: ImportedLayer, dataset: Dataset, rows: TableRows, indices: Integers, layout: TableLayout
) -> tuple[Geometries, str | None]:
    """Return the geometries of the `rows` at `indices`, and their CRS if it is known. Add to the audit of `layer`."""
    names = layout.names
    crs = read_declared_crs(dataset)
    if layout.x == layout.y:
        geometries, implied_crs = _parse_shapes(normalize_texts(rows.get_column(layout.x[0], indices)), indices + 1)
        layer.audit.read.append(f"Shapes are in the column “{names[layout.x[0]]}”.")
        return geometries, crs or implied_crs
    points = _read_points(layer, rows, indices, layout)
    if layout.projected_pair and is_rounded(points, 0.001):
        _check_projected_pair(rows, indices, layout, layout.projected_pair)
    has_location = np.isfinite(points).all(axis=1)
    geometries = shapely.points(np.nan_to_num(points))
    geometries[~has_location] = None
    x_title, y_title = (" + ".join(f"“{names[index]}”" for index in columns) for columns in (layout.x, layout.y))
    layer.audit.read.append(f"x is the column {x_title}, and y is {y_title}.")
    if layout.is_geographic and not (crs or layer.options.crs):
        layer.audit.assumed.append("Longitude and latitude are in WGS 84.")
        return geometries, parse_crs(LONLAT_CRS)
    return geometries, crs


def _read_points(layer: ImportedLayer, rows: TableRows, indices: Integers, layout: TableLayout) -> Floats:
    """Return the x and y of the `rows` at `indices`, with NaN for an empty cell."""
    columns = [normalize_texts(rows.get_column(column, indices)) for column in layout.x + layout.y]
    if len(layout.x) > 1:
        columns = [pc.replace_substring_regex(texts, r"[^\dNSEW]+$", "") for texts in columns]
    else:
        columns = [_remove_unknown_hemisphere(layer, texts, axis) for axis, texts in enumerate(columns)]
    numbers = parse_coordinates(
        pa.concat_arrays(columns), np.tile(indices + 1, len(columns)), layer.options.decimal, layout.is_geographic
    ).reshape(2, len(layout.x), len(indices))
    points = numbers[:, 0]
    if len(layout.x) > 1:
        # An empty cell of minutes or seconds is 0, and a sign or a hemisphere can be on any part.
        fractions = np.nan_to_num(np.abs(numbers[:, 1:])) / 60.0 ** np.arange(1, len(layout.x))[:, None]
        points = (np.abs(points) + fractions.sum(axis=1)) * np.where(np.signbit(numbers).any(axis=1), -1, 1)
    if layout.is_geographic:
        for axis, axis_columns in enumerate((layout.x, layout.y)):
            negative, positive = _HEMISPHERES[axis]
            letters = pc.utf8_lower(normalize_texts(rows.get_column(axis_columns[-1] + 1, indices[:100])))
            name = layout.header[axis_columns[0]]
            if {""} < {"", *letters.to_pylist()} <= {"", negative, positive, negative[0], positive[0]}:
                letters = normalize_texts(rows.get_column(axis_columns[-1] + 1, indices))
                is_negative = np.asarray(pc.starts_with(letters, negative[0], ignore_case=True))
                points[axis, is_negative] = -np.abs(points[axis, is_negative])
            elif _names_hemisphere(name, negative, positive) and not (points[axis] < 0).any():
                points[axis] *= -1
                layer.audit.assumed.append(f"“{name}” counts degrees {negative}, by its name.")
    return points.T


def _remove_unknown_hemisphere(layer: ImportedLayer, texts: pa.Array, axis: int) -> pa.Array:
    """Return the angles `texts` without a word that ends them all, once the options of `layer` give their sign.

    `axis` is 0 for x and 1 for y. The word cannot be translated, because O is west in Spanish and east in German.
    """
    examples = list(filter(None, texts[:100].to_pylist()))
    matches = [_FOREIGN_HEMISPHERE_PATTERN.fullmatch(text) for text in examples]
    words = {match and match["word"] for match in matches}
    if len(words) != 1 or not (word := words.pop()):
        return texts
    angle = parse_coordinate(examples[0].removesuffix(word).strip(), "," if "," in examples[0] else ".")
    if angle is None or not 0 <= angle <= 180:
        return texts
    option = f"negate_{'xy'[axis]}"
    if getattr(layer.options, option) is None:
        raise create_ambiguity_error(
            "unknown_hemisphere",
            f"Which hemisphere does “{word}” stand for, in coordinates such as {examples[0]}?",
            option,
            [
                (hemisphere.capitalize(), sign < 0, f"It is {sign * angle:.6f}°")
                for hemisphere, sign in zip(_HEMISPHERES[axis], (-1, 1), strict=True)
            ],
        )
    if not pc.all(pc.or_(pc.ends_with(texts, word), pc.equal(texts, ""))).as_py():
        raise InputError(
            "bad_coordinate", f"Only some coordinates end in “{word}”. Mark their hemispheres with N, S, E and W."
        )
    return pc.replace_substring_regex(texts, rf"\s*\Q{word}\E$", "")


def _names_hemisphere(name: str, hemisphere: str, opposite: str) -> bool:
    """Return True if the column `name` has `hemisphere` or its initial, other than as seconds or as a plural."""
    words = set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=\w)\(s\)", "", name).lower()))
    if hemisphere in words:
        return opposite not in words
    has_minutes = bool(words & {"m", "mm", "min", "minutes"}) or bool(re.search("['′]", name))
    return hemisphere[0] in words and opposite[0] not in words and not (has_minutes and hemisphere == "south")


def _check_projected_pair(rows: TableRows, indices: Integers, layout: TableLayout, pair: tuple[int, int]) -> None:
    """Offer the columns `pair` if they distinguish more locations than the rounded longitudes and latitudes do."""
    pairs = [pair, (layout.x[0], layout.y[0])]
    counts = [
        len(set(zip(*(rows.get_column(column, indices).to_pylist() for column in columns), strict=True)))
        for columns in pairs
    ]
    if counts[0] <= counts[1]:
        return
    names = [[layout.names[column] for column in columns] for columns in pairs]
    choices = [
        Choice(
            label=f"Use “{x}” and “{y}”", answer={"x_field": x, "y_field": y}, preview=f"{count:,} distinct locations"
        )
        for (x, y), count in zip(names, counts, strict=True)
    ]
    text = (
        f"“{names[1][0]}” and “{names[1][1]}” are rounded, so that records share locations which “{names[0][0]}” and "
        f"“{names[0][1]}” tell apart. Which columns should be used?"
    )
    raise AmbiguousInputError(
        Question(code="unknown_columns", text=text, options=["x_field", "y_field"], choices=choices)
    )


def _parse_shapes(texts: pa.Array, row_numbers: Integers) -> tuple[Geometries, str | None]:
    """Parse `texts` as WKT or GeoJSON. Return the geometries, and the CRS that the texts state or imply."""
    is_json = np.asarray(pc.starts_with(texts, "{"))
    codes = pc.unique(pc.struct_field(pc.extract_regex(texts, r"(?i)^SRID=(?P<code>\d+);"), "code")).drop_null()
    cells = pc.replace_substring_regex(texts, r"(?i)^SRID=\d+;", "").to_numpy(zero_copy_only=False)
    geometries = np.full(len(cells), None, object)
    geometries[is_json] = shapely.from_geojson(cells[is_json], on_invalid="ignore")
    geometries[~is_json] = shapely.from_wkt(cells[~is_json], on_invalid="fix")
    if len(invalid_indices := np.flatnonzero(shapely.is_missing(geometries) & (cells != ""))):
        index = invalid_indices[0]
        raise InputError(
            "bad_coordinate",
            f"Row {row_numbers[index]} has “{cells[index][:40]}” as its shape, which is neither WKT nor GeoJSON. "
            "Correct it, or name the coordinate columns with x_field and y_field.",
        )
    if len(codes) > 1:
        raise InputError("unlike_layers", "The shapes have different SRIDs. Convert them to one CRS.")
    if len(codes):
        return geometries, parse_crs(codes[0].as_py())
    # GeoJSON is in WGS 84 unless it has a `crs` member.
    is_lonlat = is_json.any() and not pc.any(pc.match_substring(texts, '"crs"')).as_py()
    return geometries, parse_crs(LONLAT_CRS) if is_lonlat else None
