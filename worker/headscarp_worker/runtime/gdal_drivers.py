"""Keep GDAL's vector drivers that read other files, or open connections, out of the worker."""

import os
from importlib import import_module

_UNSAFE_DRIVERS = (
    "OGR_VRT GTI GDALG HTTP WFS OAPIF OGCAPI CSW GML GeoRSS GPSBabel JSONFG GeoJSON GeoJSONSeq ESRIJSON TopoJSON"
)


def load_safe_drivers() -> None:
    """Import pyogrio without the unsafe drivers. Call this before anything else imports it.

    pyogrio selects a driver by a file's content and cannot be given one. It registers its drivers on first import.
    """
    os.environ["GDAL_SKIP"] = _UNSAFE_DRIVERS
    try:
        import_module("pyogrio")
    finally:
        # rasterio has a GDAL of its own, which is always given its driver by name.
        del os.environ["GDAL_SKIP"]
