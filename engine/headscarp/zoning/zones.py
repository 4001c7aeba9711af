"""A finished zoning: the level and cause of each cell, its numbered zones, and the record of how it was made."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pydantic import Field

from headscarp.arrays import Bytes, Floats, Geometries, Integers
from headscarp.design import FrozenSettings
from headscarp.grids.grid import Grid
from headscarp.runout.settings import RunoutSettings
from headscarp.zoning.regions import Regions, sum_areas, trace_regions
from headscarp.zoning.rules import Cause, Override, ZoningRules


class ZoningRecord(FrozenSettings):
    """The rules of a zoning, the values that they resolved to, and everything else that an amendment needs."""

    rules: ZoningRules
    index_thresholds: tuple[float, float] = Field(description="Above these, susceptibility is moderate, then high.")
    runout: RunoutSettings
    min_zone_cell_count: int
    overrides: tuple[Override, ...] = Field(description="In the order in which they were applied.")
    zone_numbers: tuple[int, ...] = Field(description="By level, then by each zone's first cell in row-major order.")
    next_zone_number: int


class Zones(NamedTuple):
    """Parallel arrays with one entry per zone."""

    numbers: Integers
    levels: Bytes
    polygons: Geometries
    """In the grid's CRS."""
    cause_areas: Floats
    """The km² that each cause governs, with shape (zones, causes + 1), so that a `Cause` is a column index."""

    @property
    def main_causes(self) -> Integers:
        """The cause that governs most of each zone. It is generalisation only for a zone that has no other."""
        areas = self.cause_areas.copy()
        areas[:, Cause.generalization] = np.finfo(float).tiny
        return areas.argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Zoning:
    """The levels and causes on `grid`. The arrays have the grid's shape, and 0 for no data. Do not modify them."""

    grid: Grid
    levels: Bytes
    """The `LevelCode` of each cell."""
    causes: Bytes
    """The `Cause` that governs each cell."""
    runout_steps: Bytes
    """The steps by which slides and debris flows reach each cell, for `runout.paths.trace_path`."""
    record: ZoningRecord

    @property
    def zone_count(self) -> int:
        """The number of zones: 4-connected sets of cells with one level."""
        return len(self.record.zone_numbers)

    @cached_property
    def regions(self) -> Regions:
        """The zones, in the order of `record.zone_numbers`."""
        return Regions(self.levels)

    @cached_property
    def cause_areas(self) -> Floats:
        """The km² that each cause governs in each of `regions`, as in `Zones`."""
        shape = len(self.regions.codes) + 1, len(Cause) + 1
        return sum_areas(self.grid, shape, self.regions.label_cells(), self.causes)[1:]

    def compute_zone_numbers(self) -> Integers:
        """Return the number of each cell's zone as int32, with the grid's shape and 0 for no data."""
        return self.regions.paint_cells(np.array(self.record.zone_numbers, np.int32))

    def trace_zones(self) -> Zones:
        """Return the polygon, level and causes of each zone, in ascending order of number."""
        polygons = trace_regions(self.levels, self.grid)
        numbers = np.array(self.record.zone_numbers, np.int32)
        order = np.argsort(numbers)
        return Zones(numbers[order], self.regions.codes[order], polygons[order], self.cause_areas[order])
