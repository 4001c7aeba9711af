"""Build a large project cheaply by tiling the county with its mirror images, which keeps the terrain continuous."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
import shapely

from harness.client import Client
from headscarp.synthetic.study_area import SyntheticArea


def create_mirrored_project(
    client: Client,
    county: SyntheticArea,
    scratch_directory: Path,
    row_count: int,
    column_count: int,
    layer_names: Collection[str],
) -> str:
    """Create a project of `row_count` × `column_count` copies of `county`, and return its id.

    `layer_names` are the factors to upload, and may include "dem". Each of the county's landslides appears in exactly
    one copy. `scratch_directory` must not exist yet.
    """
    scratch_directory.mkdir()
    project_id = client.create_project(f"{row_count * column_count} counties")

    def upload_raster(name: str) -> None:
        path = scratch_directory / f"{name}.tif"
        _write_mirrored_raster(county.factors.get(name, county.dem), path, row_count, column_count)
        client.upload_layers(project_id, "dem" if name == "dem" else "factor", path)
        path.unlink()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(upload_raster, layer_names))
    inventory_path = scratch_directory / "landslides.gpkg"
    _write_mirrored_inventory(county, inventory_path, row_count, column_count, is_complement=False)
    client.upload_layers(project_id, "inventory", inventory_path)
    return project_id


def add_remaining_landslides(
    client: Client, project_id: str, county: SyntheticArea, scratch_directory: Path, row_count: int, column_count: int
) -> None:
    """Upload a second inventory to the mirrored project `project_id`, so that every copy has all of the landslides."""
    inventory_path = scratch_directory / "more.gpkg"
    _write_mirrored_inventory(county, inventory_path, row_count, column_count, is_complement=True)
    client.upload_layers(project_id, "inventory", inventory_path)


def _write_mirrored_raster(source_path: Path, output_path: Path, row_count: int, column_count: int) -> None:
    with rasterio.open(source_path) as source:
        values = source.read(1)
        profile = source.profile
    height, width = values.shape
    overrides = {"height": height * row_count, "width": width * column_count, "compress": "none"}
    strip = np.pad(values, ((0, 0), (0, width * (column_count - 1))), "symmetric")
    with rasterio.open(output_path, "w", **(profile | overrides)) as file:
        for row in range(row_count):
            window = (row * height, (row + 1) * height), (0, width * column_count)
            file.write(strip[::-1] if row % 2 else strip, 1, window=window)


def _write_mirrored_inventory(
    county: SyntheticArea, output_path: Path, row_count: int, column_count: int, *, is_complement: bool
) -> None:
    """Assign the landslides to the copies round-robin, and write either those or, with `is_complement`, all others."""
    with rasterio.open(county.dem) as dem:
        west, south, east, north = dem.bounds
        crs = dem.crs.to_string()
    origin = np.array([west, north])
    size = np.array([east - west, south - north])
    outlines = shapely.from_wkb(pyogrio.raw.read(county.inventory)[2])
    relative_coordinates = (shapely.get_coordinates(outlines) - origin) / size
    copies = []
    for offset in np.array(list(product(range(column_count), range(row_count)))):
        mirrored_coordinates = np.where(offset % 2, 1 - relative_coordinates, relative_coordinates)
        copies.append(shapely.set_coordinates(outlines.copy(), origin + size * (offset + mirrored_coordinates)))
    is_assigned = np.arange(len(copies))[:, None] == np.arange(len(outlines)) % len(copies)
    selected = np.stack(copies)[is_assigned != is_complement]
    pyogrio.raw.write(output_path, shapely.to_wkb(selected), [], [], geometry_type="Polygon", crs=crs)
