"""Measure how much of each site lies in each zone and class of a map, and derive its action and confidence."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pyproj import Geod

from headscarp.arrays import Floats, Geometries, Integers, Mask
from headscarp.execution.threads import map_in_threads
from headscarp.grids.coverage import compute_coverage, group_geometries_by_block
from headscarp.grids.crs import LONLAT_CRS, transform_geometries
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.grids.rasters import Raster
from headscarp.progress import SILENT, Progress
from headscarp.sites.known_landslides import KnownLandslides, LandslideMeasurements
from headscarp.sites.rules import CautionFlag, PublicationRules
from headscarp.sites.zones import SiteParts, SiteZones, ZoningRasters, merge_parts
from headscarp.zoning.rules import Cause, LevelCode

# A boundary that follows a cell's edge crosses it by rounding. An overlap is ignored if it is at most this fraction of
# a cell, or of the site if that is smaller.
_OVERLAP_TOLERANCE = 1e-3
_ELLIPSOID = Geod(ellps="WGS84")
_POOR_AUC = 0.7
_GOOD_AUC = 0.8
_SUSCEPTIBILITY_CAUSES = Cause.moderate_susceptibility, Cause.high_susceptibility


@dataclass(frozen=True)
class PublishedMap:
    """Everything that is needed to assess sites against a publication."""

    rules: PublicationRules
    class_raster: Raster
    """The class codes from `build_published_class_raster`, with 0 for no data."""
    caution_raster: Raster
    """The `CautionFlag` bits from `build_caution_raster`."""
    landslides: KnownLandslides
    zoning: ZoningRasters | None = None
    """None in a publication of release 0.3.0, whose classes decide the actions."""


@dataclass(frozen=True)
class SiteMeasurements:
    """The measurements of a set of sites. The first axis of every array is the site.

    An amount is in square metres for a polygon, in metres for a line, and a count for points.
    """

    rules: PublicationRules
    dimensions: Integers
    """2 for a polygon, 1 for a line, 0 for points, and -1 for a site with no location."""
    amounts_by_class: Floats
    """Shape (sites, classes + 2). The columns are no data, each class, and outside the area of applicability."""
    amounts_by_caution: dict[CautionFlag, Floats]
    is_on_landslide: Mask
    nearby_landslide_counts: Integers
    zone_parts: SiteParts | None

    @cached_property
    def zones(self) -> SiteZones | None:
        """The level, zones and governing cause of each site, or None if the map has no zoning."""
        return SiteZones(self.zone_parts, self._negligible_amounts) if self.zone_parts else None

    @cached_property
    def sizes(self) -> Floats:
        """The total amount of each site, including any part outside the map."""
        return self.amounts_by_class.sum(axis=1)

    @cached_property
    def reported_amounts(self) -> Floats:
        """Shape (sites, classes + 1). The columns are each class, and then everything that is not assessed."""
        return np.column_stack([self.amounts_by_class[:, 1:-1], self.amounts_by_class[:, [0, -1]].sum(axis=1)])

    @cached_property
    def has_class(self) -> Mask:
        """Whether each entry of `amounts_by_class` is larger than a rounding error."""
        return self.amounts_by_class > self._negligible_amounts[:, None]

    def has_caution(self, caution: CautionFlag) -> Mask:
        """Return whether a part of each site, larger than a rounding error, lies in cells that have `caution`."""
        return self.amounts_by_caution[caution] > self._negligible_amounts

    @cached_property
    def highest_class_codes(self) -> Integers:
        """The code of the highest class in each site, from 1, or 0 if no part of the site has a class."""
        return (self.has_class[:, 1:-1] * np.arange(1, len(self.rules.classes) + 1)).max(axis=1)

    @cached_property
    def is_high(self) -> Mask:
        """Whether each site's highest class is one that the publication marks as high."""
        is_high_by_code = np.array([False, *(published_class.is_high for published_class in self.rules.classes)])
        return is_high_by_code[self.highest_class_codes]

    @cached_property
    def class_codes(self) -> Integers:
        """The class code of each site: its highest, or 0 if that is not high and an unassessed part could be higher."""
        has_unassessed_part = self.has_class[:, [0, -1]].any(axis=1)
        return self.highest_class_codes * (self.is_high | ~has_unassessed_part)

    @cached_property
    def has_special_action(self) -> Mask:
        """Whether something other than its susceptibility decides the action of each site."""
        if self.zones:
            return (self.zones.levels != LevelCode.low) & ~np.isin(self.zones.causes, _SUSCEPTIBILITY_CAUSES)
        is_flagged = (self.class_codes == 0) | self.is_on_landslide | self.has_caution(CautionFlag.below_high_ground)
        return ~self.is_high & is_flagged

    @cached_property
    def actions(self) -> list[str]:
        """The action that each site requires."""
        if self.zones and self.rules.zoning:
            return [self.rules.zoning.levels[code - 1].action for code in self.zones.levels.tolist()]
        texts = [self.rules.special_action, *(published_class.action for published_class in self.rules.classes)]
        return [texts[code] for code in (self.class_codes * ~self.has_special_action).tolist()]

    @cached_property
    def is_uncertain(self) -> Mask:
        """Whether the ensemble disagrees on half of each site, or a part is outside the area of applicability."""
        is_unstable = self.amounts_by_caution[CautionFlag.unsteady] >= self.sizes / 2
        return is_unstable | self.has_caution(CautionFlag.unfamiliar)

    @cached_property
    def confidence_levels(self) -> list[str]:
        """The confidence in each site's class: "none", "low", "moderate" or "high"."""
        rules = self.rules
        auc_lower_bound = rules.auc_interval[0] if rules.auc_interval else 0
        auc = rules.auc or 0
        is_poor_map = rules.validation == "cell" or auc < _POOR_AUC or auc_lower_bound <= 0.5
        has_good_score = auc >= _GOOD_AUC and auc_lower_bound >= _POOR_AUC
        is_good_map = rules.has_members and not rules.warnings and has_good_score
        conditions = [
            self.class_codes == 0,
            self.is_uncertain | is_poor_map,
            self.has_caution(CautionFlag.unsurveyed) | (not is_good_map),
        ]
        return np.select(conditions, ["none", "low", "moderate"], "high").tolist()

    @cached_property
    def _negligible_amounts(self) -> Floats:
        return _compute_negligible_amounts(self.sizes, self.dimensions, self.rules.cell_metres)


