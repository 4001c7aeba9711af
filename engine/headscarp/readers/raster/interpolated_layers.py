"""Reading of vector records that stand for a surface: contours or spot heights as a DEM, and stations as a factor."""

import math
from dataclasses import replace

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS
from scipy import ndimage

from headscarp.arrays import Floats, Geometries
from headscarp.derived.spline_interpolation import interpolate_spline
from headscarp.derived.station_interpolation import NEIGHBOR_COUNT
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.formatting import format_count
from headscarp.grids.crs import (
    compute_lonlat_bounds,
    format_crs_title,
    get_utm_crs_code,
    parse_crs,
    transform_geometries,
)
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from headscarp.limits import check_limit
from headscarp.progress import Progress
from headscarp.readers.audit import AmbiguousInputError, Choice, Question
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.raster.elevation import resolve_elevation_unit
from headscarp.readers.records import Records, get_distinct_values
from headscarp.readers.vector.polygon_values import parse_attribute_numbers

_Z_FIELD = "Z coordinate"
_MIN_SAMPLE_COUNT = 3
_MIN_NUMERIC_FRACTION = 0.75
_MAX_DEM_CELLS = 25_000_000
_MAX_DEFAULT_DEM_CELLS = 9_000_000
_MAX_VERTICES = 20_000_000
_CELLS_PER_CONTOUR_SPACING = 3
# Beyond the outermost data, the surface is kept for this multiple of the data's mean spacing.
_MAX_EXTRAPOLATION = 4
_DEFAULT_NODATA_VALUES = (-9999, -999, -99999, -32768)


def is_station_table(layer: ImportedLayer, records: Records) -> bool:
    """Return True if `records` are points, with numbers or with a `field` in the options of `layer`."""
    if shapely.get_dimensions(records.geometries).max(initial=-1) != 0:
        return False
    return layer.options.field not in (None, NONE_OPTION) or bool(_list_numeric_fields(layer, records))


def read_station_factor(layer: ImportedLayer, records: Records) -> None:
    """Store the located points `records` in `layer`, with the values that a study interpolates on its grid."""
    assert layer.crs
    if layer.options.kind not in (None, "continuous"):
        raise InputError("wrong_kind", "Only measurements can be interpolated between points. Leave the kind out.")
    if layer.options.field in (None, NONE_OPTION):
        choices = [
            *_list_field_choices(layer, records, "Stations, whose “{}” is interpolated"),
            Choice(label="Features to measure distances to", answer={"role": "features"}),
            Choice(label="A landslide inventory", answer={"role": "inventory"}),
        ]
        text = f"“{layer.name}” holds points, which cover no ground. What are they?"
        raise AmbiguousInputError(Question(code="not_polygons", text=text, options=["field", "role"], choices=choices))
    records, values = _read_values(layer, records, str(layer.options.field))
    layer.kind = "continuous"
    layer.value_range = float(values.min()), float(values.max())
    layer.data = replace(Features.from_geometries(records.geometries, layer.crs, values), attributes=records.attributes)
    layer.counts["features"] = len(values)
    layer.audit.read.append("The values run from {:.6g} to {:.6g}.".format(*layer.value_range))
    layer.audit.assumed.append(
        f"The {len(values):,} points are stations. A study interpolates “{layer.options.field}” to each cell by "
        f"inverse distance squared, from the nearest {min(NEIGHBOR_COUNT, len(values))}. Stations at one location are "
        "averaged, and no correction is made for elevation."
    )


def add_z_field(records: Records) -> Records:
    """Return `records` in single parts, with each one's height as the attribute `_Z_FIELD`, if they have varying Z.

    A part whose Z varies is not a contour, and gets no height.
    """
    if not shapely.has_z(records.geometries).any():
        return records
    parts, record_indices = shapely.get_parts(records.geometries, return_index=True)
    vertices, part_indices = shapely.get_coordinates(parts, include_z=True, return_index=True)
    heights = np.full(len(parts), np.nan)
    heights[part_indices] = vertices[:, 2]
    heights[part_indices[~np.isclose(vertices[:, 2], heights[part_indices], rtol=0, atol=0.01)]] = np.nan
    levels = np.unique(heights[np.isfinite(heights) & (heights != 0)])
    if len(levels) < 2:
        return records
    # A drawing's frame and texts are 2-D, which gives them a Z of 0. A coastline is a line next to the lowest contour.
    dimensions = shapely.get_dimensions(parts)
    reaches_sea_level = np.abs(levels).min() <= 2 * np.median(np.diff(levels))
    heights[(heights == 0) & ((dimensions < dimensions.max()) | (not reaches_sea_level))] = np.nan
    # Four decimals cannot be mistaken for grouped thousands.
    texts = [f"{height:.4f}" if math.isfinite(height) else "" for height in heights.tolist()]
    return replace(records.select(record_indices), geometries=parts).add_group_field(_Z_FIELD, texts)


