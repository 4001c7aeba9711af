"""Time the import of large synthetic files, of the kinds that the public areas lack."""

from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from benchmarks.width_areas import StepTimer
from harness.client import Client

ROW_COUNT = 1_000_000
_IMAGE_SIZE = 5000


def time_large_imports(client: Client, scratch_directory: Path, time_step: StepTimer) -> None:
    """Write a table and an image in `scratch_directory`, and time each from the first byte sent to the last layer."""
    table_path = scratch_directory / "landslides.csv"
    image_path = scratch_directory / "image.tif"
    write_landslide_table(table_path)
    _write_multiband_image(image_path)
    with time_step(f"A CSV of {ROW_COUNT:,} dated landslides"):
        layers = client.upload_layers(client.create_project(), "inventory", table_path)
    with time_step(f"A compressed image of {_IMAGE_SIZE:,} × {_IMAGE_SIZE:,} cells and six bands, to three indices"):
        project_id = client.create_project()
        layers += client.upload_layers(project_id, "imagery", image_path, bands="blue,green,red,nir,swir,swir2")
    assert [layer["status"] for layer in layers] == ["ready"] * 4


def write_landslide_table(path: Path) -> None:
    """Write a CSV of `ROW_COUNT` synthetic landslides, each with an id and a timestamp, at `path`."""
    rng = np.random.default_rng(0)
    coordinates = rng.uniform((85, 27), (86, 28), (ROW_COUNT, 2)).tolist()
    timestamps = (np.datetime64("2000-01-01T00:00") + rng.integers(0, 10**7, ROW_COUNT)).astype(str).tolist()
    rows = (
        f"{index},{lon:.6f},{lat:.6f},{timestamp}\n"
        for index, ((lon, lat), timestamp) in enumerate(zip(coordinates, timestamps, strict=True))
    )
    path.write_text("id,longitude,latitude,date\n" + "".join(rows))


def _write_multiband_image(path: Path) -> None:
    bands = np.random.default_rng(0).integers(2000, 4000, (6, _IMAGE_SIZE, _IMAGE_SIZE), np.uint16)
    shape = {"count": len(bands), "height": _IMAGE_SIZE, "width": _IMAGE_SIZE}
    georeferencing = {"crs": "EPSG:32643", "transform": Affine(30, 0, 300_000, 0, -30, 4_000_000)}
    options = {"tiled": True, "compress": "deflate", "zlevel": 1, "num_threads": "ALL_CPUS"}
    with rasterio.open(path, "w", "GTiff", dtype=bands.dtype, **shape, **georeferencing, **options) as file:
        file.write(bands)
