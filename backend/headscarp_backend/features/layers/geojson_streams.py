"""Stream the features of layer versions as GeoJSON, one stored batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from headscarp.features import Features
from headscarp.reports.geojson import transform_to_lonlat
from headscarp_backend.errors import create_layer_changed_error
from headscarp_backend.features.layers.versions import load_layer_features
from headscarp_backend.http.responses import GeoJsonResponse
from headscarp_backend.resources import Resources
from headscarp_backend.storage.features import list_feature_batches
from headscarp_backend.storage.orm import LayerVersionRecord

type PropertyBuilder = Callable[[Features, int], Iterable[Mapping[str, object]]]
"""Takes a batch and the number of features before it, and returns the properties of each of its features."""

_CHUNK_VERTICES = 100_000


def stream_geojson(
    resources: Resources, versions: Sequence[LayerVersionRecord], build_properties: PropertyBuilder
) -> StreamingResponse:
    """Return one FeatureCollection of all `versions`. No connection is held while the client reads."""

    def iter_chunks() -> Iterator[bytes]:
        yield b'{"type":"FeatureCollection","features":['
        offset = 0
        for features in _iter_feature_chunks(resources, versions):
            geometries = shapely.to_geojson(transform_to_lonlat(features))
            rows = (to_json(row, inf_nan_mode="null") for row in build_properties(features, offset))
            yield b"," * bool(offset) + b",".join(
                b'{"type":"Feature","geometry":%s,"properties":%s}' % ((geometry or "null").encode(), row)
                for geometry, row in zip(geometries, rows, strict=True)
            )
            offset += len(features)
        yield b"]}"

    return StreamingResponse(iter_chunks(), media_type=GeoJsonResponse.media_type)


def _iter_feature_chunks(resources: Resources, versions: Sequence[LayerVersionRecord]) -> Iterator[Features]:
    """Yield the features of `versions` in chunks, which bound memory use and how long the GIL is held."""
    for version in versions:
        with resources.begin_transaction(autocommit=True) as session:
            batches = list_feature_batches(session, version.id)
        if not batches:
            raise create_layer_changed_error()
        for batch in batches:
            with resources.begin_transaction(autocommit=True) as session:
                features = replace(load_layer_features(session, version, batch), attributes={}, names=None)
            chunk_count = int(shapely.get_num_coordinates(features.geometries).sum()) // _CHUNK_VERTICES + 1
            for indices in np.array_split(np.arange(len(features)), min(chunk_count, len(features))):
                yield features.select(indices)