def read_contour_dem(layer: ImportedLayer, records: Records, progress: Progress) -> None:
    """Interpolate the located contours or spot heights `records` into a DEM, and store it in `layer`."""
    records, heights = _read_values(layer, records, layer.options.field or _find_height_field(layer, records))
    heights = heights * resolve_elevation_unit(layer, (float(heights.min()), float(heights.max())), "")
    crs = _select_metric_crs(layer)
    assert layer.crs
    geometries = transform_geometries(records.geometries, layer.crs, crs)
    is_polygon = shapely.get_dimensions(geometries) == 2
    geometries[is_polygon] = shapely.boundary(geometries[is_polygon])
    area = shapely.convex_hull(shapely.geometrycollections(shapely.convex_hull(geometries))).area
    length = float(shapely.length(geometries).sum())
    if not 0 < area < math.inf or not np.ptp(heights):
        raise InputError("empty_layer", f"“{layer.name}” spans no area or has only one height, so it gives no DEM.")
    point_count = int(shapely.get_num_coordinates(geometries[shapely.length(geometries) == 0]).sum())
    spacing = min(area / length if length else math.inf, math.sqrt(area / point_count) if point_count else math.inf)
    grid = _create_grid(layer, geometries, crs, spacing / (_CELLS_PER_CONTOUR_SPACING if length else 1))
    cell_size = grid.transform.a
    check_limit(length / cell_size, _MAX_VERTICES, "cells along the contours", "Set a larger cell_size.")
    vertices, record_indices = shapely.get_coordinates(shapely.segmentize(geometries, cell_size), return_index=True)
    rows, columns = grid.map_to_cells(vertices[:, 0], vertices[:, 1])
    surface = interpolate_spline(rows, columns, heights[record_indices], grid.window.shape, progress)
    # Ground that rose or fell by more than one interval would have a contour of its own.
    interval = float(np.median(np.diff(np.unique(heights))))
    surface = surface.clip(heights.min() - interval, heights.max() + interval)
    is_unsampled = np.ones(surface.shape, bool)
    is_unsampled[rows.astype(int).clip(0, grid.height - 1), columns.astype(int).clip(0, grid.width - 1)] = False
    is_near = ndimage.distance_transform_edt(is_unsampled) <= _MAX_EXTRAPOLATION * spacing / cell_size
    surface[~ndimage.binary_fill_holes(is_near)] = np.nan

    layer.data = ArrayRaster(grid, surface)
    layer.kind, layer.crs, layer.bounds, layer.is_vector = "continuous", crs, grid.bounds, False
    layer.value_range = float(np.nanmin(surface)), float(np.nanmax(surface))
    layer.counts = {"cells": grid.cell_count, "valid_cells": int(np.count_nonzero(~np.isnan(surface)))}
    subject = f"contours at intervals of {interval:.4g} m" if length else "spot heights"
    layer.audit.assumed.append(
        f"The DEM was interpolated from {len(heights):,} {subject}, which are {spacing:.3g} m apart on average, by a "
        f"thin-plate spline under tension. It has {grid.width:,} × {grid.height:,} cells of {cell_size:g} m, and shows "
        f"no landform that the data do not. Ground over {_MAX_EXTRAPOLATION * spacing:.3g} m beyond them is empty."
    )
    layer.audit.read.append("The values run from {:.6g} to {:.6g}.".format(*layer.value_range))


def _select_metric_crs(layer: ImportedLayer) -> str:
    """Return the CRS of `layer` if it is projected in metres, or else the UTM zone of its centre."""
    assert layer.crs
    assert layer.bounds
    if CRS(layer.crs).axis_info[0].unit_conversion_factor == 1 and CRS(layer.crs).is_projected:
        return layer.crs
    west, south, east, north = compute_lonlat_bounds(layer.bounds, layer.crs) or (0, 0, 0, 0)
    crs = parse_crs(get_utm_crs_code((west + east) / 2, (south + north) / 2))
    layer.audit.read.append(f"The DEM is in {format_crs_title(crs)}, so that its cells are square.")
    return crs


def _create_grid(layer: ImportedLayer, geometries: Geometries, crs: str, resolution: float) -> Grid:
    """Return a grid over `geometries` with the `cell_size` of `layer`, or else a round size near `resolution`."""
    west, south, east, north = shapely.total_bounds(geometries)
    cell_size = layer.options.cell_size
    if not cell_size:
        min_size = math.sqrt((east - west) * (north - south) / _MAX_DEFAULT_DEM_CELLS)
        sizes = [digit * 10.0**power for power in range(-1, 7) for digit in (1, 2, 2.5, 3, 5)]
        cell_size = min((size for size in sizes if size >= min_size), key=lambda size: abs(math.log(size / resolution)))
    check_limit(
        (east - west + cell_size) * (north - south + cell_size) / cell_size / cell_size,
        _MAX_DEM_CELLS,
        "cells in the DEM",
        "Set a larger cell_size.",
    )
    west, north = cell_size * math.floor(west / cell_size), cell_size * math.ceil(north / cell_size)
    height, width = (max(2, math.ceil(extent / cell_size)) for extent in (north - south, east - west))
    return Grid(crs, Affine(cell_size, 0, west, 0, -cell_size, north), height, width)


