"""Fixtures that compare derived factors with GDAL's."""

import subprocess

import pytest
import rasterio

from headscarp_backend.settings import Settings
from headscarp_backend.storage.conda_packages import ensure_server_binaries


@pytest.fixture
def gdaldem(tmp_path):
    """Return a function that runs one mode of gdaldem on an array of elevations, and returns the output values."""
    executable = ensure_server_binaries(Settings().programs_dir) / "gdaldem"

    def run_gdaldem(mode, grid, elevations):
        source, target = tmp_path / "dem.tif", tmp_path / f"{mode}.tif"
        profile = {"height": grid.height, "width": grid.width, "transform": grid.transform}
        with rasterio.open(source, "w", driver="GTiff", count=1, dtype="float32", **profile) as file:
            file.write(elevations, 1)
        subprocess.run([executable, mode, "-q", source, target], check=True)
        with rasterio.open(target) as file:
            return file.read(1).astype(float)

    return run_gdaldem
