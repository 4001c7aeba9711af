"""Coordinate reference systems, represented as WKT strings, and transformations between them."""

import math
import re
from functools import lru_cache

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from headscarp.arrays import Floats, Geometries
from headscarp.errors import InputError

Bounds = tuple[float, float, float, float]

LONLAT_CRS = "EPSG:4326"
MERCATOR = "EPSG:3857"
MERCATOR_WIDTH = 2 * math.pi * 6378137

# Each keyword after which PROJ reads a file's name, unless plain names of its own grids or authorities follow.
_FILE_REFERENCE_PATTERN = re.compile(
    r"""PARAMETERFILE (?! \[ "[\w\ ()/-]*" ,\s* "[\w.,@\ -]*" [,\]] )
    | PROJ4_GRIDS (?! ",\s* "[\w.,@\ -]*" \] )
    # PROJ also writes the grid in a datum's name, which the ellipsoid follows.
    | grids\s*= (?! [\w.,@-]+ (\ +\+ | \s*$ | ",\s* (ELLIPSOID|SPHEROID) \["\w+\ \w) )
    | init\s*= (?! \w+: )
    | tinshift | defmodel | GEOIDMODEL\W+PROJ
    | "BoundCRS" | \\u00  # PROJJSON, and its escapes
    """,
    re.IGNORECASE | re.VERBOSE,
)


def has_file_reference(text: str) -> bool:
    """Return True if `text` holds a CRS definition that could make PROJ open a file outside its own data."""
    return bool(_FILE_REFERENCE_PATTERN.search(text))


def parse_crs(text: str) -> str:
    """Parse `text`, an authority code or WKT, and return the horizontal part of the CRS as WKT.

    PROJ strings can refer to files, so they raise `InputError`, as does WKT that contains a path.
    """
    text = text.strip()
    try:
        if has_file_reference(text):
            raise ProjError(text)
        if text.endswith("]"):
            crs = CRS.from_wkt(text)
        elif text.lower().startswith("urn:"):
            crs = CRS.from_authority(text.split(":")[-3].upper(), text.split(":")[-1])
        else:
            authority, _, code = text.rpartition(":")
            crs = CRS.from_authority(authority.strip().upper() or "EPSG", code.strip())
        crs = crs.to_2d()
    except (ProjError, IndexError):
        raise InputError(
            "unknown_crs", f"“{text[:80]}” is not a known CRS. Give a code such as EPSG:32717, or WKT."
        ) from None
    if not (crs.is_projected or crs.is_geographic):
        raise InputError(
            "unknown_crs",
            f"“{crs.name}” is not tied to a place on the Earth. Give a code such as EPSG:32717.",
        )
    return crs.to_wkt()


@lru_cache(maxsize=256)
def get_crs_code(crs: str) -> str | None:
    """Return the authority code of `crs`, such as EPSG:32717, or None if it has none."""
    authority = CRS(crs).to_authority()
    return ":".join(authority) if authority else None


@lru_cache(maxsize=256)
def get_world_width(crs: str) -> float | None:
    """Return the period of x in the units of `crs` if it is geographic or Web Mercator, and None otherwise."""
    if crs and CRS(crs).is_geographic:
        return round(2 * math.pi / CRS(crs).axis_info[0].unit_conversion_factor, 6)
    return MERCATOR_WIDTH if crs and get_crs_code(crs) == MERCATOR else None


def get_epsg_code(crs: str) -> int:
    """Return the EPSG code of `crs` as an integer, or 0 if it has none."""
    authority, _, code = (get_crs_code(crs) or "").partition(":")
    return int(code) if authority == "EPSG" and int(code) < 900_000 else 0


def get_utm_crs_code(longitude: float, latitude: float) -> str:
    """Return the code, such as EPSG:32717, of the WGS 84 UTM zone that contains `longitude` and `latitude`."""
    return f"EPSG:{(32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60}"


def format_crs_title(crs: str) -> str:
    """Format the name of `crs` for users, followed by its authority code if it has one."""
    code = get_crs_code(crs)
    return f"{CRS(crs).name} ({code})" if code else CRS(crs).name


@lru_cache(maxsize=64)
def _get_transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def transform_points(x: Floats, y: Floats, source: str, target: str) -> tuple[Floats, Floats]:
    """Transform `x` and `y` from the CRS `source` to `target`. Points that cannot be transformed become infinite.

    In a geographic CRS, x is always the longitude.
    """
    if source == target:
        return x, y
    return _get_transformer(source, target).transform(x, y)


def transform_geometries(geometries: Geometries, source: str, target: str) -> Geometries:
    """Transform the vertices of `geometries` from the CRS `source` to `target`, without densifying their edges."""

    def transform_vertices(points: Floats) -> Floats:
        return np.column_stack(transform_points(points[:, 0], points[:, 1], source, target))

    transformed: Geometries = shapely.transform(geometries, transform_vertices)
    return transformed


@lru_cache(maxsize=1024)
def _transform_bounds_to_lonlat(crs: str, west: float, south: float, east: float, north: float) -> Bounds:
    return _get_transformer(crs, LONLAT_CRS).transform_bounds(west, south, east, north)


def compute_lonlat_bounds(bounds: Bounds, crs: str) -> Bounds | None:
    """Convert `bounds` in `crs` to (west, south, east, north) in degrees, or return None if they are off the Earth.

    If the bounds cross the antimeridian, east is greater than 180.
    """
    try:
        west, south, east, north = _transform_bounds_to_lonlat(crs, *bounds)
    except ProjError:
        return None
    if not (max(abs(south), abs(north)) <= 92 and max(abs(west), abs(east)) <= 360.5):
        return None
    if west >= 180:
        west, east = west - 360, east - 360
    return west, south, east + 360 if east < west else east, north
