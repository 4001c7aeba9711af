"""Query the distances between sites and a publication's known landslides."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Dates, Floats, Geometries, Integers, Mask
from headscarp.execution.threads import map_in_threads
from headscarp.grids.crs import LONLAT_CRS, transform_geometries, transform_points
from headscarp.grids.grid import Grid
from headscarp.progress import SILENT, Progress
from headscarp.sites.landslide_file import LandslideFile

_MIN_METERS_PER_DEGREE = 110_000
# This includes a margin for the distortion of the projection.
_MAX_METERS_PER_DEGREE = 120_000
# This bounds the memory of a query, and the time between two points at which a job can be cancelled.
_MAX_PAIRS_PER_QUERY = 200_000
_MAX_SITES_PER_QUERY = 1000
_MAX_PREFILTER_PAIRS = 10_000_000
_MIN_DISTANCE_REDUCTION = 1e-4


class LandslideMeasurements(NamedTuple):
    """Parallel arrays with one entry per site."""

    is_on_landslide: Mask
    nearby_counts: Integers


class NearestLandslides(NamedTuple):
    """Parallel arrays of the landslides near one site, the nearest first."""

    distances: Floats
    geometries: Geometries
    dates: Dates


class _Anchors(NamedTuple):
    """A point on each of some geometries, and a distance from it within which the whole geometry lies."""

    points: np.ndarray
    """Complex numbers, whose real part is x."""
    radii: Floats

    @classmethod
    def from_geometries(cls, geometries: Geometries) -> "_Anchors":
        points = shapely.point_on_surface(geometries)
        x, y = shapely.get_x(points), shapely.get_y(points)
        left, bottom, right, top = shapely.bounds(geometries).T
        return cls(x + 1j * y, np.hypot(np.maximum(x - left, right - x), np.maximum(y - bottom, top - y)))


class KnownLandslides:
    """The known landslides of a map. A query reads only those around its sites, in chunks.

    Distances are measured in an azimuthal equidistant projection centered on the map, which overstates them by 0.1% at
    500 km from the center.
    """

    def __init__(self, file: LandslideFile, grid: Grid, cell_size_meters: float) -> None:
        """Query `file` for a map on `grid`.

        A point or a line does not give a landslide's extent, so it covers everything within `cell_size_meters`.
        """
        self._file = file
        center = grid.cells_to_map(np.array([grid.height / 2]), np.array([grid.width / 2]))
        (longitude,), (latitude,) = transform_points(*center, grid.crs, LONLAT_CRS)
        self._planar_crs = f"+proj=aeqd +lon_0={longitude:.4f} +lat_0={latitude:.4f} +datum=WGS84"
        self._buffer_meters = cell_size_meters

    def measure_sites(
        self, sites: Geometries, crs: str, distance_meters: float, progress: Progress = SILENT
    ) -> LandslideMeasurements:
        """Return whether each of `sites` is on a landslide, and the number of landslides within `distance_meters`."""
        sites = transform_geometries(sites, crs, LONLAT_CRS) if crs != LONLAT_CRS else sites
        is_on_landslide = np.zeros(len(sites), bool)
        counts = np.zeros(len(sites), np.int64)
        # Projecting every vertex is slow, so only the sites whose search boxes hold a landslide are projected.
        x, y, radii = self._project_bounds(shapely.bounds(sites))
        margins = 2 * radii + max(distance_meters, self._buffer_meters)
        search_boxes = shapely.box(x - margins, y - margins, x + margins, y + margins)
        planar_sites = np.full(len(sites), None)
        chunks = self._file.read_chunks(self._find_candidates(sites, distance_meters))
        for chunk_index, (geometries, _) in enumerate(chunks):
            tree = shapely.STRtree(self._project_to_plane(geometries))
            near_indices = _find_intersecting_boxes(search_boxes, tree)
            if not len(near_indices):
                continue
            new_indices = near_indices[shapely.is_missing(planar_sites[near_indices])]
            planar_sites[new_indices] = self._project_to_plane(sites[new_indices])
            batches = _split_sites(planar_sites[near_indices], tree, distance_meters)
            query = partial(self._query_sites, tree, _Anchors.from_geometries(tree.geometries), distance_meters)
            # The number of chunks is unknown, so each takes half of the remaining progress.
            stage = progress.begin_stage(1 - 0.5**chunk_index, 1 - 0.5 ** (chunk_index + 1))
            batch_masks, batch_counts = zip(*map_in_threads(query, batches, stage), strict=True)
            is_on_landslide[near_indices] |= np.concatenate(batch_masks)
            counts[near_indices] += np.concatenate(batch_counts)
        return LandslideMeasurements(is_on_landslide, counts)

    def measure_site(
        self, site: shapely.Geometry, distance_meters: float, max_count: int
    ) -> tuple[LandslideMeasurements, NearestLandslides]:
        """Measure `site`, in longitude and latitude, and list at most `max_count` landslides within `distance_meters`.

        Bounding boxes decide most landslides, so only those that are listed or lie near the limit are read.
        """
        sites = np.array([site])
        (planar_site,) = self._project_to_plane(sites)
        shapely.prepare(planar_site)
        indices = self._find_candidates(sites, distance_meters)
        x, y, radii = self._project_bounds(self._file.get_bounds(indices))
        centers = shapely.points(x, y)

        def select_near(candidates: Integers, max_distance: float) -> Integers:
            return candidates[shapely.dwithin(planar_site, centers[candidates], max_distance + radii[candidates])]

        listed_distance = max(distance_meters, self._buffer_meters)
        candidates = listed = select_near(np.arange(len(indices)), listed_distance)
        reduction = 0.3
        while len(listed) > max_count and listed_distance > self._buffer_meters:
            next_distance = max((1 - reduction) * listed_distance, self._buffer_meters)
            nearer = select_near(listed, next_distance)
            # A large step can skip a whole cluster, and leave nothing to list.
            if len(nearer) < max_count / 4 and reduction > _MIN_DISTANCE_REDUCTION:
                reduction /= 2
            else:
                listed, listed_distance = nearer, next_distance
        inner_distances = distance_meters - radii[candidates]
        is_certain = (inner_distances > 0) & shapely.dwithin(planar_site, centers[candidates], inner_distances)
        read_indices = np.union1d(candidates[~is_certain], listed[:max_count])

        count = len(candidates) - len(read_indices)
        is_on_landslide = False
        nearest = NearestLandslides(np.empty(0), np.empty(0, object), np.empty(0, "datetime64[D]"))
        for geometries, dates in self._file.read_chunks(indices[read_indices]):
            distances = shapely.distance(planar_site, self._project_to_plane(geometries))
            count += int(np.count_nonzero(distances <= distance_meters))
            is_on_landslide |= bool((distances <= self._buffer_meters * (shapely.get_dimensions(geometries) < 2)).any())
            chunk = distances, geometries, dates
            merged = NearestLandslides._make(map(np.concatenate, zip(nearest, chunk, strict=True)))
            order = np.argsort(merged.distances, kind="stable")[:max_count]
            order = order[merged.distances[order] <= min(distance_meters, listed_distance)]
            nearest = NearestLandslides(merged.distances[order], merged.geometries[order], merged.dates[order])
        return LandslideMeasurements(np.array([is_on_landslide]), np.array([count])), nearest

    def _find_candidates(self, sites: Geometries, distance_meters: float) -> Integers:
        """Return the indices of at least the landslides within `distance_meters` of `sites`, which are in degrees."""
        bounds = shapely.bounds(sites)
        bounds = bounds[np.isfinite(bounds).all(axis=1)]
        if not len(bounds):
            return np.empty(0, np.int64)
        west, south = bounds[:, :2].min(axis=0)
        east, north = bounds[:, 2:].max(axis=0)
        latitude_margin = max(distance_meters, self._buffer_meters) / _MIN_METERS_PER_DEGREE
        max_latitude = min(max(-south, north) + latitude_margin, 90)
        longitude_margin = min(latitude_margin / math.cos(math.radians(max_latitude)), 180)
        return self._file.find_indices(
            (west - longitude_margin, south - latitude_margin, east + longitude_margin, north + latitude_margin)
        )

    def _project_bounds(self, bounds: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the planar x and y of the center of each of `bounds`, in degrees, and a radius that contains it."""
        west, south, east, north = np.where(np.isfinite(bounds), bounds, np.nan).T
        x, y = transform_points((west + east) / 2, (south + north) / 2, LONLAT_CRS, self._planar_crs)
        return x, y, np.hypot(east - west, north - south) / 2 * _MAX_METERS_PER_DEGREE

    def _project_to_plane(self, geometries: Geometries) -> Geometries:
        """Transform `geometries` from degrees to the planar CRS. Those that cannot be transformed become None."""
        projected = transform_geometries(geometries, LONLAT_CRS, self._planar_crs)
        projected[~np.isfinite(shapely.bounds(projected)).all(axis=1)] = None
        return projected

    def _query_sites(
        self, tree: shapely.STRtree, anchors: _Anchors, distance_meters: float, sites: Geometries
    ) -> tuple[Mask, Integers]:
        near_site_indices, landslide_indices = tree.query(sites, "dwithin", self._buffer_meters)
        has_no_extent = shapely.get_dimensions(tree.geometries[landslide_indices]) < 2
        is_on_landslide = np.zeros(len(sites), bool)
        is_on_landslide[near_site_indices[has_no_extent]] = True
        is_on_landslide[tree.query(sites, "intersects")[0]] = True
        return is_on_landslide, _count_within_distance(tree, anchors, distance_meters, sites)


