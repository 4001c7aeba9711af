"""The feature source of `auto`, which combines the factors, their neighbourhood means and the terrain features."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from headscarp.arrays import Inputs, NamedArrays
from headscarp.encoding.breaks import compute_quantile_breaks
from headscarp.encoding.multiscale.coarsening import InterpolatedFeatures, coarsen_raster, subsample_raster
from headscarp.encoding.multiscale.factor_features import AspectFeatures, CategoricalFeatures, ContinuousFeatures
from headscarp.encoding.multiscale.features import LOCAL_FEATURE_SIZE, FeatureGroup
from headscarp.encoding.multiscale.neighborhoods import GaussianNeighborhood, smooth_raster
from headscarp.encoding.multiscale.terrain_features import TERRAIN_SCALES, TerrainFeatures
from headscarp.encoding.sources import FeatureSource, SourceData
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import Raster, save
from headscarp.progress import SILENT, Progress
from headscarp.units.cells import MappedCells

_RANK_COUNT = 128
_MIN_CLASS_FRACTION = 0.004
_MAX_AVERAGED_CLASSES = 40
_LOCAL_SCALE_COUNT = 2
# A finer DEM is described on two coarser grids, because its true resolution and the size of its landslides are unknown.
_MIN_TERRAIN_CELL_SIZE_M = 9
_COARSENED_CELL_SIZES_M = (10, 30)


class MultiscaleSource(FeatureSource):
    """Gives one byte for each feature and cell. No feature depends on the landslides, so all folds share the inputs.

    Scales below `finest_scale`, in cells, are omitted, and the DEM is then smoothed. If the terrain features are in
    use, the features up to the second finest scale have the size `LOCAL_FEATURE_SIZE`, except those of categorical
    factors.
    """

    dtype = np.uint8

    def __init__(self, data: SourceData, finest_scale: int = 1, progress: Progress = SILENT) -> None:
        self.saved_state = state = data.saved_state or _compute_state(data, progress)
        coarsening_factors = state.get("coarsening", np.ones(1, int)).tolist()
        unit_m = float(state["side"]) * coarsening_factors[-1]

        self._groups: list[FeatureGroup] = []
        categorical_groups: list[FeatureGroup] = []
        for index, bins in enumerate(data.factor_bins):
            if bins.factor.kind != "aspect":
                groups = _create_factor_features(data, index, state, coarsening_factors[0], unit_m, finest_scale)
                self._groups += groups
                if bins.factor.kind == "categorical":
                    categorical_groups += groups
            elif finest_scale == 1:
                self._groups.append(AspectFeatures(bins.factor))

        max_local_scale_m = -math.inf
        if state["landforms"]:
            dem = _require_dem(data)
            for factor in coarsening_factors:
                self._groups.append(_create_terrain_features(dem, factor, finest_scale, state, bool(data.cells)))
            max_local_scale_m = _select_scales(finest_scale)[_LOCAL_SCALE_COUNT - 1] * unit_m
        elif data.dem:
            self.notes = ["The DEM does not cover every mapped cell, so the form of the ground was not used."]

        descriptors = [descriptor for group in self._groups for descriptor in group.descriptors]
        if not descriptors:
            raise InputError(
                "no_factors",
                f"With finest_scale={finest_scale}, aspect factors give no inputs, and the study has no other factors. "
                "Add other factors.",
            )
        self.feature_names = [descriptor.name for descriptor in descriptors]
        self.term_names = [descriptor.term for descriptor in descriptors]
        self.sizes = np.array(
            [
                descriptor.class_count
                if group in categorical_groups or descriptor.scale_m > max_local_scale_m
                else LOCAL_FEATURE_SIZE
                for group in self._groups
                for descriptor in group.descriptors
            ]
        )

    def read(self, window: Window) -> Inputs:
        """Return the features of every cell of `window`, as bytes with shape (features, cells)."""
        inputs = np.empty((len(self.feature_names), *window.shape), np.uint8)
        features = chain.from_iterable(group.read(window) for group in self._groups)
        for row, values in zip(inputs, features, strict=True):
            row[:] = values
        return inputs.reshape(len(inputs), -1)


def _select_scales(finest_scale: int) -> list[int]:
    return [scale for scale in TERRAIN_SCALES if scale >= finest_scale]


def _create_neighborhoods(grid: Grid, unit_m: float, finest_scale: int) -> dict[int, GaussianNeighborhood]:
    return {scale: GaussianNeighborhood(grid, scale * unit_m) for scale in _select_scales(finest_scale)}


def _create_factor_features(
    data: SourceData, index: int, state: NamedArrays, step: int, unit_m: float, finest_scale: int
) -> list[FeatureGroup]:
    """Return the features of the factor at `index`. Its means are of every `step`th cell, at multiples of `unit_m`."""
    bins = data.factor_bins[index]

    def create_group(raster: Raster, max_scale: int = TERRAIN_SCALES[-1]) -> FeatureGroup:
        factor = replace(bins.factor, raster=raster)
        all_neighborhoods = _create_neighborhoods(raster.grid, unit_m, finest_scale)
        neighborhoods = {scale: value for scale, value in all_neighborhoods.items() if scale <= max_scale}
        if factor.kind == "categorical":
            return CategoricalFeatures(replace(bins, factor=factor), state[f"codes.{index}"], neighborhoods)
        return ContinuousFeatures(factor, state[f"edges.{index}"], neighborhoods)

    if step == 1:
        return [create_group(bins.factor.raster)]
    subsampled = subsample_raster(bins.factor.raster, step)
    means = InterpolatedFeatures(create_group(save(subsampled) if data.cells else subsampled), step)
    return [create_group(bins.factor.raster, max_scale=1), means]


def _create_terrain_features(
    dem: Raster, coarsening_factor: int, finest_scale: int, state: NamedArrays, reads_whole_grid: bool
) -> FeatureGroup:
    """Return the terrain features of `dem` on cells that are `coarsening_factor` times as wide."""
    if coarsening_factor > 1:
        dem = coarsen_raster(dem, coarsening_factor)
        dem = save(dem) if reads_whole_grid else dem
    cell_size_m = float(state["side"]) * coarsening_factor
    if finest_scale != 1:
        dem = smooth_raster(dem, GaussianNeighborhood(dem.grid, finest_scale / 2 * cell_size_m))
    neighborhoods = _create_neighborhoods(dem.grid, cell_size_m, finest_scale)
    features = TerrainFeatures(dem, neighborhoods, reflects_edges="coarsening" in state)
    return InterpolatedFeatures(features, coarsening_factor) if coarsening_factor > 1 else features


def _compute_state(data: SourceData, progress: Progress) -> dict[str, np.ndarray]:
    """Compute the source's `saved_state` from a sample of the mapped cells. Its keys are stored in saved models.

    - `side` is the side of a square with the area of a cell, in metres.
    - `coarsening` is the widths, in cells, of the grids on which the terrain features are computed. The factors' means
      are computed on the first, at the scales of the last. A model of release 0.3.0 lacks it: its features are on the
      grid itself, and its DEM is not continued past its edges.
    - `landforms` is whether the terrain features are in use.
    - `edges.N` is the quantiles of factor N, if it is continuous.
    - `codes.N` is the classes of factor N, if it is categorical, that are among the most common of all factors.
    """
    cells = data.cells
    assert cells
    coordinates = cells.get_coordinates(cells.sample_ids())
    cell_size_m = math.sqrt(math.prod(cells.geodesic_metrics.cell_size))
    terrain_cell_sizes = _COARSENED_CELL_SIZES_M if cell_size_m < _MIN_TERRAIN_CELL_SIZE_M else [cell_size_m]
    state = {
        "side": np.array(cell_size_m),
        "coarsening": np.array([round(size / cell_size_m) for size in terrain_cell_sizes]),
        "landforms": np.array(data.dem is not None and _has_full_coverage(data.dem, cells)),
    }
    class_fractions = {}
    samples = map_in_threads(lambda bins: bins.factor.raster.read_cells(*coordinates), data.factor_bins, progress)
    for index, (bins, sample) in enumerate(zip(data.factor_bins, samples, strict=True)):
        if bins.factor.kind == "continuous":
            state[f"edges.{index}"] = compute_quantile_breaks(sample, np.arange(1, _RANK_COUNT) / _RANK_COUNT)
        elif bins.factor.kind == "categorical":
            class_fractions[index] = np.bincount(bins.encode_values(sample)) / len(sample)

    sorted_fractions = np.sort(np.concatenate([[0], *class_fractions.values()]))
    threshold = sorted_fractions[:-_MAX_AVERAGED_CLASSES].max(initial=_MIN_CLASS_FRACTION)
    for index, fractions in class_fractions.items():
        state[f"codes.{index}"] = np.flatnonzero(fractions > threshold)
    return state


def _require_dem(data: SourceData) -> Raster:
    """Return the DEM for the terrain features. For a saved model, check that it covers the cells to be mapped."""
    if not data.dem or (data.saved_state and data.cells and not _has_full_coverage(data.dem, data.cells)):
        raise InputError("no_dem", "The model was trained with a DEM, and needs one that covers every mapped cell.")
    return data.dem


def _has_full_coverage(dem: Raster, cells: MappedCells) -> bool:
    """Return True if `dem` has a value in all `cells`. A cell without one would appear flat, and therefore safe."""
    return not any(
        np.isnan(cells.gather_block(block, dem.read(cells.grid.blocks[block]))).any() for block in cells.block_indices
    )
