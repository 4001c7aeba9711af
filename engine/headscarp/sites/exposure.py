"""Sum buildings, roads and their numeric attributes by level, and by district."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries, Integers
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.formatting import format_count
from headscarp.grids.crs import transform_geometries
from headscarp.progress import SILENT, Progress
from headscarp.sites.attributes import read_quantities
from headscarp.sites.measurement import measure_zones
from headscarp.sites.rules import PublishedZoning
from headscarp.sites.tables import AMOUNT_COLUMNS
from headscarp.sites.zones import SiteZones, ZoningRasters
from headscarp.tables import Table
from headscarp.zoning.rules import LevelCode

OUTSIDE_DISTRICTS = "outside the districts"

_SITES_PER_BATCH = 2000


@dataclass(frozen=True)
class Exposure:
    """The totals of some sites. A sum goes whole to each site's level; an apportioned sum is divided by size."""

    by_level: Table
    by_district: Table | None
    notes: list[str]
    """Sentences about values that could not be summed."""


class _Shares(NamedTuple):
    """Parallel arrays with an entry for each part of a site that lies in one group of rows, such as a district."""

    site_indices: Integers
    group_indices: Integers
    amounts: Floats
    """Shape (entries, levels)."""


def compute_exposure(
    zoning: PublishedZoning,
    rasters: ZoningRasters,
    sites: Features,
    zones: SiteZones,
    districts: Features | None = None,
    decimal_mark: str | None = None,
    progress: Progress = SILENT,
) -> Exposure:
    """Total `sites`, which lie in `zones`, by level, and by the names of the polygons `districts` if they are given.

    `decimal_mark` is that of the sites' numeric attributes, and is inferred if it is None.
    """
    dimensions = shapely.get_dimensions(sites.geometries)
    # A record with a polygon and a track is two sites. It is counted once, at the higher of their levels.
    first_sites = _find_first_sites(sites, dimensions)
    record_levels = np.maximum.reduceat(zones.levels, first_sites)
    quantities = read_quantities(sites, decimal_mark)
    sizes = zones.amounts_by_level.sum(axis=1)
    # A site with no location is not assessed, so all of its value is apportioned there.
    amounts = zones.amounts_by_level.copy()
    amounts[sizes == 0, LevelCode.not_assessed - 1] = 1
    weights = np.zeros(len(sites))
    weights[first_sites] = 1 / amounts.sum(axis=1)[first_sites]
    level_count = len(zoning.levels)

    def sum_columns(site_groups: Integers, shares: _Shares, group_count: int) -> dict[str, Floats | Integers]:
        record_rows = site_groups[first_sites] * level_count + record_levels - 1
        share_rows = (shares.group_indices[:, None] * level_count + np.arange(level_count)).ravel()
        row_count = group_count * level_count

        def sum_shares(site_factors: Floats) -> Floats:
            return np.bincount(
                share_rows, (shares.amounts * site_factors[shares.site_indices, None]).ravel(), row_count
            )

        columns: dict[str, Floats | Integers] = {"sites": np.bincount(record_rows, minlength=row_count)}
        for dimension, name, unit_size in AMOUNT_COLUMNS:
            if (dimensions == dimension).any():
                columns[name] = sum_shares(((dimensions == dimension) & (sizes > 0)) / unit_size)
        for title, quantity in quantities.items():
            columns[f"sum of {title}"] = np.bincount(record_rows, quantity.values[first_sites], row_count)
            if (dimensions > 0).any():
                columns[f"apportioned {title}"] = sum_shares(quantity.values * weights)
        return columns

    level_names = [level.name for level in zoning.levels]
    one_group = np.zeros(len(sites), np.int64)
    columns = sum_columns(one_group, _Shares(np.arange(len(sites)), one_group, amounts), 1)
    by_level = Table.from_columns("exposure", "Exposure by level", level=level_names, **columns)
    by_district = None
    if districts:
        names, polygons = _dissolve_districts(districts, sites.crs)
        site_districts, shares = _divide_among_districts(rasters, sites, amounts, polygons, progress)
        names.append(OUTSIDE_DISTRICTS)
        by_district = Table.from_columns(
            "exposure_by_district",
            "Exposure by district and level",
            district=np.repeat(np.array(names, object), level_count),
            level=level_names * len(names),
            **sum_columns(site_districts, shares, len(names)),
        )
    notes = [
        f"The sums of “{title}” leave out {format_count(quantity.unread_count, 'value')} that could not be read."
        for title, quantity in quantities.items()
        if quantity.unread_count
    ]
    return Exposure(by_level, by_district, notes)


