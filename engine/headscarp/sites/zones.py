"""Measure the zones that sites lie in, and derive each site's level and governing cause."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from headscarp.arrays import Floats, Integers
from headscarp.grids.rasters import Raster
from headscarp.zoning.rules import CAUSE_DEFINITIONS, Cause, LevelCode

NO_DATA_CAUSE = 0
"""The cause of a part of a site that has no level. Such a part counts as not assessed."""

CAUSE_NAMES = ["no_data", *(cause.name for cause in Cause)]
CAUSE_TEXTS = [
    "The map has no data here. That does not mean that the ground is safe.",
    *(CAUSE_DEFINITIONS[cause].text for cause in Cause),
]

# Within a level the greatest cause governs, but generalisation explains nothing, and a recorded landslide comes first.
_CAUSE_RANKS = np.arange(len(CAUSE_NAMES), dtype=float)
_CAUSE_RANKS[[Cause.generalization, Cause.known_landslide]] = -1, len(CAUSE_NAMES)


@dataclass(frozen=True)
class ZoningRasters:
    """The rasters of a zoning, each with 0 or NaN for no data."""

    levels: Raster
    causes: Raster
    zone_numbers: Raster
    runout_steps: Raster

    def read_parts(self, site_indices: Integers, rows: Integers, columns: Integers, amounts: Floats) -> "SiteParts":
        """Group the `amounts` of `site_indices` in the cells at `rows` and `columns` by zone and cause."""
        levels, causes, zone_numbers = (
            np.fmax(raster.read_cells(rows, columns), 0).astype(np.int64)
            for raster in (self.levels, self.causes, self.zone_numbers)
        )
        levels[levels == 0] = LevelCode.not_assessed
        return merge_parts([SiteParts(site_indices, zone_numbers, levels, causes, amounts)])


class SiteParts(NamedTuple):
    """Parallel arrays with an entry for each part of a site that has one zone and one cause."""

    site_indices: Integers
    zone_numbers: Integers
    """0 where there is no data."""
    levels: Integers
    causes: Integers
    amounts: Floats

    @classmethod
    def from_no_data(cls, amounts: Floats) -> "SiteParts":
        """Return one part with no data for each site, whose size is its entry in `amounts`."""
        count = len(amounts)
        levels = np.full(count, LevelCode.not_assessed.value)
        return cls(np.arange(count), np.zeros(count, np.int64), levels, np.full(count, NO_DATA_CAUSE), amounts)


def merge_parts(batches: list[SiteParts]) -> SiteParts:
    """Sum the entries of `batches` that have the same site, zone and cause, and sort them in that order."""
    parts = SiteParts(*map(np.concatenate, zip(*batches, strict=True)))
    fields = parts[:-1]
    keys = np.ravel_multi_index(fields, [field.max(initial=0) + 1 for field in fields])
    _, first_indices, key_indices = np.unique(keys, return_index=True, return_inverse=True)
    site_indices, zone_numbers, levels, causes = (field[first_indices] for field in fields)
    return SiteParts(site_indices, zone_numbers, levels, causes, np.bincount(key_indices, parts.amounts))


@dataclass(frozen=True)
class SiteZones:
    """The zones of a set of sites. The first axis of every property is the site."""

    parts: SiteParts
    """The result of `merge_parts`, with at least one part for each site."""
    negligible_amounts: Floats
    """For each site, the amount up to which a part is a rounding error."""

    @cached_property
    def amounts_by_level(self) -> Floats:
        """Shape (sites, levels), from the least restrictive level to the most."""
        amounts = np.zeros((len(self.negligible_amounts), len(LevelCode)))
        np.add.at(amounts, (self.parts.site_indices, self.parts.levels - 1), self.parts.amounts)
        return amounts

    @cached_property
    def ranked_parts(self) -> SiteParts:
        """The parts that are not rounding errors, by site, with each site's governing part first."""
        parts = self.parts
        group_indices = parts.site_indices, parts.levels - 1
        largest_amounts = np.zeros(self.amounts_by_level.shape)
        np.maximum.at(largest_amounts, group_indices, parts.amounts)
        negligible_amounts = self.negligible_amounts[parts.site_indices]
        # A level counts by its total, even if each of its parts is negligible. A site with no size keeps its only part.
        has_level = (self.amounts_by_level[group_indices] > negligible_amounts) | (negligible_amounts == 0)
        is_largest = parts.amounts == largest_amounts[group_indices]
        indices = np.flatnonzero((has_level & is_largest) | (parts.amounts > negligible_amounts))
        sort_keys = -_CAUSE_RANKS[parts.causes[indices]], -parts.levels[indices], parts.site_indices[indices]
        order = indices[np.lexsort(sort_keys)]
        return SiteParts._make(field[order] for field in parts)

    @cached_property
    def levels(self) -> Integers:
        """The code of each site's most restrictive level."""
        return self.ranked_parts.levels[self._governing_indices]

    @cached_property
    def causes(self) -> Integers:
        """The cause that governs each site, as an index of `CAUSE_NAMES`."""
        return self.ranked_parts.causes[self._governing_indices]

    @cached_property
    def zone_numbers(self) -> list[list[int]]:
        """The numbers of each site's zones that have its most restrictive level, in ascending order."""
        parts = self.ranked_parts
        is_listed = (parts.levels == self.levels[parts.site_indices]) & (parts.zone_numbers > 0)
        numbers: list[list[int]] = [[] for _ in self.levels]
        key_base = int(parts.zone_numbers.max(initial=0)) + 1
        for key in sorted(set((parts.site_indices * key_base + parts.zone_numbers)[is_listed].tolist())):
            site_index, number = divmod(key, key_base)
            numbers[site_index].append(number)
        return numbers

    @cached_property
    def _governing_indices(self) -> Integers:
        return np.searchsorted(self.ranked_parts.site_indices, np.arange(len(self.negligible_amounts)))