def measure_sites(
    published: PublishedMap,
    sites: Geometries,
    crs: str,
    progress: Progress = SILENT,
    landslides: LandslideMeasurements | None = None,
) -> SiteMeasurements:
    """Measure `sites`, whose coordinates are in `crs`, against the map `published`.

    Each site must be a valid geometry whose parts have one dimension, or None if it has no location. A caller that
    has already measured the sites against the known landslides passes the result as `landslides`.
    """
    class_amounts, caution_amounts, zone_parts = _sum_amounts(published, sites, crs, progress.begin_stage(0, 0.7))
    is_on_landslide, nearby_counts = landslides or published.landslides.measure_sites(
        sites, crs, published.rules.nearby_metres, progress.begin_stage(0.7, 1)
    )
    return SiteMeasurements(
        rules=published.rules,
        dimensions=shapely.get_dimensions(sites),
        amounts_by_class=class_amounts,
        amounts_by_caution=dict(zip(CautionFlag, caution_amounts.T, strict=True)),
        is_on_landslide=is_on_landslide,
        nearby_landslide_counts=nearby_counts,
        zone_parts=zone_parts,
    )


def measure_levels(levels: Raster, sites: Geometries, crs: str, progress: Progress = SILENT) -> Integers:
    """Return the code of the most restrictive of `levels` on each of `sites`, with no data as not assessed."""
    # Causes and zone numbers only subdivide a level, so the levels can stand in for them.
    return measure_zones(ZoningRasters(levels, levels, levels, levels), sites, crs, progress).levels


def measure_zones(rasters: ZoningRasters, sites: Geometries, crs: str, progress: Progress = SILENT) -> SiteZones:
    """Measure the zones of `rasters` that `sites`, whose coordinates are in `crs`, lie in."""
    grid = rasters.levels.grid
    cell_shapes = transform_to_cell_units(sites, crs, grid)
    batches = [SiteParts.from_no_data(_measure_outside_grid(sites, crs, cell_shapes, grid))]
    groups = group_geometries_by_block(cell_shapes, grid)
    for window, site_indices in progress.track_items(groups, len(groups)):
        for shape_indices, rows, columns, amounts in compute_coverage(cell_shapes[site_indices], grid, window):
            batches.append(rasters.read_parts(site_indices[shape_indices], rows, columns, amounts))
    parts = merge_parts(batches)
    sizes = np.bincount(parts.site_indices, parts.amounts)
    cell_size_meters = math.sqrt(math.prod(get_geodesic_metrics(grid).cell_size))
    return SiteZones(parts, _compute_negligible_amounts(sizes, shapely.get_dimensions(sites), cell_size_meters))


def _compute_negligible_amounts(sizes: Floats, dimensions: Integers, cell_size_meters: float) -> Floats:
    return _OVERLAP_TOLERANCE * np.minimum(sizes, cell_size_meters ** dimensions.clip(0))


