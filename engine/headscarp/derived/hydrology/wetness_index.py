"""The topographic wetness index (TWI)."""

import math
from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Floats
from headscarp.derived.hydrology.inflow import NO_INFLOW, estimate_inflow
from headscarp.derived.hydrology.tiled_routing import compute_catchment_raster
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.surface import compute_drainage_capacity
from headscarp.grids.grid import Window
from headscarp.grids.rasters import DerivedRaster, Raster
from headscarp.progress import SILENT, Progress


def compute_wetness_index(
    dem: Raster, settings: TerrainSettings, progress: Progress = SILENT, blocks: Sequence[Window] | None = None
) -> Raster:
    """Return the TWI of `dem`, ln(a / tan β) (Beven and Kirkby 1979), with the routing and minimum slope in `settings`.

    β is the slope, and a is the catchment area per unit contour length, in metres. The contour length is the cell size.
    For a rectangular cell it is the diameter, along the contour, of the inscribed ellipse. If `blocks` is given, only
    those may be read.
    """
    inflow = estimate_inflow(dem, progress.begin_stage(0, 0.05)) if settings.infer_inflow else NO_INFLOW
    catchment_areas = compute_catchment_raster(dem, settings.twi_routing, progress.begin_stage(0.05, 1), inflow, blocks)
    min_gradient = math.tan(math.radians(settings.twi_minimum_slope))

    def compute_window(window: Window) -> Floats:
        ratios = compute_drainage_capacity(dem, window, min_gradient)
        np.divide(catchment_areas.read(window), ratios, out=ratios)
        twi: Floats = np.log(ratios, out=ratios)
        return twi

    return DerivedRaster(dem, compute_window)
