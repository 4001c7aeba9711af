"""A complete synthetic study area, written as the files that a user would upload."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely
from affine import Affine
from scipy import ndimage

from headscarp.arrays import Geometries
from headscarp.derived.hydrology.flow_accumulation import compute_catchment_area
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.execution.threads import run_in_threads
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import BLOCK_SIZE, Grid
from headscarp.grids.rasters import ArrayRaster
from headscarp.synthetic import thematic_factors
from headscarp.synthetic.landscape import generate_elevations
from headscarp.synthetic.landslides import compute_log_susceptibility, sample_landslides

_CRS = "EPSG:32650"
_WEST, _NORTH = 360_000, 2_900_000
_MIN_GRID_SIZE = 32
_TERRAIN_SETTINGS = TerrainSettings(
    factors=("elevation", "slope", "aspect", "plan_curvature", "profile_curvature", "relief", "twi"),
    infer_inflow=False,
    reflect_edges=False,
)


@dataclass(frozen=True)
class SyntheticArea:
    """The paths of the files of a synthetic study area."""

    dem: Path
    factors: dict[str, Path]
    """The GeoTIFF of each factor, by name. Elevation is the same file as `dem`."""
    categorical: frozenset[str]
    """The names of the categorical factors."""
    inventory: Path
    """A GeoPackage of landslide polygons."""


def write_synthetic_area(
    output_directory: Path, height: int, width: int, cell_size: float, landslide_count: int, seed: int = 0
) -> SyntheticArea:
    """Write eleven factors and an inventory of `landslide_count` polygons to `output_directory`.

    The grid has `height` × `width` cells of `cell_size` metres, and is held in memory. The data depend only on the
    arguments, including `seed`.
    """
    if min(height, width) < _MIN_GRID_SIZE:
        raise ValueError(f"height and width must be at least {_MIN_GRID_SIZE}, got height={height} and width={width}.")
    rng = np.random.default_rng(seed)
    grid = Grid(parse_crs(_CRS), Affine(cell_size, 0, _WEST, 0, -cell_size, _NORTH), height, width)
    factors = _generate_factors(rng, grid, cell_size)
    log_susceptibility = compute_log_susceptibility(rng, factors, cell_size)
    outlines = sample_landslides(rng, grid, log_susceptibility, factors["aspect"], landslide_count)

    output_directory.mkdir(parents=True, exist_ok=True)
    paths = {name: output_directory / f"{name}.tif" for name in factors}
    run_in_threads(lambda name: _write_raster(paths[name], grid, factors[name]), list(factors))
    inventory_path = output_directory / "landslides.gpkg"
    _write_inventory(inventory_path, outlines)
    return SyntheticArea(paths["elevation"], paths, frozenset({"lithology"}), inventory_path)


def _generate_factors(rng: np.random.Generator, grid: Grid, cell_size: float) -> dict[str, np.ndarray]:
    bedrock = thematic_factors.generate_bedrock(rng, grid.window.shape, cell_size)
    hardness = ndimage.uniform_filter(thematic_factors.ROCK_HARDNESS[bedrock], 9)
    dem = ArrayRaster(grid, generate_elevations(rng, hardness, cell_size))
    terrain = {factor.name: factor.raster.read() for factor in derive_terrain(dem, _TERRAIN_SETTINGS)}
    catchment_area = compute_catchment_area(dem, "single")
    return {
        **terrain,
        "ndvi": thematic_factors.generate_ndvi(rng, terrain["slope"], terrain["aspect"], cell_size),
        "rainfall": thematic_factors.generate_rainfall(rng, terrain["elevation"], cell_size),
        "distance_to_roads": thematic_factors.generate_road_distance(rng, catchment_area, cell_size),
        "lithology": thematic_factors.add_alluvium(bedrock, terrain["slope"], terrain["twi"]),
    }


def _write_raster(path: Path, grid: Grid, values: np.ndarray) -> None:
    is_categorical = values.dtype == np.uint8
    with rasterio.open(
        path,
        "w",
        driver="GTiff",
        height=grid.height,
        width=grid.width,
        count=1,
        dtype="uint8" if is_categorical else "float32",
        nodata=0 if is_categorical else -9999,
        crs=_CRS,
        transform=grid.transform,
        tiled=True,
        blockxsize=BLOCK_SIZE,
        blockysize=BLOCK_SIZE,
        compress="deflate",
        predictor=1 if is_categorical else 3,
    ) as file:
        file.write(values, 1)


def _write_inventory(path: Path, outlines: Geometries) -> None:
    path.unlink(missing_ok=True)
    landslide_ids = np.arange(1, len(outlines) + 1, dtype=np.int32)
    pyogrio.raw.write(
        path,
        shapely.to_wkb(outlines),
        [landslide_ids],
        ["number"],
        driver="GPKG",
        geometry_type="Polygon",
        crs=_CRS,
    )
