"""The rasters and polygons of a publication."""

import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pyogrio.raw
import pytest
import shapely

from tests.backend.features.publications.helpers import (
    CLASS_NAMES,
    NOT_ASSESSED_CODE,
    download_class_codes,
    download_file,
)
from tests.support.projects import classify_mapped_cells, decode_raster


def test_unassessed_cells_are_not_assessed_unless_their_class_is_high(client, published_run, publication):
    ranks = classify_mapped_cells(client, published_run).reshape(200, 260)
    is_inapplicable = decode_raster(client.get(f"/runs/{published_run['id']}/applicability.tif").content) == 0
    is_unsurveyed = np.arange(200)[:, None] >= 150
    has_unassessed_level = decode_raster(download_file(client, publication, "zoning.tif")) == 2
    is_unassessed = (is_inapplicable | is_unsurveyed | has_unassessed_level) & (ranks < 3)
    assert is_unassessed.any()
    expected = np.where(is_unassessed, NOT_ASSESSED_CODE, ranks + 1)
    assert np.array_equal(download_class_codes(client, publication), expected)


def test_susceptibility_raster_is_identical_to_that_of_the_run(client, published_run, publication):
    assert download_file(client, publication, "susceptibility.tif") == client.download_map(published_run)


def test_polygons_have_the_class_areas_and_a_default_style(client, publication, tmp_path):
    path = tmp_path / "classes.gpkg"
    path.write_bytes(download_file(client, publication, path.name))
    _, _, geometries, (class_codes, *_) = pyogrio.raw.read(path, layer="classes")
    expected_cell_counts = np.bincount(download_class_codes(client, publication).ravel())
    class_areas = np.bincount(class_codes, shapely.area(shapely.from_wkb(geometries)))
    assert class_areas / 625 == pytest.approx(expected_cell_counts)

    # QGIS looks up a layer's default style by these columns.
    condition = "f_table_schema = '' AND f_table_name = 'classes' AND f_geometry_column = 'geom' AND useAsDefault"
    with closing(sqlite3.connect(path)) as connection:
        ((style,),) = connection.execute(f"SELECT styleQML FROM layer_styles WHERE {condition} ORDER BY update_time")
    labels = [category.get("label") for category in ElementTree.fromstring(style).iter("category")]
    assert labels == [*CLASS_NAMES, "not assessed"]
