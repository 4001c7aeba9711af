import uuid

import numpy as np
import shapely

from headscarp.features import Features
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import LayerOptions
from headscarp_backend.features.layers.versions import save_layer_version
from headscarp_backend.storage import features as feature_storage

SHAPES = [
    "POINT (1.25 2)",
    None,
    "MULTIPOINT (1 2, 3 4)",
    "MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)), ((5 5, 6 5, 6 6, 5 5)))",
    "GEOMETRYCOLLECTION (POINT (9 9), LINESTRING (0 0, 1 1))",
    None,
    None,
]


def test_features_are_loaded_as_saved_across_batches(resources, project, monkeypatch):
    monkeypatch.setattr(feature_storage, "_BATCH_FEATURES", 3)
    parcel_numbers = ["007", " 1 ", "N/A", "", "滑坡", '"a",\nb', "1.50"]
    saved = Features(
        "EPSG:32633",
        shapely.from_wkt(np.array(SHAPES, object)),
        np.arange(7) / 3,
        np.array(["1960-07-15", "NaT", "2000-01-01", "2024-02-29", "NaT", "1999-12-31", "0900-01-01"], "datetime64[D]"),
        ["", "b", "c", "d", "é", "f", "g"],
        {"APN": np.array(parcel_numbers, object), "a": np.full(7, "", object)},
    )
    with resources.begin_transaction() as session:
        layer = ImportedLayer("parcels", "zones", LayerOptions(), data=saved)
        version_id = save_layer_version(session, uuid.UUID(project), layer, {})
        loaded = feature_storage.load_features(session, version_id, saved.crs)
        assert feature_storage.list_feature_batches(session, version_id) == [0, 3, 6]
        batch = feature_storage.load_features(session, version_id, saved.crs, 3)
    assert (batch.geometries.tolist(), batch.names) == (saved.geometries[3:6].tolist(), saved.names[3:6])
    assert shapely.to_wkt(loaded.geometries).tolist() == shapely.to_wkt(saved.geometries).tolist()
    assert loaded.values.tolist() == saved.values.tolist()
    assert loaded.dates.tolist() == saved.dates.tolist()
    assert loaded.names == saved.names
    assert [(name, texts.tolist()) for name, texts in loaded.attributes.items()] == [
        ("APN", parcel_numbers),
        ("a", [""] * 7),
    ]
