"""Contours, streams and labels, on surfaces whose contours and streams are known."""

from itertools import combinations

import numpy as np
import pytest
import shapely
from affine import Affine

from headscarp.cartography.canvas import LabelStyle, MapCanvas
from headscarp.cartography.frames import MapFrame, Projection
from headscarp.cartography.overlays import draw_reference_features
from headscarp.cartography.relief import Relief, label_contours
from headscarp.cartography.streams import trace_streams
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster

GRID = Grid(parse_crs("EPSG:32650"), Affine(20, 0, 498_000, 0, -20, 3_002_000), 200, 200)
ROWS, COLUMNS = np.indices((200, 200)) + 0.5


def create_frame(scale):
    side_mm = 3_000_000 / scale
    return MapFrame.from_center(Projection(GRID.crs, 1), scale, GRID.bounds, (side_mm, side_mm))


@pytest.mark.parametrize("scale", [5000, 20_000, 100_000])
def test_contours_of_a_cone_are_circles_within_half_a_millimeter(scale):
    dem = ArrayRaster(GRID, 2000 - 0.5 * 20 * np.hypot(ROWS - 100, COLUMNS - 100))
    frame = create_frame(scale)
    contours = Relief(dem, frame).trace_contours(100)
    for elevation in (1400, 1600, 1800):
        radii_mm = np.hypot(*(shapely.get_coordinates(contours[elevation]) - frame.width_mm / 2).T)
        assert radii_mm == pytest.approx((2000 - elevation) / 0.5 * 1000 / scale, abs=0.5)


def test_each_contour_label_lies_on_its_contour():
    frame = create_frame(10_000)
    canvas = MapCanvas(frame)
    label_contours(canvas, Relief(ArrayRaster(GRID, 10 * COLUMNS), frame).trace_contours(20), 20)
    assert len(canvas.labels) > 10
    for label in canvas.labels:
        easting, _ = frame.transform @ (label.x, label.y)
        assert float(label.text) == pytest.approx((easting - 498_000) / 2, abs=1)


def test_level_ground_has_no_contours_or_streams():
    dem = ArrayRaster(GRID, np.full((200, 200), 100))
    assert not any(map(len, Relief(dem, create_frame(7000)).trace_contours(10).values()))
    assert not any(map(len, trace_streams(dem, 10_000)))


def test_stream_follows_the_floor_of_a_valley_without_gaps():
    dem = ArrayRaster(GRID, 8 * np.abs(COLUMNS - 60.5) + ROWS)
    stream = shapely.line_merge(shapely.multilinestrings(np.concatenate(trace_streams(dem, 10_000))))
    assert stream.geom_type == "LineString"
    assert shapely.get_coordinates(stream)[:, 0] == pytest.approx(498_000 + 60.5 * 20)
    assert stream.length > 3500


def test_labels_neither_overlap_nor_leave_the_frame():
    canvas = MapCanvas(create_frame(30_000))
    for x, y in np.random.default_rng(0).uniform(0, 100, (500, 2)):
        canvas.add_label("0000", x, y, LabelStyle(10, "#000000"))
    # Four digits of 10 points are about 7 × 3 mm.
    boxes = [shapely.box(label.x - 3.5, label.y - 1.5, label.x + 3.5, label.y + 1.5) for label in canvas.labels]
    assert len(boxes) > 50
    assert shapely.box(0, 0, 100, 100).covers(shapely.union_all(boxes))
    assert not any(first.intersects(second) for first, second in combinations(boxes, 2))


def test_road_in_short_pieces_is_labeled_once_and_names_stay_out_of_the_svg():
    canvas = MapCanvas(create_frame(30_000))
    pieces = [shapely.LineString([(x, 50), (x + 5, 50)]) for x in range(0, 100, 5)]
    names = ["<b>High road"] * len(pieces) + ["Village", ""]
    draw_reference_features(canvas, np.array([*pieces, shapely.Point(20, 20), shapely.Point(70, 20)]), names, 0)
    assert [label.text for label in canvas.labels] == ["Village", "<b>High road"]
    assert "road" not in canvas.to_svg()
