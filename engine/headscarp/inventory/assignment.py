"""Assign landslides and user-supplied non-landslides to mapped cells, and record why any record is excluded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from headscarp.arrays import Dates, Floats, Geometries, Integers, Mask
from headscarp.errors import InputError
from headscarp.features import Features, InventoryStatus
from headscarp.grids.rasterization import find_covered_cells, transform_to_cell_units
from headscarp.grids.rasters import Raster
from headscarp.inventory.keyed_random import draw_keyed_uniforms
from headscarp.limits import MAX_LANDSLIDE_CELLS, check_limit
from headscarp.units.cells import MappedCells


@dataclass(frozen=True)
class Footprints:
    """The mapped cells that a set of features covers, as parallel arrays with one entry per (feature, cell) pair.

    Feature ids are assigned by location, so the order of the records in a file does not affect any result.
    """

    feature_ids: Integers
    cell_ids: Integers

    @property
    def feature_count(self) -> int:
        """The number of distinct features."""
        return int(np.count_nonzero(np.bincount(self.feature_ids)))

    @property
    def weights(self) -> Floats:
        """The weight of each entry. The entries of one feature have equal weights that sum to 1."""
        return 1 / np.bincount(self.feature_ids)[self.feature_ids]

    @property
    def first_entry_indices(self) -> Integers:
        """The index of each feature's first entry."""
        return np.unique(self.feature_ids, return_index=True)[1]

    def select_entries(self, mask: Mask) -> "Footprints":
        """Return the entries where `mask` is True. Their feature ids do not change."""
        return Footprints(self.feature_ids[mask], self.cell_ids[mask])

    def draw_entry_ranks(self, rng: np.random.Generator) -> Integers:
        """Shuffle each feature's entries with `rng`, and return each entry's position, from 0, within its feature."""
        cell_counts = np.bincount(self.feature_ids)
        order = np.argsort(self.feature_ids + draw_keyed_uniforms(self.cell_ids, rng))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(cell_counts) - cell_counts, cell_counts)
        return ranks

    def sample_entries(self, max_count: int, rng: np.random.Generator) -> Mask:
        """Select at most `max_count` entries with `rng`, or one per feature if there are more features than that.

        All features have the same limit, so only the largest lose entries.
        """
        if len(self.cell_ids) <= max_count:
            return np.ones(len(self.cell_ids), bool)
        ranks = self.draw_entry_ranks(rng)
        feature_limit = int(np.searchsorted(np.cumsum(np.bincount(ranks)), max_count, side="right"))
        return ranks < max(1, feature_limit)


@dataclass(frozen=True)
class Inventory:
    """The records of a study's inventory layers, assigned to the mapped cells."""

    landslides: Footprints
    dates: Dates
    """The date of each used landslide, indexed by feature id."""
    landslide_cell_ids: Integers
    """The sorted ids of all landslide cells, including those of landslides that were dropped for having no date."""
    non_landslides: Footprints | None
    """The user-supplied non-landslides, or None if the layers contain only landslides."""
    is_landslide: Mask
    """The label of every record of every layer, in input order."""
    statuses: Integers
    """The `InventoryStatus` of every record of every layer, in input order."""

    def count_by_status(self, *, landslides: bool) -> dict[str, int]:
        """Count the landslide records by status name, or the non-landslide records if `landslides` is False."""
        statuses, counts = np.unique(self.statuses[self.is_landslide == landslides], return_counts=True)
        return {InventoryStatus(status).name: int(count) for status, count in zip(statuses, counts, strict=True)}

    def select_dated(self) -> "Inventory":
        """Return a copy whose `landslides` and `dates` have only the dated landslides, numbered again from 0."""
        is_dated = ~np.isnat(self.dates)
        dated = self.landslides.select_entries(is_dated[self.landslides.feature_ids])
        landslides = Footprints((np.cumsum(is_dated) - 1)[dated.feature_ids], dated.cell_ids)
        return replace(self, landslides=landslides, dates=self.dates[is_dated])


