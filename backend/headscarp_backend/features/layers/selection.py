"""Select the layers that give a project its grid and its hillshade, and name the layers that are factors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from headscarp.derived.settings import TerrainSettings
from headscarp.factors import ELEVATION_NAME_PATTERN
from headscarp.grids.align import compute_covering_grid
from headscarp.grids.grid import Grid
from headscarp.workflow import layer_selection
from headscarp.workflow.layer_selection import LayerMetadata
from headscarp_backend.storage.orm import LayerInputRecord, LayerVersionRecord, MapInputRecord

FACTOR_ROLES = ("dem", *layer_selection.LAYER_FACTOR_ROLES)


def filter_by_role(versions: Sequence[LayerVersionRecord], *roles: str) -> list[LayerVersionRecord]:
    """Return those of `versions` that have one of `roles`, in their order."""
    return [version for version in versions if version.role in roles]


def describe_layers(versions: Sequence[LayerVersionRecord]) -> list[LayerMetadata]:
    """Return the name, role and grid of each of `versions`, as the engine's rules for selecting layers take them."""
    return [
        LayerMetadata(version.name, version.role, version.contents.grid.to_grid() if version.contents.grid else None)
        for version in versions
    ]


class LayerInput(NamedTuple):
    """A layer version that a study or a map reads."""

    version: LayerVersionRecord
    factor_name: str | None = None
    """None for a DEM, and for a layer that is not a factor. Vector layers with the same name form one distance."""
    class_labels: list[tuple[float, str]] | None = None
    """The names by which a model knows the version's classes, if they are not the version's own."""

    @property
    def labels(self) -> dict[float, str]:
        """The name of each class, by its stored value."""
        return dict(self.class_labels or self.version.contents.labels)


def list_layer_inputs(records: Iterable[LayerInputRecord]) -> list[LayerInput]:
    """Return the stored inputs `records` of a study or a map, in their order."""
    return [
        LayerInput(
            record.version, record.factor_name, record.class_labels if isinstance(record, MapInputRecord) else None
        )
        for record in records
    ]


def assign_factor_names(versions: Sequence[LayerVersionRecord], terrain: TerrainSettings) -> list[LayerInput]:
    """Name each factor layer among `versions`. A name that `terrain` or an earlier layer uses gets a numeric suffix."""
    names = layer_selection.assign_factor_names(describe_layers(versions), terrain)
    return [LayerInput(version, name) for version, name in zip(versions, names, strict=True)]


def list_terrain_factor_names(inputs: Sequence[LayerInput], terrain: TerrainSettings) -> list[str]:
    """Return the names of the factors that `terrain` derives, or an empty list if `inputs` has no DEM."""
    return layer_selection.list_terrain_factor_names(describe_layers([layer.version for layer in inputs]), terrain)


def list_factor_names(inputs: Sequence[LayerInput], terrain: TerrainSettings) -> list[str]:
    """Return the names of the factors that `terrain` derives, followed by those of the factor layers in `inputs`."""
    layer_names = dict.fromkeys(layer.factor_name for layer in inputs if layer.factor_name)
    return [*list_terrain_factor_names(inputs, terrain), *layer_names]


def select_grid_versions(versions: Sequence[LayerVersionRecord]) -> list[LayerVersionRecord]:
    """Return those of `versions` that define the grid: the DEM's tiles, or else the first raster."""
    return [versions[index] for index in layer_selection.find_grid_layer_indices(describe_layers(versions))]


def get_grids(versions: Sequence[LayerVersionRecord]) -> list[Grid]:
    """Return the grid of each raster among `versions`. Vector layers are skipped."""
    return [record.to_grid() for version in versions if (record := version.contents.grid)]


def compute_combined_grid(versions: Sequence[LayerVersionRecord]) -> Grid:
    """Return the grid that covers all the rasters among `versions`."""
    return compute_covering_grid(get_grids(versions))


def select_elevation_versions(versions: Sequence[LayerVersionRecord]) -> list[LayerVersionRecord]:
    """Return the DEM's tiles among `versions`, or else one continuous raster whose name denotes elevation.

    The name is a heuristic, so use the result only for display.
    """
    candidates = [
        version
        for version in versions
        if (contents := version.contents).grid
        and contents.kind == "continuous"
        and not contents.is_susceptibility
        and ELEVATION_NAME_PATTERN.search(version.name)
    ]
    # Of `dem` and `dem_slope`, the shorter name is the elevation.
    return filter_by_role(versions, "dem") or sorted(candidates, key=lambda version: len(version.name))[:1]