def _find_intersecting_boxes(boxes: Geometries, tree: shapely.STRtree) -> Integers:
    """Return the indices of those of `boxes` that intersect the bounding box of a geometry in `tree`.

    It returns them all if listing the pairs could take too much memory.
    """
    if len(boxes) * len(tree) > _MAX_PREFILTER_PAIRS:
        return np.flatnonzero(~shapely.is_missing(boxes))
    return np.unique(tree.query(boxes)[0])


def _count_within_distance(
    tree: shapely.STRtree, anchors: _Anchors, distance_meters: float, sites: Geometries
) -> Integers:
    """Count the geometries of `tree`, whose anchors are `anchors`, within `distance_meters` of each of `sites`.

    The distance between two anchors decides most pairs, which is many times faster than an exact distance.
    """
    boxes = shapely.box(*(shapely.bounds(sites) + distance_meters * np.array([-1, -1, 1, 1])).T)
    site_indices, indices = tree.query(boxes)
    site_anchors = _Anchors.from_geometries(sites)
    gaps = np.abs(site_anchors.points[site_indices] - anchors.points[indices]) - distance_meters
    is_within = gaps <= 0
    undecided = np.flatnonzero(~is_within & (gaps <= site_anchors.radii[site_indices] + anchors.radii[indices]))
    shapely.prepare(sites)
    is_within[undecided] = shapely.dwithin(
        sites[site_indices[undecided]], tree.geometries[indices[undecided]], distance_meters
    )
    shapely.destroy_prepared(sites)
    return np.bincount(site_indices[is_within], minlength=len(sites))


def _split_sites(sites: Geometries, tree: shapely.STRtree, distance_meters: float) -> list[Geometries]:
    """Split `sites` into batches that each have about `_MAX_PAIRS_PER_QUERY` landslides within `distance_meters`."""
    sample = tree.geometries[:: len(tree.geometries) // 16 + 1]
    neighbor_counts = np.bincount(tree.query(shapely.centroid(sample), "dwithin", distance_meters)[0], minlength=1)
    batch_size = np.clip(_MAX_PAIRS_PER_QUERY // max(int(neighbor_counts.max()), 1), 1, _MAX_SITES_PER_QUERY)
    return [sites[start : start + batch_size] for start in range(0, len(sites), batch_size)]