def assign_inventory(
    layers: Sequence[Features],
    cells: MappedCells,
    area_mask: Raster | None,
    survey_mask: Raster | None = None,
    dated_only: bool = False,
) -> Inventory:
    """Assign the records of the inventory `layers` to `cells`, and give each record a status.

    `area_mask` and `survey_mask` are NaN outside the study area and the surveyed area; None means no restriction.
    With `dated_only`, landslides without a date are dropped. A record is used if at least one of its cells passes
    every test. Raises `InputError` if no landslide is usable, or if non-landslides were supplied and none is usable.
    """
    shapes = np.concatenate([transform_to_cell_units(layer.geometries, layer.crs, cells.grid) for layer in layers])
    is_landslide = np.concatenate([layer.values for layer in layers]) > 0
    check_limit(
        np.nansum(np.minimum(shapely.area(shapes), cells.grid.cell_count)),
        MAX_LANDSLIDE_CELLS,
        "cells under the inventory's polygons",
        "Check that the layer holds landslides, or use a coarser grid.",
    )
    first_occurrences = _find_first_occurrences(shapes, is_landslide)
    is_duplicate = (first_occurrences != np.arange(len(shapes))) & ~shapely.is_missing(shapes)
    # A duplicated landslide takes the earliest of its dates, whichever record comes first in the file.
    dates = np.concatenate([layer.dates for layer in layers])
    np.fmin.at(dates, first_occurrences, dates.copy())

    # The arrays below have one entry per pair of a record and a grid cell that it covers.
    unique_shapes = np.where(is_duplicate, None, shapes)  # type: ignore[call-overload]
    record_indices, rows, columns = find_covered_cells(unique_shapes, cells.grid)
    cell_ids = cells.get_cell_ids(rows, columns)
    is_landslide_entry = is_landslide[record_indices]
    is_in_area = ~np.isnan(area_mask.read_cells(rows, columns)) if area_mask else np.ones(len(rows), bool)
    is_mapped = cell_ids >= 0
    is_surveyed = is_mapped & ~np.isnan(survey_mask.read_cells(rows, columns)) if survey_mask else is_mapped
    has_no_conflict = is_surveyed & (is_landslide_entry | ~np.isin(cell_ids, cell_ids[is_landslide_entry]))
    is_used = has_no_conflict & ~(dated_only & is_landslide & np.isnat(dates))[record_indices]

    # A record's status is the first test that all of its cells fail. Each assignment therefore overwrites the status
    # of the records that passed one more test with the name of the next test.
    statuses = np.full(len(shapes), InventoryStatus.outside_grid, np.int8)
    statuses[shapely.is_missing(np.concatenate([layer.geometries for layer in layers]))] = InventoryStatus.no_location
    statuses[is_duplicate] = InventoryStatus.duplicate
    statuses[record_indices] = InventoryStatus.outside_study_area
    statuses[record_indices[is_in_area]] = InventoryStatus.on_nodata
    statuses[record_indices[is_mapped]] = InventoryStatus.outside_surveyed_area
    statuses[record_indices[is_surveyed]] = InventoryStatus.on_a_landslide
    statuses[record_indices[has_no_conflict]] = InventoryStatus.no_date
    statuses[record_indices[is_used]] = InventoryStatus.used

    is_used_landslide = is_used & is_landslide_entry
    is_used_non_landslide = is_used & ~is_landslide_entry
    landslides, landslide_records = _build_footprints(record_indices[is_used_landslide], cell_ids[is_used_landslide])
    non_landslides = None
    if not is_landslide.all():
        non_landslides, _ = _build_footprints(record_indices[is_used_non_landslide], cell_ids[is_used_non_landslide])
    inventory = Inventory(
        landslides=landslides,
        dates=dates[landslide_records],
        landslide_cell_ids=np.unique(cell_ids[has_no_conflict & is_landslide_entry]),
        non_landslides=non_landslides,
        is_landslide=is_landslide,
        statuses=statuses,
    )
    _check_usable(inventory)
    return inventory


def find_central_cells(footprints: Footprints, cells: MappedCells) -> Integers:
    """Return, for each feature of `footprints`, the id in `cells` of its cell that is nearest to its centroid."""
    feature_ids = footprints.feature_ids
    cell_counts = np.bincount(feature_ids)
    centroid_offsets = [
        coordinates - (np.bincount(feature_ids, coordinates) / cell_counts)[feature_ids]
        for coordinates in cells.get_coordinates(footprints.cell_ids)
    ]
    order = np.lexsort([np.hypot(*centroid_offsets), feature_ids])
    return footprints.cell_ids[order[np.cumsum(cell_counts) - cell_counts]]


def _find_first_occurrences(shapes: Geometries, is_landslide: Mask) -> Integers:
    """Return, for each record, the index of the first record with the same label and shape, to 0.001 cell."""
    # Adding 0.0 turns -0.0 into 0.0, which would otherwise have different bytes.
    rounded = shapely.normalize(shapely.transform(shapes, lambda points: points.round(3) + 0.0))
    keys = zip(shapely.to_wkb(rounded), is_landslide.tolist(), strict=True)
    first_indices: dict[object, int] = {}
    return np.array([first_indices.setdefault(key, index) for index, key in enumerate(keys)], np.intp)


def _build_footprints(record_indices: Integers, cell_ids: Integers) -> tuple[Footprints, Integers]:
    """Number the records by location. Return their footprints and the record index of each feature id."""
    records, record_ranks = np.unique(record_indices, return_inverse=True)
    min_cell_ids = np.full(len(records), np.iinfo(np.int64).max)
    np.minimum.at(min_cell_ids, record_ranks, cell_ids)
    # Records that start at the same cell are ordered by their cell count, and then by the sum of their cell ids.
    location_order = np.lexsort([np.bincount(record_ranks, cell_ids), np.bincount(record_ranks), min_cell_ids])
    feature_ids = np.argsort(location_order)[record_ranks]
    entry_order = np.lexsort([cell_ids, feature_ids])
    return Footprints(feature_ids[entry_order], cell_ids[entry_order]), records[location_order]


def _check_usable(inventory: Inventory) -> None:
    if not inventory.landslides.cell_ids.size:
        if inventory.landslide_cell_ids.size:
            raise InputError(
                "no_dates", "No usable landslide has a date. Set the inventory's date_field, or do without dates."
            )
        raise _make_unusable_error("landslide", inventory.count_by_status(landslides=True))
    if inventory.non_landslides and not inventory.non_landslides.cell_ids.size:
        raise _make_unusable_error("non-landslide", inventory.count_by_status(landslides=False))


def _make_unusable_error(noun: str, status_counts: dict[str, int]) -> InputError:
    reasons = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in status_counts.items())
    return InputError(
        "no_usable_inventory",
        f"No {noun} lies on a cell that has every factor ({reasons or 'the layers hold none'}). "
        "Check the inventory's CRS and labels, and the study and surveyed areas.",
    )
