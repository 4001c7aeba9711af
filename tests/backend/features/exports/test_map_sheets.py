"""The geometry of printed sheets, as an independent reader finds it in the PDF."""

import json
import re
import subprocess
import uuid
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from affine import Affine
from pyproj import Geod, Transformer

from headscarp.cartography.series import plan_series
from headscarp.cartography.zoning_sheets import SheetLayers, ZoningSheetRenderer
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from headscarp.zoning.rules import ZoningRules
from headscarp_backend.features.exports.geospatial_pdf import write_series_pdf
from headscarp_backend.features.exports.map_sheets import SheetTypesetter
from tests.support.map_sheets import read_sheets

SNAPSHOT = SimpleNamespace(
    title="Valley", limits="Limits.", largest_scale=1000, author="A", reviewer="B", is_synthetic=True, has_skill=True
)
CASES = {
    "UTM": ("EPSG:32650", Affine(25, 0, 360_000, 0, -25, 2_900_000), "A1", 5000, "landscape"),
    "degrees": ("EPSG:4326", Affine(0.0003, 0, -72.5, 0, -0.0003, -41.2), "A3", 15_000, "portrait"),
    "feet on another datum": ("EPSG:26743", Affine(30, 0, 1_600_000, 0, -30, 350_000), "A4", 6000, "landscape"),
}