def _sum_amounts(
    published: PublishedMap, sites: Geometries, crs: str, progress: Progress
) -> tuple[Floats, Floats, SiteParts | None]:
    """Return the amounts of `sites` with the shapes (sites, class codes) and (sites, cautions), and those by zone."""
    grid = published.class_raster.grid
    code_count = len(published.rules.classes) + 2
    cell_shapes = transform_to_cell_units(sites, crs, grid)

    def sum_block_amounts(group: tuple[Window, Integers]) -> tuple[Floats, list[SiteParts]]:
        window, site_indices = group
        site_count = len(site_indices)
        class_codes = published.class_raster.read(window)
        caution_bits = published.caution_raster.read(window)
        sums = np.zeros((site_count, code_count + len(CautionFlag)))
        zone_parts = []
        for shape_indices, rows, columns, amounts in compute_coverage(cell_shapes[site_indices], grid, window):
            offsets = (rows - window.row) * window.width + columns - window.column
            keys = shape_indices * code_count + class_codes.take(offsets).astype(np.uint8)
            sums[:, :code_count] += np.bincount(keys, amounts, site_count * code_count).reshape(-1, code_count)
            cell_bits = caution_bits.take(offsets).astype(np.uint8)
            present_bits = np.bitwise_or.reduce(cell_bits)
            for column_index, caution in enumerate(CautionFlag, code_count):
                if present_bits & caution.value:
                    has_caution = cell_bits & caution.value > 0
                    sums[:, column_index] += np.bincount(shape_indices, amounts * has_caution, site_count)
            if published.zoning:
                zone_parts.append(published.zoning.read_parts(site_indices[shape_indices], rows, columns, amounts))
        return sums, zone_parts

    groups = group_geometries_by_block(cell_shapes, grid)
    totals = np.zeros((len(sites), code_count + len(CautionFlag)))
    all_zone_parts = []
    block_results = map_in_threads(sum_block_amounts, groups, progress)
    for (_, site_indices), (sums, zone_parts) in zip(groups, block_results, strict=True):
        totals[site_indices] += sums
        all_zone_parts += zone_parts

    # The part of a site that lies outside the grid counts as no data.
    outside_amounts = _measure_outside_grid(sites, crs, cell_shapes, grid)
    totals[:, 0] += outside_amounts
    merged_parts = merge_parts([*all_zone_parts, SiteParts.from_no_data(outside_amounts)]) if published.zoning else None
    return totals[:, :code_count], totals[:, code_count:], merged_parts


def _measure_outside_grid(sites: Geometries, crs: str, cell_shapes: Geometries, grid: Grid) -> Floats:
    """Return the amount of each of `sites` that lies outside `grid`. `cell_shapes` are the sites in its cell units."""
    amounts = np.zeros(len(sites))
    bounds = shapely.bounds(cell_shapes)
    is_inside_grid = ((bounds[:, :2] >= 0) & (bounds[:, 2:] < (grid.width, grid.height))).all(axis=1)
    for site_index in np.flatnonzero(~is_inside_grid & ~shapely.is_missing(sites)):
        size = _compute_geodesic_size(transform_geometries(sites[site_index : site_index + 1], crs, LONLAT_CRS)[0])
        amounts[site_index] = size * _compute_outside_fraction(cell_shapes[site_index], grid.width, grid.height)
    return amounts


def _compute_geodesic_size(geometry: shapely.Geometry) -> float:
    """Return the area, length or point count of `geometry`, which is in longitude and latitude."""
    match shapely.get_dimensions(geometry):
        case 2:
            size = abs(_ELLIPSOID.geometry_area_perimeter(shapely.orient_polygons(geometry))[0])
        case 1:
            size = _ELLIPSOID.geometry_length(geometry)
        case _:
            size = shapely.get_num_coordinates(geometry)
    return float(np.nan_to_num(size))


def _compute_outside_fraction(cell_shape: shapely.Geometry | None, width: int, height: int) -> float:
    """Return the fraction of `cell_shape`, which is in cell units, that lies outside a grid of `width` by `height`."""
    if cell_shape is None:
        return 1
    dimension = shapely.get_dimensions(cell_shape)
    if dimension == 0:
        points = shapely.get_coordinates(cell_shape)
        return 1 - ((points >= 0) & (points < (width, height))).all(axis=1).mean()
    measure = shapely.area if dimension == 2 else shapely.length
    valid_shape = shapely.make_valid(cell_shape)
    inside_part = shapely.intersection(valid_shape, shapely.box(0, 0, width, height))
    return 1 - measure(inside_part) / (measure(valid_shape) or 1)
