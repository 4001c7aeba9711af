"""The default study and zoning on inventories that cover only part of their area, and on complete ones."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from benchmarks.timing import print_table
from harness.areas import PUBLIC_DATA_DIRECTORY, PublicArea, load_public_area, read_features
from headscarp.arrays import Floats, Mask
from headscarp.design import Design
from headscarp.features import Features
from headscarp.grids.grid import Window
from headscarp.grids.rasterization import transform_to_cell_units
from headscarp.grids.rasters import ArrayRaster, Raster
from headscarp.maps.cog import read_cog
from headscarp.models.auto.model import AutoSettings
from headscarp.results import APPLICABILITY_FILE
from headscarp.runs import run_pipeline
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study
from headscarp.zoning.building import build_zoning
from headscarp.zoning.inputs import ZoningInputs
from headscarp.zoning.rules import LevelCode
from headscarp.zoning.tables import count_landslides_by_level

_CROP = Window(200, 300, 400, 400)
_SHEETS = np.random.default_rng(0).random((5, 5)) < 0.4
# Each shape takes fractions of the grid's width and height, and returns which of those points were surveyed.
SHAPES: dict[str, Callable[[Floats, Floats], Mask]] = {
    "strip": lambda x, y: np.abs(x - y) < 0.111,
    "half": lambda x, y: x < np.median(x),
    "disc": lambda x, y: np.hypot(x - np.median(x), y - np.median(y)) < 0.25,
    "road": lambda x, y: np.abs(y - np.median(y) - 0.15 * np.sin(9 * x)) < 0.06,
    "sheets": lambda x, y: _SHEETS[(5 * y).astype(int), (5 * x).astype(int)],
}
_PARTIAL_AREAS = ("pakistan crop", "wenchuan", "ecuador", "gorkha")
_COMPLETE_AREAS = ("pakistan", "pakistan to 2006", "pakistan crop", "gorkha", "wenchuan", "ecuador", "hungary")


def run_benchmark(partial_areas: Sequence[str] = _PARTIAL_AREAS, shapes: Sequence[str] = tuple(SHAPES)) -> None:
    """Print what inference costs complete inventories, and where each of `shapes` leaves the withheld landslides."""
    print_table([measure_complete_inventory(name) for name in _COMPLETE_AREAS])
    for name in partial_areas:
        area = load_area(name)
        print_table([{"area": name} | measure_partial_inventory(area, shape) for shape in shapes])


def load_area(name: str) -> PublicArea:
    """Load the public area `name`, or the part of `pakistan` that its suffix names."""
    directory = PUBLIC_DATA_DIRECTORY / name.partition(" ")[0]
    if name == "pakistan to 2006":
        dated = read_features(directory / "landslides.shp", "inventory", date_field="Year_obs")
        early = Features.from_geometries(dated.geometries[dated.dates < np.datetime64("2007")], dated.crs)
        return replace(load_public_area("pakistan"), landslides=early)
    if name == "pakistan crop":
        whole = load_public_area("pakistan")
        factors = [replace(factor, raster=_crop_raster(factor.raster)) for factor in whole.factors]
        return PublicArea(_crop_raster(whole.dem), factors, whole.landslides)
    return load_public_area(name)


def _crop_raster(raster: Raster) -> Raster:
    return ArrayRaster(raster.grid.get_subgrid(_CROP), raster.read(_CROP))


def measure_complete_inventory(name: str) -> dict[str, object]:
    """Return how much of the area `name` is inferred to be unsurveyed, and the AUC that `auto` loses by that."""
    area = load_area(name)
    study = Study(area.factors, [area.landslides], area.study_areas, dem=area.dem)
    unsurveyed_fraction = 1 - study.domain.surveyed_count / study.cells.count
    # If nothing is inferred, the two studies have the same samples.
    auc_loss = 0.0
    if unsurveyed_fraction:
        plain = Study(area.factors, [area.landslides], area.study_areas, Design(infer_unsurveyed=False), dem=area.dem)
        plain_auc, auc = (
            CrossValidator(each, AutoSettings(), 8).compute_validation_score().auc for each in (plain, study)
        )
        auc_loss = plain_auc - auc
    return {"complete inventory": name, "inferred unsurveyed": unsurveyed_fraction, "AUC lost": auc_loss}


def measure_partial_inventory(area: PublicArea, shape: str) -> dict[str, object]:
    """Zone `area` from only its landslides inside `shape`, and count the others on unrestricted ground."""
    grid = area.dem.grid
    centers = shapely.centroid(transform_to_cell_units(area.landslides.geometries, area.landslides.crs, grid))
    x, y = shapely.get_x(centers) / grid.width, shapely.get_y(centers) / grid.height
    is_on_grid = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
    is_recorded = SHAPES[shape](x[is_on_grid], y[is_on_grid])
    recorded, withheld = (
        [Features.from_geometries(area.landslides.geometries[is_on_grid][mask], area.landslides.crs)]
        for mask in (is_recorded, ~is_recorded)
    )
    study = Study(area.factors, recorded, area.study_areas, dem=area.dem)
    with tempfile.TemporaryDirectory() as directory_name:
        run = run_pipeline(study, AutoSettings(), 8, Path(directory_name))
        inputs = ZoningInputs(
            index=run.index,
            rates=run.result.rates,
            dem=area.dem,
            landslides=recorded,
            applicability=read_cog(Path(directory_name) / APPLICABILITY_FILE, grid),
            study_areas=area.study_areas,
            unsurveyed=study.domain.inferred_unsurveyed,
        )
        counts = count_landslides_by_level(build_zoning(inputs), withheld)[1:]
    return {
        "shape": shape,
        "recorded": study.inventory.landslides.feature_count,
        "withheld": round(counts.sum()),
        "inferred unsurveyed": 1 - study.domain.surveyed_count / study.cells.count,
        "withheld on unrestricted ground": counts[LevelCode.low - 1] / counts.sum(),
    }
