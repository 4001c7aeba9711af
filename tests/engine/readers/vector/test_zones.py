"""Reading and naming of the zones to check against a map."""

import pytest

from headscarp.readers.layers import read_layers
from headscarp.readers.options import LayerOptions
from tests.support.files import make_cell_box, write_text, write_vector


def read_zones(path, **options):
    (layer,) = read_layers({path.name: path}, "zones", LayerOptions(**options))
    return layer


@pytest.mark.parametrize(
    ("columns", "options", "names"),
    [
        ({"OBJECTID": [1, 2], "Name": ["北区", "=1+1"]}, {}, ["北区", "=1+1"]),
        ({"use": ["farm", "farm"], "parcel_no": ["007", ""]}, {"field": "Parcel No"}, ["007", "record 2"]),
        ({"country_name": ["X", "X"], "district": ["East", "West"]}, {}, ["East", "West"]),
        ({"area": [1.5, 2.5]}, {}, ["record 1", "record 2"]),
        ({"name": ["a", "b"]}, {"field": "none"}, ["record 1", "record 2"]),
    ],
)
def test_zones_are_named_by_distinguishing_attribute(tmp_path, columns, options, names):
    path = write_vector(tmp_path / "zones.gpkg", [make_cell_box(0, 0), make_cell_box(1, 1)], **columns)
    assert read_zones(path, **options).data.names == names


def test_record_without_geometry_is_retained(tmp_path):
    layer = read_zones(write_text(tmp_path / "houses.csv", "id,lon,lat\n001,15,45\n002,,\n003,15.1,45\n"))
    assert layer.data.names == ["001", "002", "003"]
    assert layer.data.geometries[1] is None
    assert "1 record with no location" in layer.audit.dropped[0]
