"""Storage of a layer version's vector features in PostGIS.

Like a raster's cells, features are stored in batches, because a row for each would spend most of an import's time on
index entries and foreign key checks. `ST_Dump(geom)` gives the features of a batch.
"""

import json
import struct
import uuid
from itertools import pairwise

import numpy as np
import pyarrow as pa
import shapely
from sqlalchemy.orm import Session

from headscarp.features import Features
from headscarp.grids.crs import get_epsg_code
from headscarp.readers.text_table import TextTable
from headscarp_backend.errors import create_layer_changed_error
from headscarp_backend.storage.database import open_binary_cursor

_BATCH_FEATURES = 10_000
_BATCH_VERTICES = 500_000

# PostgreSQL's binary format of a one-dimensional array is this header, then each element's size and value.
_ARRAY_HEADER = struct.Struct(">5i")
_FLOAT_OID, _DATE_OID = 701, 1082
_ELEMENT_TYPES = {
    _FLOAT_OID: np.dtype([("size", ">i4"), ("value", ">f8")]),
    _DATE_OID: np.dtype([("size", ">i4"), ("value", ">i4")]),
}
_POSTGRES_EPOCH = np.datetime64("2000-01-01")
_NO_DATE = -(2**31)


def save_features(session: Session, version_id: uuid.UUID, features: Features) -> None:
    """Insert `features` for the layer version `version_id`, with a binary COPY in the transaction of `session`."""
    geometries = np.where(shapely.is_missing(features.geometries), shapely.Point(), features.geometries)
    days = np.where(np.isnat(features.dates), _NO_DATE, (features.dates - _POSTGRES_EPOCH).astype(np.int64))
    attributes = pa.table(TextTable(features.attributes).arrays)
    srid = get_epsg_code(features.crs)
    vertex_offsets = np.cumsum(shapely.get_num_coordinates(geometries), dtype=np.int64)
    batch_keys = vertex_offsets // _BATCH_VERTICES + np.arange(len(features)) // _BATCH_FEATURES
    starts = np.flatnonzero(np.diff(batch_keys, prepend=-1)).tolist()
    columns = "version_id, number, geom, feature_values, days, names, attributes"
    with open_binary_cursor(session).copy(f"COPY features ({columns}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(["uuid", "int4", "bytea", "bytea", "bytea", "text", "bytea"])
        for start, end in pairwise([*starts, len(features)]):
            collection = shapely.set_srid(shapely.geometrycollections(geometries[start:end]), srid)
            copy.write_row(
                (
                    version_id,
                    start,
                    shapely.to_wkb(collection, include_srid=True),
                    _encode_array(features.values[start:end], _FLOAT_OID),
                    _encode_array(days[start:end], _DATE_OID),
                    json.dumps(list(features.names[start:end])) if features.names else None,
                    _encode_table(attributes[start:end]) if attributes.num_columns else None,
                )
            )


def load_features(session: Session, version_id: uuid.UUID, crs: str, batch: int | None = None) -> Features:
    """Load the features of the layer version `version_id`, whose coordinates are in `crs`.

    `batch`, one of `list_feature_batches`, restricts them to that batch. Raises `NotFoundError` if the version has
    been deleted.
    """
    query = (
        "SELECT number, ST_AsBinary(geom), array_send(feature_values), array_send(days), names, attributes "
        "FROM features WHERE version_id = %s AND number = coalesce(%s, number) ORDER BY number"
    )
    rows = open_binary_cursor(session).execute(query, (version_id, batch)).fetchall()
    if not rows:
        raise create_layer_changed_error()
    starts, collections, value_arrays, day_arrays, name_lists, streams = zip(*rows, strict=True)
    days = _decode_arrays(day_arrays, _DATE_OID).astype(np.int64)
    geometries = np.full(len(days), None, object)
    for start, collection in zip(starts, collections, strict=True):
        # A collection whose members are all empty comes back with no members.
        members = shapely.get_parts(shapely.from_wkb(collection))
        geometries[start - starts[0] :][: len(members)] = members
    geometries[shapely.is_empty(geometries)] = None
    table = pa.concat_tables([pa.ipc.open_stream(stream).read_all() for stream in streams]) if streams[0] else None
    return Features(
        crs,
        geometries,
        _decode_arrays(value_arrays, _FLOAT_OID).astype(np.float64),
        np.where(days == _NO_DATE, np.datetime64("NaT", "D"), _POSTGRES_EPOCH + days.astype("timedelta64[D]")),
        [name for names in name_lists for name in names] if name_lists[0] else None,
        TextTable(dict(zip(table.column_names, table.columns, strict=True)) if table else {}),
    )


def list_feature_batches(session: Session, version_id: uuid.UUID) -> list[int]:
    """Return the index of the first feature of each batch of the layer version `version_id`, in ascending order."""
    query = "SELECT number FROM features WHERE version_id = %s ORDER BY number"
    return [number for (number,) in open_binary_cursor(session).execute(query, (version_id,))]


def _encode_array(values: np.ndarray, oid: int) -> bytes:
    elements = np.empty(len(values), _ELEMENT_TYPES[oid])
    elements["size"] = elements["value"].itemsize
    elements["value"] = values
    return _ARRAY_HEADER.pack(1, 0, oid, len(values), 1) + elements.tobytes()


def _decode_arrays(arrays: tuple[bytes, ...], oid: int) -> np.ndarray:
    element_type = _ELEMENT_TYPES[oid]
    return np.concatenate([np.frombuffer(array, element_type, offset=_ARRAY_HEADER.size)["value"] for array in arrays])


def _encode_table(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
