"""Read the inputs of a zoning from a finished susceptibility map and the files that it was made from."""

import rasterio

from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.grids.align import build_mosaic
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import Raster
from headscarp.maps.cog import read_cog
from headscarp.workflow.factor_rasters import build_factor_raster
from headscarp.workflow.inputs import LayerArgument, assign_roles, read_inputs
from headscarp.workflow.outputs import SusceptibilityMap
from headscarp.zoning.inputs import ZoningInputs, check_zoning_grid_size


def read_zoning_inputs(
    result: SusceptibilityMap,
    *,
    dem: LayerArgument,
    inventory: LayerArgument,
    study_area: LayerArgument = None,
    surveyed_area: LayerArgument = None,
) -> ZoningInputs:
    """Combine `result` with the layers that the other parameters name, as for `make_susceptibility_map`.

    Raises `InputError` if `inventory` has no layer of landslides, or if the map was made with a surveyed area and
    `surveyed_area` has no layer. Raises `LimitError`, before any layer is read, if the map is too large to zone.
    """
    with rasterio.open(result.path, driver="GTiff") as dataset:
        grid = Grid(parse_crs(dataset.crs.to_wkt()), dataset.transform, dataset.height, dataset.width)
    check_zoning_grid_size(grid)
    inventory_layers = assign_roles("inventory", inventory, "inventory", "non_landslides")
    if not any(role == "inventory" for _, role in inventory_layers):
        raise InputError("no_inventory", 'inventory must include a layer of landslides, with the role "inventory".')
    surveyed_layers = assign_roles("surveyed_area", surveyed_area, "surveyed_area")
    unsurveyed_count = result.study_summary.unsurveyed_cells - result.study_summary.inferred_unsurveyed_cells
    if unsurveyed_count and not surveyed_layers:
        raise InputError(
            "no_surveyed_area",
            f"The map has {unsurveyed_count:,} unsurveyed cells, which must not be zoned as low. "
            "Pass the surveyed_area that it was made with.",
        )
    layers = read_inputs(
        [
            *assign_roles("dem", dem, "dem"),
            *inventory_layers,
            *assign_roles("study_area", study_area, "study_area"),
            *surveyed_layers,
        ]
    )

    def get_features(role: str) -> list[Features]:
        return [layer.data for layer in layers if layer.role == role and isinstance(layer.data, Features)]

    tiles = [layer.data for layer in layers if layer.role == "dem" and isinstance(layer.data, Raster)]
    return ZoningInputs(
        index=read_cog(result.path, grid),
        rates=None if result.validation == "cell" else result.run_result.rates,
        has_skill=result.metrics.has_skill,
        dem=build_factor_raster(build_mosaic(tiles, "continuous"), "dem", "continuous", grid) if tiles else None,
        landslides=get_features("inventory"),
        applicability=read_cog(result.maps["applicability"], grid),
        study_areas=get_features("study_area"),
        surveyed_areas=get_features("surveyed_area"),
        unsurveyed=read_cog(result.maps["unsurveyed"], grid) if "unsurveyed" in result.maps else None,
    )