@pytest.fixture(scope="module", params=CASES)
def printed(request, tmp_path_factory):
    """Print one sheet of a checkerboard of the levels low and high, with a triangular landslide at its centre."""
    crs, transform, paper, scale, orientation = CASES[request.param]
    grid = Grid(parse_crs(crs), transform, 100, 100)
    rows, columns = np.indices((100, 100))
    codes = np.where((rows // 5 + columns // 5) % 2, 4, 1)
    to_lonlat = Transformer.from_crs(crs, 4326, always_xy=True)
    triangle = np.column_stack(to_lonlat.transform(*transform @ (np.array([50, 53, 50]), np.array([50, 50, 54]))))
    layers = SheetLayers(
        levels=ZoningRules().levels,
        level_codes=ArrayRaster(grid, codes),
        zone_numbers=ArrayRaster(grid, codes),
        overrides=[],
        dem=None,
        read_landslides=lambda _: [np.array([shapely.Polygon(triangle)])],
        reference_layers=[],
    )
    series = plan_series(shapely.box(*grid.bounds), grid, paper, scale, orientation)
    publication = SimpleNamespace(id=uuid.uuid4(), number=1, created_at=datetime.now(UTC), snapshot=SNAPSHOT)
    typesetter = SheetTypesetter(publication, ZoningSheetRenderer(series, layers), [])
    path = tmp_path_factory.mktemp("sheets") / "sheets.pdf"
    write_series_pdf(series, "Valley", map(typesetter.render_sheet, series.sheets), path)
    (sheet,) = read_sheets(path.read_bytes())
    return SimpleNamespace(sheet=sheet, path=path, scale=scale, grid=grid, codes=codes, triangle=triangle)


def list_margin_labels(sheet, pattern):
    """Return the match of each label with `pattern` around the map, the axis that it measures, and its position."""
    left, bottom, right, top = sheet.box
    return [
        (match, int(not left <= x <= right), np.array([x, y]))
        for text, (x, y) in sheet.texts
        if (match := re.fullmatch(pattern, text))
        and 0 < shapely.box(left, bottom, right, top).distance(shapely.Point(x, y)) < 10
    ]


def test_labeled_grid_lines_agree_with_the_georeferencing(printed):
    sheet = printed.sheet
    segments = sheet.list_segments()
    labels = list_margin_labels(sheet, r"\d{5,}")
    assert len(labels) >= 12
    for match, axis, position in labels:
        extents = np.abs(segments[:, 1] - segments[:, 0])
        side_length = sheet.box[3 - axis] - sheet.box[1 - axis]
        lines = segments[(extents[:, axis] < 0.01) & (np.abs(extents[:, 1 - axis] - side_length) < 0.1)]
        nearest_line = lines[np.abs(lines[:, 0, axis] - position[axis]).argmin()]
        coordinates = np.array(sheet.transform @ tuple(nearest_line.T))[axis]
        assert np.abs(coordinates - int(match[0])).max() / sheet.transform.a < 0.1


def test_degree_ticks_agree_with_the_georeferencing(printed):
    sheet = printed.sheet
    segments = sheet.list_segments()
    labels = list_margin_labels(sheet, r"(\d+)°(\d+)′(?:(\d+)″)?([NESW])")
    assert len(labels) >= 6
    for match, axis, _ in labels:
        degrees = (int(match[1]) + int(match[2]) / 60 + int(match[3] or 0) / 3600) * (-1 if match[4] in "SW" else 1)
        # The ticks are 1 mm long. Each marks a point on the nearest edge of the map.
        is_tick = np.abs(np.abs(segments[:, 1] - segments[:, 0])[:, 1 - axis] - 1) < 0.01
        points = segments[is_tick, 0].clip(sheet.box[:2], sheet.box[2:])
        lonlat = np.array(sheet.to_lonlat(*points.T))
        lonlat[axis] = degrees
        assert np.hypot(*(np.array(sheet.from_lonlat(*lonlat)) - points.T)).min() < 0.1


def test_printed_scale_agrees_with_geodesic_distances_across_the_map(printed):
    sheet = printed.sheet
    assert f"Scale 1:{printed.scale:,}" in " ".join(text for text, _ in sheet.texts)
    left, bottom, right, top = sheet.box
    for start, end in (((left, top), (right, top)), ((left, top), (left, bottom)), ((left, top), (right, bottom))):
        meters = Geod(ellps="WGS84").inv(*sheet.to_lonlat(*start), *sheet.to_lonlat(*end))[2]
        assert meters * 1000 / printed.scale == pytest.approx(np.hypot(*np.subtract(end, start)), abs=0.5)


def test_scale_bar_has_its_labeled_length(printed):
    sheet = printed.sheet
    texts = [text for text, _ in sheet.texts]
    unit_index = texts.index("m")
    _, (_, unit_y) = sheet.texts[unit_index]
    divisions = [path for path in sheet.paths if len(path) == 4 and np.abs(np.array(path)[:, 1] - unit_y).max() < 3]
    assert np.ptp(np.array(divisions)[..., 0]) == pytest.approx(
        int(texts[unit_index - 1]) * 1000 / printed.scale, abs=0.1
    )


def test_levels_and_landslides_lie_where_the_georeferencing_says(printed):
    sheet, grid = printed.sheet, printed.grid
    vertices = np.concatenate(sheet.paths)
    for longitude, latitude in printed.triangle:
        assert np.hypot(*(vertices - sheet.from_lonlat(longitude, latitude)).T).min() < 0.1
    to_grid = Transformer.from_crs(sheet.crs, grid.crs, always_xy=True)

    def read_codes(x, y):
        columns, rows = np.floor(~grid.transform @ to_grid.transform(*sheet.transform @ (x, y))).astype(int)
        return np.pad(printed.codes, 1)[(rows + 1).clip(0, 101), (columns + 1).clip(0, 101)]

    x, y = np.random.default_rng(0).uniform(sheet.box[:2] + 1, sheet.box[2:] - 1, (20_000, 2)).T
    expected = read_codes(x, y)
    # Points within 0.3 mm of an edge may have either colour.
    is_clear = np.all([read_codes(x + dx, y + dy) == expected for dx in (-0.3, 0.3) for dy in (-0.3, 0.3)], axis=0)
    greens = sheet.read_background(x, y)[:, 1]
    is_compared = is_clear & (expected > 0)
    assert is_compared.sum() > 3000
    assert np.array_equal(greens[is_compared] < 170, expected[is_compared] == 4)


@pytest.mark.slow
def test_gdal_reads_the_same_georeferencing(printed):
    info = json.loads(subprocess.check_output(["gdalinfo", "-json", printed.path]))
    neatline = shapely.get_coordinates(shapely.from_wkt(info["metadata"][""]["NEATLINE"]))
    to_sheet_crs = Transformer.from_crs(info["coordinateSystem"]["wkt"], printed.sheet.crs, always_xy=True)
    corners = np.column_stack(~printed.sheet.transform @ to_sheet_crs.transform(*neatline.T))
    assert [*corners.min(axis=0), *corners.max(axis=0)] == pytest.approx(printed.sheet.box, abs=0.05)