def _read_values(layer: ImportedLayer, records: Records, field: str) -> tuple[Records, Floats]:
    """Return those of `records` that have a location and a number in `field`, and their numbers."""
    texts = records.get_column(field, "field")
    distinct_texts = get_distinct_values(texts)
    numbers = parse_attribute_numbers(layer, field, distinct_texts)
    if len(numbers) < _MIN_NUMERIC_FRACTION * len(distinct_texts):
        example = next(text for text in distinct_texts if text not in numbers)
        raise InputError("wrong_kind", f"“{field}” holds text, such as “{example[:60]}”, which cannot be interpolated.")
    nodata_values = _DEFAULT_NODATA_VALUES if layer.options.nodata is None else layer.options.nodata_values
    numbers_by_text = {text: number for text, number in numbers.items() if number not in nodata_values}
    values = np.array([numbers_by_text.get(text, np.nan) for text in texts], np.float64)
    is_usable = ~np.isnan(values) & (shapely.get_num_coordinates(records.geometries) > 0)
    if not is_usable.all():
        count_text = format_count(int(np.count_nonzero(~is_usable)), "record")
        layer.audit.dropped.append(f"Left out {count_text} with no location, no number or a code for no data.")
    if shapely.get_num_coordinates(records.geometries[is_usable]).sum() < _MIN_SAMPLE_COUNT:
        raise InputError("empty_layer", f"Fewer than {_MIN_SAMPLE_COUNT} points of “{layer.name}” have a “{field}”.")
    layer.audit.read.append(f"Values are in “{field}”.")
    return records.select(is_usable), values[is_usable]


def _list_numeric_fields(layer: ImportedLayer, records: Records) -> dict[str, list[float]]:
    """Return the distinct numbers of each attribute that holds several, for the previews of a question."""
    # The decimal mark is asked for only once an attribute has been chosen.
    preview_layer = replace(layer, options=layer.options.model_copy(update={"decimal": layer.options.decimal or "."}))
    fields = {}
    for name, texts in records.columns.items():
        values = get_distinct_values(texts)
        try:
            numbers = parse_attribute_numbers(layer, name, values)
        except AmbiguousInputError:
            numbers = parse_attribute_numbers(preview_layer, name, values)
        if len(numbers) >= max(2, _MIN_NUMERIC_FRACTION * len(values)):
            fields[name] = list(numbers.values())
    return fields


def _list_field_choices(layer: ImportedLayer, records: Records, label_template: str) -> list[Choice]:
    return [
        Choice(
            label=label_template.format(name),
            answer={"field": name},
            preview=f"{format_count(len(numbers), 'value')}, from {min(numbers):.6g} to {max(numbers):.6g}",
        )
        for name, numbers in _list_numeric_fields(layer, records).items()
    ]


def _find_height_field(layer: ImportedLayer, records: Records) -> str:
    """Return the only attribute whose values are spaced as contour levels are, or raise a question."""
    fields = _list_numeric_fields(layer, records)
    if not fields:
        raise InputError(
            "wrong_role",
            f"The role dem needs a raster, or contours or points with heights, and “{layer.name}” has neither "
            "Z coordinates nor an attribute of numbers. Choose another role.",
        )
    level_fields: list[str] = []
    for name, numbers in fields.items():
        steps = np.diff(np.unique(numbers))
        # Identifiers and the codes of line types are consecutive integers.
        if (
            len(steps) > 3
            and (steps.min() != 1 or name == _Z_FIELD)
            and np.allclose(steps, np.round(steps / steps.min()) * steps.min())
            and np.median(steps) < 3 * steps.min()
            # Z often repeats an attribute.
            and not (name == _Z_FIELD and any(set(fields[other]) == set(numbers) for other in level_fields))
        ):
            level_fields.append(name)
    if len(level_fields) == 1 and shapely.get_dimensions(records.geometries).max() == 1:
        layer.audit.assumed.append(f"“{level_fields[0]}” is the height, because its values are evenly spaced levels.")
        return level_fields[0]
    text = f"Which attribute of “{layer.name}” holds the heights from which to interpolate a DEM?"
    raise AmbiguousInputError(
        Question(code="unknown_field", text=text, options=["field"], choices=_list_field_choices(layer, records, "{}"))
    )
