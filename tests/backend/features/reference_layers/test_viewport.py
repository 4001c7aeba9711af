"""The selection of a layer's features for one view of a map."""

import numpy as np
import pytest
import shapely

from headscarp_backend.features.layers.vector_rendering import GeometryIndex
from headscarp_backend.features.reference_layers.viewport import MAX_VISIBLE_FEATURES, select_visible_features


def build_index(geometries):
    """Index `geometries`, which are in degrees, by the equations of the spherical Mercator projection."""
    projected = shapely.transform(
        np.array(geometries, object),
        lambda lon, lat: (6378137 * np.radians(lon), 6378137 * np.arcsinh(np.tan(np.radians(lat)))),
        interleaved=False,
    )
    encoded = shapely.to_wkb(projected)
    end_offsets = np.cumsum([len(wkb) for wkb in encoded])
    wkb = np.frombuffer(b"".join(encoded), np.uint8)
    return GeometryIndex(shapely.bounds(projected).T, np.ones(len(encoded)), end_offsets, wkb)


def test_line_is_clipped_and_labelled_at_the_middle_of_its_visible_part():
    index = build_index([shapely.LineString([(0, 40), (11, 40)]), shapely.Point(20, 40)])
    visible = select_visible_features(index, (10, 39, 12, 41))
    assert visible.numbers.tolist() == [0]
    assert visible.geometries[0].bounds == pytest.approx((10, 40, 11, 40))
    assert visible.label_points[0].coords[0] == pytest.approx((10.5, 40))


def test_view_across_the_antimeridian_has_the_features_of_both_sides():
    index = build_index([shapely.Point(179.5, -17), shapely.Point(-179.5, -17), shapely.Point(0, -17)])
    visible = select_visible_features(index, (179, -18, 181, -16))
    assert shapely.get_coordinates(visible.geometries).tolist() == [[179.5, -17], [180.5, -17]]


def test_largest_features_are_kept_and_the_others_counted():
    points = shapely.points(np.random.default_rng(0).uniform(1, 2, (MAX_VISIBLE_FEATURES + 10, 2)))
    visible = select_visible_features(build_index([*points, shapely.box(1, 1, 2, 2)]), (0, 0, 3, 3))
    assert (visible.numbers[0], len(visible.numbers), visible.omitted_count) == (len(points), MAX_VISIBLE_FEATURES, 11)


def test_view_without_features_is_empty():
    visible = select_visible_features(build_index([shapely.Point(5, 5)]), (0, 0, 1, 1))
    assert (len(visible.geometries), visible.omitted_count) == (0, 0)
