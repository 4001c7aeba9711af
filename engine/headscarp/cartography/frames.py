"""Select the projection of a printed map, and convert between coordinates and millimetres on the paper."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Geod
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import AzimuthalEquidistantConversion

from headscarp.arrays import Floats, Geometries
from headscarp.grids.crs import (
    LONLAT_CRS,
    Bounds,
    compute_lonlat_bounds,
    get_utm_crs_code,
    transform_geometries,
    transform_points,
)
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units

# The largest difference between a distance across a map and the geodesic distance at the map's scale.
_MAX_SCALE_ERROR_MM = 0.35
_MAX_NORTH_DEVIATION_DEGREES = 15
_LOCAL_FALSE_ORIGIN_METERS = 500_000
_PADDING_FACTOR = 1.04
_SCALE_MANTISSAS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 7.5)
_ELLIPSOID = Geod(ellps="WGS84")


class Projection(NamedTuple):
    """A projected CRS, and the number of its units that a printed map shows as one metre of ground."""

    crs: str
    units_per_meter: float


def select_projection(bounds: Bounds, preferred_crs: str, side_mm: float) -> Projection:
    """Select a projection in which a map of `side_mm` is true to scale anywhere in `bounds`, which are in degrees.

    The candidates are `preferred_crs`, the UTM zone and a local azimuthal projection, in that order. If a candidate's
    scale factor is nearly constant but not 1, `units_per_meter` compensates for it.
    """
    west, south, east, north = bounds
    longitude = ((west + east) / 2 + 180) % 360 - 180
    latitude = (south + north) / 2
    utm_crs = get_utm_crs_code(longitude, latitude)
    longitudes, latitudes = np.meshgrid(np.linspace(west, east, 5), np.linspace(south, north, 5).clip(-89.9, 89.9))
    for crs in (preferred_crs, utm_crs):
        if not _get_crs(crs).is_projected:
            continue
        jacobians = _compute_jacobians(longitudes.ravel(), latitudes.ravel(), crs)
        if not np.isfinite(jacobians).all() or not _is_north_up(jacobians):
            continue
        scale_factors = np.linalg.svd(jacobians, compute_uv=False)
        for units_per_meter in (1 / get_unit_meters(crs), (scale_factors.min() + scale_factors.max()) / 2):
            if np.abs(scale_factors / units_per_meter - 1).max() * side_mm <= _MAX_SCALE_ERROR_MM:
                return Projection(crs, float(units_per_meter))
    return Projection(_build_local_crs(round(longitude, 2), round(latitude, 2)), 1.0)


def get_unit_meters(crs: str) -> float:
    """Return the length in metres of one unit of the projected `crs`."""
    return _get_crs(crs).axis_info[0].unit_conversion_factor


def round_scale_up(scale: float) -> int:
    """Return the smallest conventional scale denominator, such as 25,000, that is at least `scale` and 100."""
    magnitude = 10 ** math.floor(math.log10(max(scale, 100)))
    return next(round(value * magnitude) for value in (*_SCALE_MANTISSAS, 10) if value * magnitude >= scale)


@dataclass(frozen=True)
class MapFrame:
    """The rectangle of ground that a printed map shows, at 1:`scale`.

    Paper coordinates are in millimetres from the upper left corner, which is at `west` and `north` in the projection.
    """

    projection: Projection
    scale: int
    west: float
    north: float
    width_mm: float
    height_mm: float

    @classmethod
    def from_geometry(
        cls,
        geometry: shapely.Geometry,
        crs: str,
        preferred_crs: str,
        size_mm: tuple[float, float],
        *,
        min_scale: int = 100,
        min_side_mm: float | None = None,
    ) -> "MapFrame":
        """Centre a frame of `size_mm` on `geometry`, which is in `crs`, at the largest scale that shows all of it.

        The scale's denominator is at least `min_scale`. With `min_side_mm`, the sides shrink to fit, down to that.
        """
        projection, projected = project_area(geometry, crs, preferred_crs, max(size_mm))
        west, south, east, north = projected.bounds
        extents = _PADDING_FACTOR * 1000 * np.array([east - west, north - south]) / projection.units_per_meter
        scale = max(math.ceil((extents / size_mm).max()), min_scale)
        width_mm, height_mm = np.maximum(extents / scale, min_side_mm or size_mm).tolist()
        return cls.from_center(projection, scale, projected.bounds, (width_mm, height_mm))

    @classmethod
    def from_area(cls, area: shapely.Geometry, crs: str, max_size_mm: tuple[float, float]) -> "MapFrame":
        """Create a frame that shows all of `area`, which is in `crs`, and fits it closely within `max_size_mm`."""
        return cls.from_geometry(area, crs, crs, max_size_mm, min_side_mm=0.4 * min(max_size_mm))

    @classmethod
    def from_center(
        cls, projection: Projection, scale: int, bounds: Bounds, size_mm: tuple[float, float]
    ) -> "MapFrame":
        """Create a frame of `size_mm` at 1:`scale`, with the same centre as `bounds`, which are in `projection`."""
        width, height = (side * projection.units_per_meter * scale / 1000 for side in size_mm)
        west, south, east, north = bounds
        return cls(projection, scale, (west + east - width) / 2, (south + north + height) / 2, *size_mm)

    @property
    def crs(self) -> str:
        """The CRS of the projection."""
        return self.projection.crs

    @property
    def units_per_mm(self) -> float:
        """The units of the CRS in one millimetre of paper."""
        return self.projection.units_per_meter * self.scale / 1000

    @property
    def transform(self) -> Affine:
        """The transform from paper coordinates to the CRS."""
        return Affine(self.units_per_mm, 0, self.west, 0, -self.units_per_mm, self.north)

    @property
    def bounds(self) -> Bounds:
        """The frame's edges in the CRS."""
        east, south = self.transform @ (self.width_mm, self.height_mm)
        return self.west, south, east, self.north

    @property
    def north_angle(self) -> float:
        """The angle in degrees, clockwise from the top of the paper, of true north at the frame's centre."""
        longitudes, latitudes = self.paper_to_lonlat(np.array([self.width_mm / 2]), np.array([self.height_mm / 2]))
        (jacobian,) = _compute_jacobians(longitudes, latitudes, self.crs)
        return math.degrees(math.atan2(*jacobian[:, 1]))

    def get_grid(self, pixel_mm: float, padding_pixels: int = 0) -> Grid:
        """Return a grid that covers the frame exactly, plus `padding_pixels`, with pixels of about `pixel_mm`."""
        width, height = (max(1, round(side / pixel_mm)) for side in (self.width_mm, self.height_mm))
        transform = self.transform @ Affine.scale(self.width_mm / width, self.height_mm / height)
        grid = Grid(self.crs, transform, height, width)
        return grid.get_subgrid(grid.window.with_padding(padding_pixels))

    def paper_to_lonlat(self, x_mm: Floats, y_mm: Floats) -> tuple[Floats, Floats]:
        """Convert paper coordinates to WGS 84 degrees."""
        return transform_points(
            self.west + self.units_per_mm * x_mm, self.north - self.units_per_mm * y_mm, self.crs, LONLAT_CRS
        )

    @property
    def lonlat_bounds(self) -> Bounds:
        """The frame's bounds in degrees, or those of the world if part of it is off the Earth."""
        return compute_lonlat_bounds(self.bounds, self.crs) or (-180, -90, 180, 90)

    def transform_to_paper(self, geometries: Geometries, crs: str) -> Geometries:
        """Transform `geometries` from `crs` to paper coordinates. Those that cannot be transformed become None."""
        millimeter_grid = Grid(self.crs, self.transform, math.ceil(self.height_mm), math.ceil(self.width_mm))
        return transform_to_cell_units(geometries, crs, millimeter_grid)


