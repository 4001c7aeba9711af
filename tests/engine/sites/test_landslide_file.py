"""The file of known landslides, and the archive of release 0.3.0."""

import numpy as np
import shapely

from headscarp.sites.landslide_file import LandslideFile, read_landslide_archive, write_landslide_file


def test_window_has_exactly_the_landslides_whose_boxes_intersect_it(tmp_path):
    rng = np.random.default_rng(0)
    west, south = rng.uniform((170, -5), (189, 5), (50_000, 2)).T
    boxes = shapely.box(west, south, west + 0.3, south + 0.2)
    stored_boxes = shapely.box(west - 360 * (west > 180), south, west + 0.3 - 360 * (west > 180), south + 0.2)
    dates = np.arange(len(boxes)).astype("datetime64[D]")
    write_landslide_file([(stored_boxes[:99], dates[:99]), (stored_boxes[99:], dates[99:])], tmp_path / "file")
    for bounds in ((179, 0, 181, 1), (171, -9, 188, 9), (175, 1, 175, 1)):
        geometries, window_dates = map(
            np.concatenate, zip(*LandslideFile(tmp_path / "file").read_window(bounds), strict=True)
        )
        expected = np.flatnonzero(
            shapely.intersects(boxes, shapely.envelope(shapely.multipoints(np.reshape(bounds, (2, 2)))))
        )
        assert window_dates.astype(int).tolist() == expected.tolist()
        assert shapely.equals_exact(geometries, stored_boxes[expected]).all()


def test_empty_file_has_no_landslides(tmp_path):
    write_landslide_file([], tmp_path / "file")
    assert len(LandslideFile(tmp_path / "file").read_features()) == 0


def test_archive_is_streamed_with_every_geometry_type(tmp_path):
    ring = shapely.box(0, 0, 3, 3).difference(shapely.box(1, 1, 2, 2))
    line = shapely.LineString([(0, 0), (1, 1), (2, 0)])
    geometries = [shapely.Point(1, 2), line, ring, shapely.MultiPolygon([ring, shapely.box(5, 5, 6, 6)])]
    geometries.append(shapely.GeometryCollection([shapely.MultiPoint([(0, 0), (1, 1)]), line]))
    wkb = np.frombuffer(shapely.to_wkb(shapely.GeometryCollection(geometries)), np.uint8)
    dates = np.arange(5).astype("datetime64[D]")
    np.savez(tmp_path / "landslides.npz", wkb=wkb, dates=dates)
    ((actual_geometries, actual_dates),) = read_landslide_archive(tmp_path / "landslides.npz")
    assert actual_geometries.tolist() == geometries
    assert actual_dates.tolist() == dates.tolist()
