"""Convert a raster of classes to polygons, and write them to a GeoPackage.

GDAL can trace the same polygons, but it creates an object for each, and a noisy map has a million of them. The kernel
here writes well-known binary (WKB) directly.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from affine import Affine
from numba import njit
from pyogrio import read_info
from pyogrio.raw import write

from headscarp.arrays import Bytes, Floats, Integers
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster
from headscarp.maps.styles import LegendItem, build_polygon_style
from headscarp.maps.write_errors import raise_on_write_error
from headscarp.progress import SILENT, Progress

_LAYER_NAME = "classes"
# Features are written in batches, because each write reopens the file.
_BATCH_BYTES = 2**24
_NOISY_MAP_BYTES_PER_CELL = 50

_WKB_BYTE_ORDER = int(sys.byteorder == "little")
_WKB_POLYGON = 3
_WKB_MULTIPOLYGON = 6
_WKB_HEADER_BYTES = 9
_WKB_COUNT_BYTES = 4
_WKB_POINT_BYTES = 16
# The worst case is an isolated cell: a polygon with one ring of five points.
_MAX_WKB_BYTES_PER_CELL = _WKB_HEADER_BYTES + _WKB_COUNT_BYTES + 5 * _WKB_POINT_BYTES

ClassMultiPolygon = tuple[int, int, bytes]
"""A class code, the code of its attributes, and the WKB of a multipolygon that has both."""


def write_polygons(
    class_raster: Raster,
    legend: Sequence[LegendItem],
    attributes: Mapping[str, Sequence[str]],
    path: Path,
    progress: Progress = SILENT,
    *,
    attribute_raster: Raster | None = None,
) -> None:
    """Write the classes of `class_raster`, whose codes start at 1, to a new GeoPackage at `path`.

    Each feature is the multipolygon of one class in one raster block. It has the class's code, its name from `legend`,
    and a column for each key of `attributes`, whose values hold one text per class. The file includes a QGIS style.
    With `attribute_raster`, the classes are also divided by its codes, from 1, and `attributes` has one text per code.
    """
    expected_bytes = _NOISY_MAP_BYTES_PER_CELL * class_raster.grid.cell_count
    # pyogrio's errors are subclasses of RuntimeError.
    with raise_on_write_error(path.parent, expected_bytes, RuntimeError):
        _write_features(class_raster, legend, attribute_raster or class_raster, attributes, path, progress)
        write_polygon_style(legend, path, _LAYER_NAME, "number")
        # GDAL builds the spatial index when it closes the file, and raises no error if that fails.
        if not read_info(path, _LAYER_NAME)["capabilities"]["fast_spatial_filter"]:
            raise RuntimeError(f"The spatial index of {path.name} is missing.")


def _write_features(
    class_raster: Raster,
    legend: Sequence[LegendItem],
    attribute_raster: Raster,
    attributes: Mapping[str, Sequence[str]],
    path: Path,
    progress: Progress,
) -> None:
    grid = class_raster.grid
    options = {"layer": _LAYER_NAME, "driver": "GPKG", "geometry_type": "MultiPolygon", "crs": grid.crs}

    def trace_block(block: Window) -> list[ClassMultiPolygon]:
        class_codes = np.nan_to_num(class_raster.read(block)).astype(np.uint16)
        keys = class_codes << 8 | np.nan_to_num(attribute_raster.read(block)).astype(np.uint16)
        transform = grid.get_subgrid(block).transform
        present_keys = np.flatnonzero(np.bincount(keys[class_codes > 0])).tolist()
        return [(key >> 8, key & 255, trace_multipolygon(keys == key, transform)) for key in present_keys]

    for batch in _batch_features(map_in_threads(trace_block, grid.blocks, progress)):
        codes, attribute_codes = np.array([feature[:2] for feature in batch], np.int32).T.copy()
        geometries = np.array([wkb for *_, wkb in batch], object)
        names = np.array([item.name for item in legend], object)[codes - 1]
        fields = [codes, names, *(np.array(texts, object)[attribute_codes - 1] for texts in attributes.values())]
        write(path, geometries, fields, ["number", "class", *attributes], append=path.exists(), **options)


def _batch_features(features_by_block: Iterable[list[ClassMultiPolygon]]) -> Iterator[list[ClassMultiPolygon]]:
    batch: list[ClassMultiPolygon] = []
    for features in features_by_block:
        batch += features
        if sum(len(wkb) for *_, wkb in batch) > _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def write_polygon_style(legend: Sequence[LegendItem], path: Path, layer_name: str, attribute: str) -> None:
    """Add the `layer_styles` table to the GeoPackage at `path`, from which QGIS loads the style of `layer_name`.

    The style gives each polygon the color in `legend` of the code in its column `attribute`.
    """
    text_fields = {
        **dict.fromkeys(("f_table_catalog", "f_table_schema", "styleSLD", "description"), ""),
        "f_table_name": layer_name,
        "f_geometry_column": "geom",
        "styleName": layer_name,
        "styleQML": build_polygon_style(legend, attribute),
    }
    fields = {name: np.array([text], object) for name, text in text_fields.items()}
    fields["useAsDefault"] = np.array([True])
    fields["update_time"] = np.array(["now"], "datetime64[ms]")
    write(path, None, list(fields.values()), list(fields), layer="layer_styles", driver="GPKG")


def trace_multipolygon(mask: np.ndarray, transform: Affine) -> bytes:
    """Return the WKB multipolygon of the True cells of the 2-D `mask`, in the map coordinates of `transform`."""
    labels = -np.pad(mask, 1).astype(np.int32)
    output = np.empty(_WKB_HEADER_BYTES + _MAX_WKB_BYTES_PER_CELL * np.count_nonzero(mask), np.uint8)
    byte_count = _trace_components(labels.ravel(), labels.shape[1], np.array(transform[:6], float), output)
    return output[:byte_count].tobytes()


@njit(cache=True, nogil=True)
def _trace_components(labels: Integers, width: int, transform: Floats, output: Bytes) -> int:
    """Write each 4-connected component to `output` as one polygon of a WKB multipolygon, and return the byte count.

    `labels` is a flattened grid of `width` columns with a border of 0, and -1 in the cells to trace. A flood fill
    replaces those by component labels from 1. Each ring then follows cell edges with the component on its left. Where
    two cells of the component touch only at a corner, the ring crosses from one to the other, so no ring touches itself
    and every polygon is valid.
    """
    # A ring follows the sides in this order: down the left, along the bottom, up the right, and back along the top.
    side_steps = (width, 1, -width, -1)
    component_cells = np.empty(len(labels), np.int32)
    is_left_side_traced = np.zeros(len(labels), np.bool_)
    point = np.empty(2)
    point_bytes = point.view(np.uint8)
    offset = _WKB_HEADER_BYTES
    label = 0
    for seed_cell in range(len(labels)):
        if labels[seed_cell] >= 0:
            continue
        label += 1
        labels[seed_cell] = label
        component_cells[0] = seed_cell
        cell_count = 1
        queue_index = 0
        while queue_index < cell_count:
            for step in side_steps:
                neighbor = component_cells[queue_index] + step
                if labels[neighbor] < 0:
                    labels[neighbor] = label
                    component_cells[cell_count] = neighbor
                    cell_count += 1
            queue_index += 1

        polygon_offset = offset
        offset += _WKB_HEADER_BYTES
        ring_count = 0
        # Every ring includes some cell's left side. That of the seed cell is on the exterior ring, which comes first.
        for cell_index in range(cell_count):
            cell = np.int64(component_cells[cell_index])
            if labels[cell - 1] or is_left_side_traced[cell]:
                continue
            ring_offset = offset
            offset += _WKB_COUNT_BYTES
            side = 0
            while not (side == 0 and is_left_side_traced[cell]):
                is_left_side_traced[cell] |= side == 0
                next_cell = cell + side_steps[side]
                outward_side = (side + 3) % 4
                diagonal_cell = next_cell + side_steps[outward_side]
                is_concave_corner = labels[diagonal_cell] == label
                if labels[next_cell] == label and not is_concave_corner:
                    cell = next_cell
                    continue
                row = cell // width - (side >= 2)
                column = cell % width - (side == 0 or side == 3)
                point[0] = transform[2] + column * transform[0] + row * transform[1]
                point[1] = transform[5] + column * transform[3] + row * transform[4]
                for byte in range(_WKB_POINT_BYTES):
                    output[offset + byte] = point_bytes[byte]
                offset += _WKB_POINT_BYTES
                cell, side = (diagonal_cell, outward_side) if is_concave_corner else (cell, (side + 1) % 4)
            # A WKB ring ends with a copy of its first point.
            for byte in range(_WKB_POINT_BYTES):
                output[offset + byte] = output[ring_offset + _WKB_COUNT_BYTES + byte]
            offset += _WKB_POINT_BYTES
            ring_count += 1
            _write_uint32(output, ring_offset, (offset - ring_offset) // _WKB_POINT_BYTES)
        _write_header(output, polygon_offset, _WKB_POLYGON, ring_count)
    _write_header(output, 0, _WKB_MULTIPOLYGON, label)
    return offset


@njit(cache=True, nogil=True, inline="always")
def _write_header(output: Bytes, offset: int, geometry_type: int, part_count: int) -> None:
    output[offset] = _WKB_BYTE_ORDER
    _write_uint32(output, offset + 1, geometry_type)
    _write_uint32(output, offset + 5, part_count)


@njit(cache=True, nogil=True, inline="always")
def _write_uint32(output: Bytes, offset: int, value: int) -> None:
    for byte in range(4):
        output[offset + byte] = value >> 8 * (byte if _WKB_BYTE_ORDER else 3 - byte) & 255