def project_area(
    area: shapely.Geometry, crs: str, preferred_crs: str, side_mm: float
) -> tuple[Projection, shapely.Geometry]:
    """Select the projection for maps of `side_mm` that show `area`, which is in `crs`, and transform `area` to it."""
    vertices = shapely.get_coordinates(shapely.envelope(area))
    longitudes, latitudes = transform_points(vertices[:, 0], vertices[:, 1], crs, LONLAT_CRS)
    longitudes = np.unwrap(longitudes, period=360) if crs != LONLAT_CRS else longitudes
    bounds = shapely.multipoints(np.column_stack([longitudes, latitudes])).bounds
    projection = select_projection(bounds, preferred_crs, side_mm)
    dense_area = shapely.segmentize(area, np.ptp(vertices, axis=0).max() / 32 or 1)
    return projection, transform_geometries(np.array([dense_area]), crs, projection.crs)[0]


@lru_cache(maxsize=64)
def _get_crs(crs: str) -> CRS:
    return CRS(crs)


@lru_cache(maxsize=64)
def _build_local_crs(longitude: float, latitude: float) -> str:
    origin = _LOCAL_FALSE_ORIGIN_METERS
    conversion = AzimuthalEquidistantConversion(latitude, longitude, origin, origin)
    name = f"WGS 84 / azimuthal equidistant, centred on latitude {latitude:g}, longitude {longitude:g}"
    return ProjectedCRS(conversion, name, geodetic_crs=CRS(LONLAT_CRS)).to_wkt()


def _compute_jacobians(longitudes: Floats, latitudes: Floats, crs: str) -> Floats:
    """Return the change in x and y (rows) of `crs` per metre east and north (columns), with shape (points, 2, 2)."""
    origins = np.array(transform_points(longitudes, latitudes, LONLAT_CRS, crs))
    ones = np.ones_like(longitudes)
    ends = [
        transform_points(*_ELLIPSOID.fwd(longitudes, latitudes, azimuth * ones, ones)[:2], LONLAT_CRS, crs)
        for azimuth in (90, 0)
    ]
    with np.errstate(invalid="ignore"):
        return (np.array(ends) - origins).transpose(2, 1, 0)


def _is_north_up(jacobians: Floats) -> bool:
    north_angles = np.degrees(np.arctan2(jacobians[:, 0, 1], jacobians[:, 1, 1]))
    return bool((np.abs(north_angles) < _MAX_NORTH_DEVIATION_DEGREES).all() and (np.linalg.det(jacobians) > 0).all())