def _find_first_sites(sites: Features, dimensions: Integers) -> Integers:
    """Return the index of each record's first site. Its others follow with the same texts and lower dimensions."""
    is_continuation = (dimensions[1:] < dimensions[:-1]) & (dimensions[1:] >= 0)
    for texts in (np.array(sites.names, object), *sites.attributes.values()):
        is_continuation &= texts[1:] == texts[:-1]
    return np.flatnonzero(np.append(True, ~is_continuation))


def _dissolve_districts(districts: Features, crs: str) -> tuple[list[str], Geometries]:
    """Return the distinct names of the polygons among `districts`, and the union of each name's polygons in `crs`."""
    polygons = transform_geometries(districts.geometries, districts.crs, crs)
    is_usable = (shapely.get_dimensions(polygons) == 2) & np.isfinite(shapely.bounds(polygons)).all(axis=1)
    if not is_usable.any():
        raise InputError("not_polygons", "The layer of districts has no polygon. Choose another layer.")
    polygons_by_name: dict[str, list[shapely.Geometry]] = {}
    for name, polygon in zip(np.array(districts.names, object)[is_usable], polygons[is_usable], strict=True):
        polygons_by_name.setdefault(name, []).append(shapely.make_valid(polygon, method="structure"))
    return list(polygons_by_name), np.array([shapely.union_all(parts) for parts in polygons_by_name.values()], object)


def _divide_among_districts(
    rasters: ZoningRasters, sites: Features, site_amounts: Floats, polygons: Geometries, progress: Progress
) -> tuple[Integers, _Shares]:
    """Return the district that has the largest part of each of `sites`, and the amounts in each of `polygons`.

    The index `len(polygons)` stands for the ground outside them. Where they overlap, the first has the overlap.
    """
    outside_index = len(polygons)
    tree = shapely.STRtree(polygons)
    shapely.prepare(polygons)
    covering_districts = np.full(len(sites), outside_index)
    pieces: list[tuple[int, int, shapely.Geometry]] = []
    starts = range(0, len(sites), _SITES_PER_BATCH)
    for start in progress.begin_stage(0, 0.7).track_items(starts, len(starts)):
        geometries = sites.geometries[start : start + _SITES_PER_BATCH]
        pairs = tree.query(geometries)
        pairs = pairs[:, shapely.intersects(polygons[pairs[1]], geometries[pairs[0]])]
        pairs = pairs[:, np.lexsort(pairs[::-1])]
        indices, first_pairs = np.unique(pairs[0], return_index=True)
        is_covered = shapely.covers(polygons[pairs[1, first_pairs]], geometries[indices])
        covering_districts[start + indices] = np.where(is_covered, pairs[1, first_pairs], -1)
        for index in indices[~is_covered].tolist():
            remainder = geometries[index]
            for district_index in pairs[1, pairs[0] == index].tolist():
                pieces.append((start + index, district_index, remainder.intersection(polygons[district_index])))
                remainder = remainder.difference(polygons[district_index])
            pieces.append((start + index, outside_index, remainder))

    whole_sites = np.flatnonzero(covering_districts >= 0)
    shares = _Shares(whole_sites, covering_districts[whole_sites], site_amounts[whole_sites])
    if pieces:
        site_indices, district_indices, shapes = map(np.array, zip(*pieces, strict=True))
        # A site that only touches a district has an intersection of a lower dimension.
        parts, piece_indices = shapely.get_parts(shapes, return_index=True)
        is_kept = shapely.get_dimensions(parts) == shapely.get_dimensions(sites.geometries[site_indices[piece_indices]])
        is_kept &= ~shapely.is_empty(parts)
        amounts = np.zeros((len(pieces), len(LevelCode)))
        part_zones = measure_zones(rasters, parts[is_kept], sites.crs, progress.begin_stage(0.7, 1))
        np.add.at(amounts, piece_indices[is_kept], part_zones.amounts_by_level)
        order = np.lexsort((-amounts.sum(axis=1), site_indices))
        divided_sites, largest_pieces = np.unique(site_indices[order], return_index=True)
        covering_districts[divided_sites] = district_indices[order[largest_pieces]]
        shares = _Shares(
            np.append(shares.site_indices, site_indices),
            np.append(shares.group_indices, district_indices),
            np.vstack([shares.amounts, amounts]),
        )
    return covering_districts, shares
