"""Split roads and other lines into segments of one level, with chainages, and rank them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from pyproj import Geod

from headscarp.arrays import Floats, Geometries, Integers, Mask
from headscarp.features import Features
from headscarp.grids.crs import LONLAT_CRS, transform_points
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.grids.rasters import Raster
from headscarp.progress import SILENT, Progress
from headscarp.sites.rules import PublishedZoning
from headscarp.sites.tables import build_zoning_columns
from headscarp.sites.zones import NO_DATA_CAUSE, SiteParts, SiteZones, ZoningRasters, merge_parts
from headscarp.tables import Table
from headscarp.zoning.rules import Cause, LevelCode

SEGMENT_METERS = 500
"""A longer stretch of one level is divided into equal segments of at most about this length."""

_ELLIPSOID = Geod(ellps="WGS84")
_CELLS_PER_BATCH = 200_000
# A line through the corner of a cell enters its neighbours by rounding. This is a fraction of a cell.
_SLIVER_LENGTH = 1e-3


@dataclass(frozen=True)
class RankedSegments:
    """The segments of some lines, from the most to the least hazardous."""

    table: Table
    geometries: Geometries
    """The line of each row of `table`, in longitude and latitude."""


class _Pieces(NamedTuple):
    """Parallel arrays of straight pieces that each lie in one cell, in their order along the lines."""

    line_indices: Integers
    part_indices: Integers
    starts: Floats
    """Shape (pieces, 2), in cell units."""
    ends: Floats


class _Segments(NamedTuple):
    """Parallel arrays of segments."""

    site_indices: Integers
    start_meters: Floats
    end_meters: Floats
    mean_indices: Floats
    geometries: Geometries


def rank_segments(
    zoning: PublishedZoning, rasters: ZoningRasters, index: Raster, sites: Features, progress: Progress = SILENT
) -> RankedSegments | None:
    """Split the lines among the named `sites` wherever their level changes, or return None if there is no line.

    Segments are ranked by level, then by whether they cross a known landslide, and then by the mean of the
    susceptibility `index`. A chainage is the geodesic distance from a line's first vertex, without gaps between parts.
    """
    grid = index.grid
    site_indices = np.flatnonzero(shapely.get_dimensions(sites.geometries) == 1)
    lines = transform_to_cell_units(_join_parts(sites.geometries[site_indices]), sites.crs, grid)
    has_length = shapely.length(lines) > _SLIVER_LENGTH
    site_indices, lines = site_indices[has_length], lines[has_length]
    if not len(lines):
        return None
    costs = np.minimum(shapely.length(lines), _CELLS_PER_BATCH) + shapely.get_num_coordinates(lines)
    batches = np.split(np.arange(len(lines)), np.flatnonzero(np.diff(np.cumsum(costs) // _CELLS_PER_BATCH)) + 1)
    all_segments, all_parts = [], []
    segment_count = 0
    for batch in progress.track_items(batches, len(batches)):
        segments, parts = _split_lines(rasters, index, _cut_at_cell_edges(lines[batch], grid))
        all_segments.append(segments._replace(site_indices=site_indices[batch][segments.site_indices]))
        all_parts.append(parts._replace(site_indices=parts.site_indices + segment_count))
        segment_count += len(segments.geometries)
    segments = _Segments(*map(np.concatenate, zip(*all_segments, strict=True)))
    zones = SiteZones(SiteParts(*map(np.concatenate, zip(*all_parts, strict=True))), np.zeros(segment_count))

    order = np.lexsort((-segments.mean_indices, zones.causes != Cause.known_landslide, -zones.levels))
    columns = {
        "name": np.array(sites.names, object)[segments.site_indices],
        "site": segments.site_indices + 1,
        "from_km": segments.start_meters.round() / 1000,
        "to_km": segments.end_meters.round() / 1000,
        "length_m": (segments.end_meters - segments.start_meters).round(1),
        **build_zoning_columns(zoning, zones),
        "action": np.array([level.action for level in zoning.levels], object)[zones.levels - 1],
        "mean_susceptibility": np.where(np.isnan(segments.mean_indices), np.array(None), segments.mean_indices),
    }
    rows = zip(
        range(1, segment_count + 1), *(np.asarray(column)[order].tolist() for column in columns.values()), strict=True
    )
    table = Table.model_construct(
        name="segments", title="Segments of lines", columns=["rank", *columns], rows=list(map(list, rows))
    )
    return RankedSegments(table, segments.geometries[order])


def _join_parts(lines: Geometries) -> Geometries:
    """Join the parts of each of `lines` that form one route, because a file can store them in any order."""
    lines = lines.copy()
    indices = np.flatnonzero(shapely.get_num_geometries(lines) > 1)
    merged = shapely.line_merge(lines[indices], directed=True)
    is_joined = shapely.get_num_geometries(merged) == 1
    lines[indices[is_joined]] = merged[is_joined]
    return lines


def _cut_at_cell_edges(lines: Geometries, grid: Grid) -> _Pieces:
    """Cut `lines`, which are in the cell units of `grid`, at each vertex and at each row or column boundary."""
    parts, part_line_indices = shapely.get_parts(lines, return_index=True)
    vertices, vertex_part_indices = shapely.get_coordinates(parts, return_index=True)
    first_vertices = np.flatnonzero(np.diff(vertex_part_indices) == 0)
    origins, targets = vertices[first_vertices], vertices[first_vertices + 1]
    edge_lists, fraction_lists = [np.arange(len(origins))], [np.zeros(len(origins))]
    for origin, target, size in zip(origins.T, targets.T, (grid.width, grid.height), strict=True):
        first_boundaries = (np.floor(np.minimum(origin, target)) + 1).clip(0)
        last_boundaries = (np.ceil(np.maximum(origin, target)) - 1).clip(max=size)
        counts = (last_boundaries - first_boundaries + 1).clip(0).astype(np.int64)
        edges = np.repeat(np.arange(len(origins)), counts)
        boundaries = first_boundaries[edges] + np.arange(len(edges)) - (np.cumsum(counts) - counts)[edges]
        edge_lists.append(edges)
        fraction_lists.append((boundaries - origin[edges]) / (target - origin)[edges])
    edges, fractions = np.concatenate(edge_lists), np.concatenate(fraction_lists)
    order = np.lexsort((fractions, edges))
    edges, fractions = edges[order], fractions[order]
    end_fractions = np.where(np.diff(edges, append=-1) == 0, np.roll(fractions, -1), 1)
    vectors = (targets - origins)[edges]
    part_indices = vertex_part_indices[first_vertices[edges]]
    starts, ends = (origins[edges] + vectors * values[:, None] for values in (fractions, end_fractions))
    return _Pieces(part_line_indices[part_indices], part_indices, starts, ends)


def _split_lines(rasters: ZoningRasters, index: Raster, pieces: _Pieces) -> tuple[_Segments, SiteParts]:
    """Group `pieces` into segments, and return those with the zones and causes that each lies in."""
    grid = index.grid
    starts, ends = (
        np.column_stack(transform_points(*grid.cells_to_map(points[:, 1], points[:, 0]), grid.crs, LONLAT_CRS))
        for points in (pieces.starts, pieces.ends)
    )
    lengths = np.nan_to_num(_ELLIPSOID.inv(*starts.T, *ends.T)[2])
    centers = ((pieces.starts + pieces.ends) / 2)[_replace_slivers(pieces)]
    is_inside = ((centers >= 0) & (centers < (grid.width, grid.height))).all(axis=1)
    columns, rows = centers[is_inside].astype(np.int64).T

    def read_values(raster: Raster) -> Floats:
        values = np.full(len(lengths), np.nan)
        values[is_inside] = raster.read_cells(rows, columns)
        return values

    levels, causes, zone_numbers = (
        np.nan_to_num(read_values(raster)).astype(np.int64)
        for raster in (rasters.levels, rasters.causes, rasters.zone_numbers)
    )
    causes[levels == 0] = NO_DATA_CAUSE
    levels[levels == 0] = LevelCode.not_assessed
    is_first = _find_segment_starts(_find_changes(pieces.part_indices) | _find_changes(levels), lengths)
    segment_indices = np.cumsum(is_first) - 1
    first_pieces = np.flatnonzero(is_first)
    last_pieces = np.append(first_pieces[1:], len(lengths)) - 1
    chainages = _accumulate_lengths(_find_changes(pieces.line_indices), lengths)
    susceptibility = read_values(index)
    with np.errstate(invalid="ignore"):
        mean_indices = np.bincount(segment_indices, np.nan_to_num(susceptibility) * lengths) / np.bincount(
            segment_indices, ~np.isnan(susceptibility) * lengths
        )
    geometries = shapely.linestrings(
        np.insert(ends, first_pieces, starts[first_pieces], axis=0).round(7),
        indices=np.insert(segment_indices, first_pieces, segment_indices[first_pieces]),
    )
    segments = _Segments(
        pieces.line_indices[first_pieces],
        chainages[first_pieces],
        (chainages + lengths)[last_pieces],
        mean_indices,
        # This removes the cuts at cell edges, to within 2 cm.
        shapely.simplify(geometries, 2e-7),
    )
    return segments, merge_parts([SiteParts(segment_indices, zone_numbers, levels, causes, lengths)])


def _replace_slivers(pieces: _Pieces) -> Integers:
    """Return the index of each of `pieces`, or for a sliver, that of the nearest longer piece before or after it."""
    indices = np.arange(len(pieces.starts))
    is_long = np.hypot(*(pieces.ends - pieces.starts).T) >= _SLIVER_LENGTH
    previous = np.maximum.accumulate(np.where(is_long, indices, 0))
    following = np.minimum.accumulate(np.where(is_long, indices, indices[-1])[::-1])[::-1]
    choices = [previous, following]
    conditions = [is_long[choice] & (pieces.part_indices[choice] == pieces.part_indices) for choice in choices]
    return np.select(conditions, choices, indices)


def _find_segment_starts(is_stretch_start: Mask, lengths: Floats) -> Mask:
    """Return which pieces, whose lengths are `lengths`, start a segment once each stretch is divided equally."""
    stretch_indices = np.cumsum(is_stretch_start) - 1
    stretch_lengths = np.bincount(stretch_indices, lengths)[stretch_indices].clip(1)
    midpoints = _accumulate_lengths(is_stretch_start, lengths) + lengths / 2
    counts = np.ceil(stretch_lengths / SEGMENT_METERS)
    return is_stretch_start | _find_changes(np.minimum(np.floor(midpoints / stretch_lengths * counts), counts - 1))


def _accumulate_lengths(is_start: Mask, lengths: Floats) -> Floats:
    """Return the sum of the `lengths` before each piece, since the last piece for which `is_start` is true."""
    totals = np.cumsum(lengths) - lengths
    return totals - totals[is_start][np.cumsum(is_start) - 1]


def _find_changes(values: Integers | Floats) -> Mask:
    """Return whether each of `values` differs from the one before it. The first always does."""
    return np.append(True, values[1:] != values[:-1])
