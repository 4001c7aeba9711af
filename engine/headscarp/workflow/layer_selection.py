"""Decide, from the metadata of a study's layers, which grid the map has and what its factors are called.

This module reads no layer data and imports no numerical kernel, so the API process can use it.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, combinations, count
from typing import NamedTuple

from headscarp.derived.settings import TerrainSettings
from headscarp.design import Design
from headscarp.factors import check_setting_factor_names
from headscarp.grids.align import is_tile_pair
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Grid
from headscarp.models.additive.ahp import Comparisons
from headscarp.models.base import ModelSettings

LAYER_FACTOR_ROLES = ("factor", "imagery", "features")
"""The roles of the layers that each give one factor. A DEM gives one for each entry of `TerrainSettings.factors`."""
_COARSE_GRID_RATIO = 3


class LayerMetadata(NamedTuple):
    """The name and role of a layer, and its grid if it is a raster."""

    name: str
    role: str
    grid: Grid | None


def find_grid_layer_indices(layers: Sequence[LayerMetadata]) -> list[int]:
    """Return the indices of the `layers` that define the map's grid: the DEM's tiles, or else the first raster."""
    dem_indices = [index for index, layer in enumerate(layers) if layer.role == "dem"]
    return (
        dem_indices or [index for index, layer in enumerate(layers) if layer.grid and layer.role != "existing_map"][:1]
    )


def find_overlapping_dems(layers: Sequence[LayerMetadata]) -> tuple[str, str] | None:
    """Return the names of two DEMs among `layers` that overlap too much to be tiles of one DEM, or None."""
    dems = [(layer.name, layer.grid) for layer in layers if layer.role == "dem" and layer.grid]
    for (first_name, first_grid), (second_name, second_grid) in combinations(dems, 2):
        if not is_tile_pair(first_grid, second_grid):
            return first_name, second_name
    return None


def get_coarse_grid_warnings(layers: Sequence[LayerMetadata], grid: Grid) -> list[str]:
    """Warn if `layers` has no DEM, and the cells of `grid` are at least three times as wide as one of its rasters'."""
    cell_sizes = {
        layer.name: max(get_geodesic_metrics(layer.grid).cell_size)
        for layer in layers
        if layer.grid and layer.role in LAYER_FACTOR_ROLES
    }
    if _has_dem(layers) or not cell_sizes:
        return []
    map_cell_size = max(get_geodesic_metrics(grid).cell_size)
    finest_name = min(cell_sizes, key=cell_sizes.__getitem__)
    if map_cell_size < _COARSE_GRID_RATIO * cell_sizes[finest_name]:
        return []
    return [
        f"The map has cells of {map_cell_size:,.0f} m, but “{finest_name}” has cells of "
        f"{cell_sizes[finest_name]:,.0f} m. For a finer map, choose that layer's grid in the study's settings."
    ]


def list_terrain_factor_names(layers: Sequence[LayerMetadata], terrain: TerrainSettings) -> list[str]:
    """Return the names of the factors that `terrain` derives, or an empty list if `layers` has no DEM."""
    return list(terrain.factors) if _has_dem(layers) else []


def assign_factor_names(layers: Sequence[LayerMetadata], terrain: TerrainSettings) -> list[str | None]:
    """Return the factor name of each of `layers`, or None for a layer whose role is not in `LAYER_FACTOR_ROLES`.

    A name that `terrain` or an earlier layer already uses gets a numeric suffix, as in "slope (2)".
    """
    used_names = set(list_terrain_factor_names(layers, terrain))
    factor_names = []
    for layer in layers:
        name = None
        if layer.role in LAYER_FACTOR_ROLES:
            base_name = f"distance to {layer.name}" if layer.role == "features" else layer.name
            candidates = chain([base_name], (f"{base_name} ({suffix})" for suffix in count(2)))
            name = next(candidate for candidate in candidates if candidate not in used_names)
            used_names.add(name)
        factor_names.append(name)
    return factor_names


def check_factor_references(design: Design, models: Iterable[ModelSettings], factor_names: Sequence[str]) -> None:
    """Raise `InputError` if `design` or `models` names a factor not in `factor_names`, or an AHP matrix omits one."""
    check_setting_factor_names(design.edges, factor_names, "edges")
    check_setting_factor_names(design.groups, factor_names, "groups")
    for model in models:
        if isinstance(model, Comparisons):
            check_setting_factor_names(model.factors, factor_names, "The pairwise matrix")
            model.check_factor_coverage(factor_names)


def _has_dem(layers: Sequence[LayerMetadata]) -> bool:
    return any(layer.role == "dem" for layer in layers)
