"""Terrain features, computed from the DEM in Gaussian neighbourhoods whose scales double from 1 to 32 cells."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from headscarp.arrays import Bytes, Floats
from headscarp.derived.reflection import REFLECTED_CELLS, ReflectedElevations
from headscarp.derived.surface import compute_gradient, compute_surface_derivatives
from headscarp.encoding.multiscale import terrain_formulas as formulas
from headscarp.encoding.multiscale.features import FeatureDescriptor, apply_formula
from headscarp.encoding.multiscale.neighborhoods import (
    GaussianNeighborhood,
    MaskedMeanFilter,
    find_partial_window,
    pad_window_with_halo,
)
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster, WindowRaster

TERRAIN_SCALES = (1, 2, 4, 8, 16, 32)
"""The scales of the terrain features, in cells.

Few features use the widest scales, because many wide means together identify a location, and a model would use them as
coordinates.
"""


class _SurfaceFields:
    """The per-cell fields that the features average, on a window and its halo.

    `elevation` is NaN where `continued_dem` has no value. The fields of slope and curvature are NaN wherever `dem`
    itself has no value, because reflected slopes would only repeat those beside the edge.
    """

    def __init__(self, dem: Raster, continued_dem: Raster, window: Window, padded_window: Window) -> None:
        self.window = window
        self.padded_window = padded_window
        self._grid = dem.grid
        self.elevation = np.ascontiguousarray(continued_dem.read(padded_window), np.float32)
        self.has_elevation = ~np.isnan(self.elevation)
        self.window_elevation = self.elevation[window.get_slices_in(padded_window)].copy()

        slope, _, plan_curvature, profile_curvature = compute_surface_derivatives(dem, padded_window)
        self.slope = slope
        self.has_slope = ~np.isnan(slope)
        curvature = np.add(plan_curvature, profile_curvature, out=plan_curvature)
        self.absolute_curvature = np.divide(np.abs(curvature, out=curvature), 100, out=curvature)
        self.east_gradient, self.north_gradient = compute_gradient(dem, padded_window)
        self.continued_gradient = (
            (self.east_gradient, self.north_gradient)
            if self.has_slope.all()
            else tuple(compute_gradient(continued_dem, padded_window))
        )

    def get_cell_steps(self, partial_window: Window) -> Floats:
        """Return the geodesic steps of the cells in the `partial_window` of a filter, with shape (4, height, width)."""
        widest_window, steps = self._steps_near_nodata
        return steps[:, *partial_window.get_slices_in(widest_window)]

    @cached_property
    def _steps_near_nodata(self) -> tuple[Window, Floats]:
        halo = self.window.row - self.padded_window.row
        window = find_partial_window(self.has_elevation, self.padded_window, self.window, halo)
        assert window
        return window, get_geodesic_metrics(self._grid).compute_window_steps(window).astype(np.float32)


class _NeighborhoodTerrain:
    """Computes the means of one window at one scale, and passes those that each feature needs to its formula."""

    def __init__(self, fields: _SurfaceFields, neighborhood: GaussianNeighborhood) -> None:
        self._fields = fields
        self._neighborhood = neighborhood
        self._elevation_filter, slope_filter = (
            MaskedMeanFilter(neighborhood, is_valid, fields.padded_window, fields.window)
            for is_valid in (fields.has_elevation, fields.has_slope)
        )
        self._compute_slope_means = slope_filter.compute_means
        # Variances need the filters' default precision, which is float64.
        self._mean_elevation = self._elevation_filter.compute_means(fields.elevation)
        self._mean_squared_elevation = self._elevation_filter.compute_means(fields.elevation, is_squared=True)
        self._mean_east_gradient = slope_filter.compute_means(fields.east_gradient, np.float32)
        self._mean_north_gradient = slope_filter.compute_means(fields.north_gradient, np.float32)

    @cached_property
    def _mean_slope(self) -> Floats:
        return self._compute_slope_means(self._fields.slope)

    @cached_property
    def _regional_gradient(self) -> list[Floats]:
        """The mean gradient of the continued DEM, which is closer to the true one if a wide neighbourhood is cut."""
        return [self._elevation_filter.compute_means(field, np.float32) for field in self._fields.continued_gradient]

    def compute_relative_height(self) -> Bytes:
        heights = np.empty(self._fields.window.shape, np.float32)
        np.subtract(self._fields.window_elevation, self._mean_elevation, out=heights)
        if partial_window := self._elevation_filter.partial_window:
            # Near the edge of the DEM, the valid neighbours lie to one side of the cell. Their mean is therefore
            # extrapolated from their centroid to the cell, along their mean gradient.
            cells = partial_window.get_slices_in(self._fields.window)
            row_offset, column_offset = self._elevation_filter.compute_centroid_offsets()
            steps = self._fields.get_cell_steps(partial_window)
            for axis, gradient in enumerate((self._mean_east_gradient, self._mean_north_gradient)):
                heights[cells] -= gradient[cells] * (steps[axis] * column_offset + steps[2 + axis] * row_offset)
        return apply_formula(
            formulas.compute_relative_height, heights, self._mean_elevation, self._mean_squared_elevation
        )

    def compute_relief(self) -> Bytes:
        return apply_formula(
            formulas.compute_relief, self._mean_elevation, self._mean_squared_elevation, self._neighborhood.sigma_m
        )

    def compute_mean_slope(self) -> Bytes:
        return apply_formula(formulas.compute_mean_slope, self._mean_slope)

    def compute_slope_deviation(self) -> Bytes:
        mean_squared_slope = self._compute_slope_means(self._fields.slope, is_squared=True)
        return apply_formula(formulas.compute_slope_deviation, self._mean_slope, mean_squared_slope)

    def compute_aspect_variation(self) -> Bytes:
        return apply_formula(
            formulas.compute_aspect_variation, self._mean_slope, self._mean_east_gradient, self._mean_north_gradient
        )

    def compute_mean_curvature(self) -> Bytes:
        cell_size_m = self._neighborhood.sigma_m / np.sqrt(np.prod(self._neighborhood.sigma_cells))
        mean_curvature = self._compute_slope_means(self._fields.absolute_curvature, np.float32)
        return apply_formula(formulas.compute_mean_curvature, mean_curvature, cell_size_m)

    def compute_eastness(self) -> Bytes:
        return apply_formula(formulas.compute_downslope_component, self._mean_east_gradient, self._mean_north_gradient)

    def compute_northness(self) -> Bytes:
        return apply_formula(formulas.compute_downslope_component, self._mean_north_gradient, self._mean_east_gradient)

    def compute_regional_eastness(self) -> Bytes:
        return apply_formula(formulas.compute_downslope_component, *self._regional_gradient)

    def compute_regional_northness(self) -> Bytes:
        return apply_formula(formulas.compute_downslope_component, *reversed(self._regional_gradient))

    def compute_drop(self) -> Bytes:
        return self._compute_height_to_extreme(-1)

    def compute_rise(self) -> Bytes:
        return self._compute_height_to_extreme(1)

    def _compute_height_to_extreme(self, sign: int) -> Bytes:
        """Search a square that extends one scale each way, for the maximum if `sign` is 1 or the minimum if -1."""
        fields = self._fields
        row_radius, column_radius = (max(1, round(sigma)) for sigma in self._neighborhood.sigma_cells)
        rows, columns = fields.window.get_slices_in(fields.padded_window)
        result = np.empty(fields.window.shape, np.uint8)
        formulas.compute_height_to_extreme(
            fields.elevation,
            (rows.start, columns.start),
            (row_radius, column_radius),
            np.float32(sign),
            np.float32(self._neighborhood.sigma_m),
            result,
        )
        return result


class _FeatureDefinition(NamedTuple):
    name: str
    term: str
    scales: Sequence[int]
    compute: Callable[[_NeighborhoodTerrain], Bytes]


_POSITION_TERM = "position on the hillside"
# Saved models address features by index, so the order of these definitions and their scales must not change.
_DEFINITIONS = (
    _FeatureDefinition("relative height", _POSITION_TERM, TERRAIN_SCALES, _NeighborhoodTerrain.compute_relative_height),
    _FeatureDefinition("drop to the lowest ground", _POSITION_TERM, (1, 2, 8), _NeighborhoodTerrain.compute_drop),
    _FeatureDefinition("rise to the highest ground", _POSITION_TERM, (1, 2, 8), _NeighborhoodTerrain.compute_rise),
    _FeatureDefinition("spread of height", "relief", (1, 2, 4, 8, 16), _NeighborhoodTerrain.compute_relief),
    _FeatureDefinition("mean slope", "slope", (1, 2, 4, 8, 16), _NeighborhoodTerrain.compute_mean_slope),
    _FeatureDefinition("spread of slope", "roughness", (1, 2, 4, 8), _NeighborhoodTerrain.compute_slope_deviation),
    _FeatureDefinition("unevenness", "roughness", (1, 2, 4, 8), _NeighborhoodTerrain.compute_aspect_variation),
    _FeatureDefinition("mean bend", "roughness", (1, 2, 4, 8), _NeighborhoodTerrain.compute_mean_curvature),
    _FeatureDefinition("eastness", "aspect", (2, 8), _NeighborhoodTerrain.compute_eastness),
    _FeatureDefinition("northness", "aspect", (2, 8), _NeighborhoodTerrain.compute_northness),
    _FeatureDefinition("eastness", "aspect", (32,), _NeighborhoodTerrain.compute_regional_eastness),
    _FeatureDefinition("northness", "aspect", (32,), _NeighborhoodTerrain.compute_regional_northness),
)


class TerrainFeatures:
    """The terrain features of `dem` in each of `neighborhoods`, which is keyed by scale in cells.

    Every feature is quantised over a fixed range, so its value does not depend on the rest of the study area. With
    `reflects_edges`, the DEM is first continued past its edges.
    """

    def __init__(
        self, dem: Raster, neighborhoods: Mapping[int, GaussianNeighborhood], *, reflects_edges: bool = True
    ) -> None:
        self._dem = dem
        self._reflects_edges = reflects_edges
        self._definitions_by_neighborhood = {
            neighborhood: [definition for definition in _DEFINITIONS if scale in definition.scales]
            for scale, neighborhood in neighborhoods.items()
        }
        self.descriptors: Sequence[FeatureDescriptor] = [
            FeatureDescriptor(
                f"{definition.name} within {neighborhood.sigma_m:.0f} m", definition.term, neighborhood.sigma_m
            )
            for neighborhood, definitions in self._definitions_by_neighborhood.items()
            for definition in definitions
        ]

    def read(self, window: Window) -> Iterator[Bytes]:
        """Yield each feature in the order of `descriptors`, as an array with the shape of `window`."""
        padded_window = pad_window_with_halo(window, list(self._definitions_by_neighborhood))
        dem_window = padded_window.with_padding(2 * REFLECTED_CELLS)
        dem = WindowRaster(self._dem.grid, dem_window, self._dem.read(dem_window))
        continued_dem = ReflectedElevations(dem, padded_window) if self._reflects_edges else dem
        fields = _SurfaceFields(dem, continued_dem, window, padded_window)
        for neighborhood, definitions in self._definitions_by_neighborhood.items():
            terrain = _NeighborhoodTerrain(fields, neighborhood)
            for definition in definitions:
                yield definition.compute(terrain)
            # The next scale's means then reuse this memory, which is still in the processor's cache.
            del terrain
