"""Exports of a run, which need no publication."""

from xml.etree import ElementTree

import numpy as np

from tests.backend.features.publications.helpers import NOT_ASSESSED_CODE, export_file
from tests.support.projects import classify_mapped_cells, decode_raster


def test_exported_class_raster_has_the_classes_of_the_run_and_no_unassessed_ground_as_low(client, published_run):
    ranks = classify_mapped_cells(client, published_run).reshape(200, 260)
    is_applicable = decode_raster(client.get(f"/runs/{published_run['id']}/applicability.tif").content) > 0
    is_surveyed = np.arange(200)[:, None] < 150
    expected = np.where((is_applicable & is_surveyed) | (ranks >= 3), ranks + 1, NOT_ASSESSED_CODE)
    assert (expected == NOT_ASSESSED_CODE).any()
    assert np.array_equal(decode_raster(export_file(client, published_run, "classes.tif")), expected)


def test_exported_style_has_the_class_names_and_colors_of_the_run(client, published_run):
    entries = ElementTree.fromstring(export_file(client, published_run, "classes.qml")).iter("paletteEntry")
    class_areas = client.get_json(f"/runs/{published_run['id']}")["class_areas"]
    expected = [(class_area["name"], class_area["colour"]) for class_area in class_areas]
    assert [(entry.get("label"), entry.get("color")) for entry in entries] == [*expected, ("not assessed", "#8b9198")]
