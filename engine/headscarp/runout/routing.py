"""Compute the graded runout from a set of sources."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats, Integers, Mask
from headscarp.derived.hydrology.priority_flood import FLOOD_PADDING
from headscarp.errors import LimitError
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.progress import SILENT, Progress
from headscarp.runout.paths import RunoutPath, get_grades, pack_steps, trace_path
from headscarp.runout.propagation import Front, Movement, propagate_fronts
from headscarp.runout.settings import DEFAULT_RUNOUT_SETTINGS, RunoutGrade, RunoutSettings
from headscarp.runout.sources import compute_border_energy_lines, remove_small_patches
from headscarp.runout.terrain import prepare_terrain

BYTES_PER_CELL = 36
MAX_RUNOUT_CELLS = 100_000_000

# The kinetic head of a debris flow, in metres, at about 15 m/s.
_MAX_KINETIC_HEAD = 12.0
# The slope, in degrees, below which open ground slows a debris flow.
_OPEN_STOP_SLOPE = 20.0
# A proximal slide reaches a subset of the cells that a distal one does.
_FARTHEST_GRADES = (RunoutGrade.CHANNEL, RunoutGrade.DISTAL)


@dataclass(frozen=True)
class Runout:
    """The runout over a DEM, computed with `settings`. Every raster is on the DEM's grid, and NaN where the DEM is."""

    settings: RunoutSettings
    grades: Raster
    """Each cell's `RunoutGrade`. A source has a grade only if another source reaches it."""
    external: Raster
    """1 where slopes beyond the grid's edge or in gaps of the DEM could reach the cell, else 0."""
    steps: Raster
    """The direction from which each grade reaches each cell, as `runout.paths` describes. It has values in gaps too."""

    def trace_path(self, row: int, column: int) -> RunoutPath | None:
        """Return the path to the cell at `row` and `column`, or None if it has no grade or is not on the grid."""
        has_grade = self.grades.read(Window(row, column, 1, 1)).item() > 0
        return trace_path(self.steps, row, column) if has_grade else None


class Router:
    """Routes movements with `settings` over `dem`. Construction prepares the terrain, which every call then shares.

    Masks and results have the shape of the DEM's grid.
    """

    def __init__(self, dem: Raster, settings: RunoutSettings, progress: Progress = SILENT) -> None:
        self._dem = dem
        self._min_source_area = settings.min_source_area
        self._movements = _define_movements(settings)
        self._terrain = prepare_terrain(dem, settings.min_channel_area, progress)
        self._grid_slices = dem.grid.window.get_slices_in(dem.grid.window.with_padding(FLOOD_PADDING))

    def route_sources(
        self, is_source: Mask, progress: Progress, grades: Sequence[RunoutGrade] = _FARTHEST_GRADES
    ) -> Integers:
        """Return the uint16 steps of `grades` from the cells of `is_source`, each of which must have an elevation."""
        steps = np.zeros(is_source.shape, np.uint16)
        if not is_source.any():
            return steps
        energy_lines = np.where(np.pad(is_source, FLOOD_PADDING), self._terrain.elevations, np.float32(-np.inf))
        movements = [self._movements[grade] for grade in grades]
        # A debris flow starts at rest, and a slide starts with its whole length.
        reserves = [0.0 if grade == RunoutGrade.CHANNEL else self._movements[grade].max_reserve for grade in grades]
        fronts = Front.from_energy_lines(energy_lines, reserves)
        propagate_fronts(self._terrain, movements, fronts, progress)
        for grade, front in zip(grades, fronts, strict=True):
            steps |= pack_steps(front.steps[self._grid_slices], grade)
        return steps

    def find_external_cells(self, progress: Progress) -> Mask:
        """Return the cells that a mobile slide or a debris flow at full speed could reach from unseen terrain."""
        movements = [self._movements[grade] for grade in _FARTHEST_GRADES]
        energy_lines = compute_border_energy_lines(self._dem, self._min_source_area)
        fronts = Front.from_energy_lines(energy_lines, [movement.max_reserve for movement in movements])
        propagate_fronts(self._terrain, movements, fronts, progress)
        return np.any([front.energy_lines > self._terrain.elevations for front in fronts], axis=0)[self._grid_slices]


