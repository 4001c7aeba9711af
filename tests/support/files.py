"""Write small synthetic inputs with the libraries that users' tools are built on."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely
from affine import Affine

from harness.areas import PUBLIC_DATA_DIRECTORY

UTM_CRS = "EPSG:32633"
# On the zone's central meridian, where a metre of the grid is 1 / 0.9996 m of ground.
WEST, NORTH = 500_000, 5_000_000
DEFAULT_TRANSFORM = Affine(10, 0, WEST, 0, -10, NORTH)


def skip_or_fail_in_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_public_data(name):
    if not (PUBLIC_DATA_DIRECTORY / name).exists():
        skip_or_fail_in_ci(
            f"The public data set {name} is not in ../shared/data, and is not distributed with Headscarp."
        )
    return PUBLIC_DATA_DIRECTORY / name


def write_raster(
    path, values, transform=DEFAULT_TRANSFORM, crs=UTM_CRS, driver="GTiff", mask=None, attributes=(), **options
):
    bands = np.asarray(values)[None] if np.ndim(values) == 2 else np.asarray(values)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", driver, width, height, count, crs=crs, transform=transform, dtype=bands.dtype, **options
    ) as file:
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)
        for name, value in dict(attributes).items():
            setattr(file, name, value)
    return path


def write_vector(path, geometries, crs=UTM_CRS, layer=None, options=(), **columns):
    pyogrio.raw.write(
        path,
        shapely.to_wkb(np.array(geometries, object)),
        [np.array(values, object if isinstance(values[0], str) else None) for values in columns.values()],
        list(columns),
        crs=crs,
        layer=layer,
        geometry_type=geometries[0].geom_type + " Z" * geometries[0].has_z,
        **({"driver": "LIBKML"} if path.suffix == ".kml" else dict(options)),
    )
    return path


def write_text(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, source in members.items():
            archive.writestr(name, source.read_bytes() if isinstance(source, Path) else source)
    return path


def make_cell_center(row, column):
    return shapely.Point(WEST + 10 * column + 5, NORTH - 10 * row - 5)


def make_cell_box(row, column, height=1, width=1):
    """Return the polygon of a rectangle of cells on the default grid."""
    return shapely.box(WEST + 10 * column, NORTH - 10 * (row + height), WEST + 10 * (column + width), NORTH - 10 * row)


def make_ramp(height=20, width=30):
    """Return an array whose values are all distinct and none of them an integer."""
    return (100.25 + np.arange(height * width).reshape(height, width)).astype(np.float32)
