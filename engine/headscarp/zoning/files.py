"""Write a zoning and its changes to files, and read a zoning back."""

import tempfile
from collections.abc import Mapping, Sequence
from operator import call
from os import PathLike
from pathlib import Path

import numpy as np
import rasterio
import shapely
from affine import Affine
from pydantic import BaseModel
from pyogrio import read_info
from pyogrio.raw import write

from headscarp.arrays import Bytes, Geometries
from headscarp.errors import InputError
from headscarp.execution.threads import run_in_threads
from headscarp.grids.grid import Grid
from headscarp.maps.cog import write_cog
from headscarp.maps.polygons import write_polygon_style
from headscarp.maps.styles import LegendItem
from headscarp.maps.write_errors import raise_on_write_error
from headscarp.progress import SILENT, Progress
from headscarp.zoning.causes import make_code_raster
from headscarp.zoning.changes import ZoningChanges
from headscarp.zoning.filenames import CAUSES_FILE, LEVELS_FILE, PATHS_FILE, RECORD_FILE, ZONES_FILE, ZONING_FILES
from headscarp.zoning.inputs import check_zoning_grid_size
from headscarp.zoning.rules import Cause
from headscarp.zoning.zones import Zoning, ZoningRecord

_BYTES_PER_VERTEX = 16
_BYTES_PER_ROW = 500


class _RecordFile(BaseModel):
    """The contents of `RECORD_FILE`. It repeats the grid, because a GeoTIFF does not preserve the text of a CRS."""

    crs: str
    transform: tuple[float, float, float, float, float, float]
    shape: tuple[int, int]
    record: ZoningRecord


def write_zoning(zoning: Zoning, output_directory: str | PathLike[str], progress: Progress = SILENT) -> None:
    """Write the `ZONING_FILES` of `zoning` to `output_directory`, which is created if it is missing.

    The files appear only after all have been written. Raises `InputError` if the directory already has one of them.
    """
    output_path = Path(output_directory)
    for name in ZONING_FILES:
        _check_new_file(output_path / name)
    output_path.mkdir(parents=True, exist_ok=True)
    grid = zoning.grid
    levels = zoning.record.rules.levels
    with tempfile.TemporaryDirectory(prefix="incomplete-", dir=output_path) as staging_name:
        staging_path = Path(staging_name)

        def write_codes(name: str, codes: Bytes, palette: Sequence[str] = (), **tags: str) -> None:
            write_cog(make_code_raster(codes, grid), staging_path / name, tags, palette=palette)

        levels_json = zoning.record.rules.model_dump_json(include={"levels"})
        writers = [
            lambda: _write_zones(zoning, staging_path / ZONES_FILE),
            lambda: write_codes(LEVELS_FILE, zoning.levels, [level.colour for level in levels], levels=levels_json),
            lambda: write_codes(CAUSES_FILE, zoning.causes),
            lambda: write_codes(PATHS_FILE, zoning.runout_steps),
        ]
        run_in_threads(call, writers, progress.begin_stage(0, 1, "Writing the zoning"))
        contents = _RecordFile(
            crs=grid.crs, transform=grid.transform[:6], shape=grid.window.shape, record=zoning.record
        )
        (staging_path / RECORD_FILE).write_text(contents.model_dump_json(), "utf-8")
        for name in ZONING_FILES:
            (staging_path / name).rename(output_path / name)
    progress.report(1)


def read_zoning(directory: str | PathLike[str]) -> Zoning:
    """Read the zoning that `write_zoning` wrote to `directory`. `ZONES_FILE` is not needed."""
    path = Path(directory)
    contents = _RecordFile.model_validate_json((path / RECORD_FILE).read_bytes())
    grid = Grid(contents.crs, Affine(*contents.transform), *contents.shape)
    check_zoning_grid_size(grid)
    levels, causes, runout_steps = (_read_codes(path / name) for name in (LEVELS_FILE, CAUSES_FILE, PATHS_FILE))
    return Zoning(grid, levels, causes, runout_steps, contents.record)


def write_changes(changes: ZoningChanges, path: str | PathLike[str]) -> None:
    """Write the polygons of `changes` to the layer `changes` of a new GeoPackage at `path`."""
    _check_new_file(Path(path))
    columns = {
        "old_code": changes.old_levels.astype(np.int32),
        "new_code": changes.new_levels.astype(np.int32),
        "area_km2": changes.areas_km2,
    }
    _write_layer(Path(path), "changes", changes.polygons, changes.crs, columns)


def _check_new_file(path: Path) -> None:
    if path.exists():
        raise InputError("output_in_use", f"{str(path)!r} already exists. Write each version to a new directory.")


def _read_codes(path: Path) -> Bytes:
    with rasterio.open(path, driver="GTiff") as dataset:
        return dataset.read(1)


def _write_zones(zoning: Zoning, path: Path) -> None:
    zones = zoning.trace_zones()
    rules = zoning.record.rules
    level_indices = zones.levels - 1
    cause_names = np.array(["", *(cause.name for cause in Cause)], object)
    cause_lists = [",".join(cause_names[has_cause][::-1]) for has_cause in zones.cause_areas > 0]
    columns = {
        "zone": zones.numbers,
        "code": zones.levels.astype(np.int32),
        "level": np.array([level.name for level in rules.levels], object)[level_indices],
        "is_restricted": np.array([level.is_restricted for level in rules.levels])[level_indices],
        "action": np.array([level.action for level in rules.levels], object)[level_indices],
        "cause": cause_names[zones.main_causes],
        "all_causes": np.array(cause_lists, object),
        "area_km2": zones.cause_areas.sum(axis=1),
    }
    legend = [LegendItem(level.name, level.colour) for level in rules.levels]
    _write_layer(path, "zones", zones.polygons, zoning.grid.crs, columns, legend)


def _write_layer(
    path: Path,
    layer_name: str,
    polygons: Geometries,
    crs: str,
    columns: Mapping[str, np.ndarray],
    legend: Sequence[LegendItem] = (),
) -> None:
    """Write a GeoPackage with one layer. If `legend` is given, the layer is styled by its column `code`."""
    vertex_count = int(shapely.get_num_coordinates(polygons).sum())
    expected_bytes = _BYTES_PER_VERTEX * vertex_count + _BYTES_PER_ROW * (len(polygons) + 1)
    options = {"layer": layer_name, "driver": "GPKG", "geometry_type": "Polygon", "crs": crs}
    # pyogrio's errors are subclasses of RuntimeError.
    with raise_on_write_error(path.parent, expected_bytes, RuntimeError):
        write(path, shapely.to_wkb(polygons), list(columns.values()), list(columns), **options)
        if legend:
            write_polygon_style(legend, path, layer_name, "code")
        # GDAL builds the spatial index when it closes the file, and raises no error if that fails.
        if not read_info(path, layer_name)["capabilities"]["fast_spatial_filter"]:
            raise RuntimeError(f"The spatial index of {path.name} is missing.")