def check_runout_grid_size(grid: Grid) -> None:
    """Raise `LimitError` if `grid` has more than `MAX_RUNOUT_CELLS` cells."""
    if grid.cell_count > MAX_RUNOUT_CELLS:
        raise LimitError(
            "runout_too_large",
            f"Runout is routed over the whole grid at once, with {BYTES_PER_CELL} bytes per cell, and is limited to "
            f"{MAX_RUNOUT_CELLS:,} cells. This grid has {grid.cell_count:,}. Use a coarser DEM or a smaller area.",
        )


def compute_runout(
    dem: Raster, sources: Raster, settings: RunoutSettings = DEFAULT_RUNOUT_SETTINGS, progress: Progress = SILENT
) -> Runout:
    """Route slides and debris flows over `dem`, in metres, from the positive cells of `sources`, on the same grid.

    Peak memory use is about `BYTES_PER_CELL` for the whole grid, and the result holds 4 bytes per cell. Raises
    `LimitError` before reading anything if the grid has more than `MAX_RUNOUT_CELLS` cells.
    """
    grid = dem.grid
    check_runout_grid_size(grid)
    if sources.grid != grid:
        raise ValueError(f"sources must be on the grid of dem, got {sources.grid} and {grid}")
    router = Router(dem, settings, progress.begin_stage(0, 0.3))
    is_external = router.find_external_cells(progress.begin_stage(0.3, 0.4))
    is_source = remove_small_patches(grid, (sources.read() > 0) & ~np.isnan(dem.read()), settings.min_source_area)
    steps = router.route_sources(is_source, progress.begin_stage(0.4, 0.8))
    steps |= router.route_sources(is_source, progress.begin_stage(0.8, 1), [RunoutGrade.PROXIMAL])
    progress.report(1)
    return Runout(
        settings,
        grades=_wrap_array(grid, get_grades(steps), dem),
        external=_wrap_array(grid, is_external, dem),
        steps=_wrap_array(grid, steps),
    )


def _define_movements(settings: RunoutSettings) -> dict[RunoutGrade, Movement]:
    """Return the movement of each grade, in ascending order of grade."""
    debris_flow = Movement(
        travel_gradient=_to_gradient(settings.channel_angle),
        max_reserve=_MAX_KINETIC_HEAD,
        reserve_per_drop=1.0,
        reserve_per_distance=(_to_gradient(_OPEN_STOP_SLOPE), _to_gradient(settings.channel_stop_slope)),
        min_gradient_ratio=(0.9, 0.8),
        gradient_tolerance=0.05,
        deviation_cost=0.0,
    )
    return {
        RunoutGrade.CHANNEL: debris_flow,
        RunoutGrade.DISTAL: _define_slide(settings.distal_angle, settings.distal_length),
        RunoutGrade.PROXIMAL: _define_slide(settings.proximal_angle, settings.proximal_length),
    }


def _define_slide(angle: float, length: float) -> Movement:
    """Return a slide with the travel `angle` in degrees, which covers `length` metres in the steepest direction."""
    return Movement(
        travel_gradient=_to_gradient(angle),
        max_reserve=float(length),
        reserve_per_drop=0.0,
        reserve_per_distance=(1.0, 1.0),
        min_gradient_ratio=(0.0, 0.0),
        gradient_tolerance=0.1,
        deviation_cost=4.0,
    )


def _wrap_array(grid: Grid, values: np.ndarray, nodata_template: Raster | None = None) -> Raster:
    """Return `values` as a raster on `grid`, which is NaN wherever `nodata_template` is."""

    def read_window(window: Window) -> Floats:
        window_values = values[window.get_slices_in(grid.window)].astype(np.float32)
        if nodata_template:
            window_values[np.isnan(nodata_template.read(window))] = np.nan
        return window_values

    return ComputedRaster(grid, read_window)


def _to_gradient(degrees: float) -> float:
    return math.tan(math.radians(degrees))
