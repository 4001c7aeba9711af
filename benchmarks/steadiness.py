"""How much `auto` depends on a few landslides, on the edge of its DEM and on its cell size, on six public areas."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from affine import Affine

from benchmarks.timing import print_table
from harness.areas import PublicArea, load_public_area
from headscarp.arrays import Bytes
from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.design import Design
from headscarp.encoding.breaks import classify_values, compute_natural_breaks
from headscarp.encoding.multiscale.source import MultiscaleSource
from headscarp.encoding.sources import SourceData
from headscarp.features import Features
from headscarp.grids.align import align
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ArrayRaster, save
from headscarp.models.auto.model import AutoSettings
from headscarp.models.base import Model
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study

_AREA_NAMES = ("ecuador", "pakistan", "hungary", "gorkha", "wenchuan", "oregon")
# The folds differ between two cell sizes, so one seed's difference in AUC would be mostly noise.
_REFINED_SEED_COUNT = 3
_LANDSLIDES_PER_REMOVAL = 400
_EDGE_WIDTH = 32


def run_benchmark(seed: int) -> None:
    """Print a row for each area, with models that are trained with `seed`, and for the AUCs with the next too."""
    print(f"auto with the seed {seed}; each AUC is the mean of {_REFINED_SEED_COUNT} seeds")
    print_table([_measure_area(name, seed) for name in _AREA_NAMES])


def _measure_area(name: str, seed: int) -> dict[str, object]:
    area = load_public_area(name)
    validator = _create_validator(area, seed)
    model = _fit_final_model(validator)
    indices = np.random.default_rng(seed).permutation(len(area.landslides))
    removed_count = max(round(len(indices) / _LANDSLIDES_PER_REMOVAL), 1)
    remaining = Features.from_geometries(
        np.delete(area.landslides.geometries, indices[:removed_count]), area.landslides.crs
    )
    reduced = _create_validator(replace(area, landslides=remaining), seed)
    is_changed = _classify_sample(validator, model) != _classify_sample(reduced, _fit_final_model(reduced))
    seeds = range(seed, seed + _REFINED_SEED_COUNT)
    return {
        "area": name,
        "AUC": _compute_mean_auc(area, seeds),
        "on a quarter of the cell size": _compute_mean_auc(_refine_area(area), seeds),
        "removed landslides": f"{removed_count} of {len(indices)}",
        "changed class": float(is_changed.mean()),
        "bias near a cropped edge": _measure_edge_bias(area, validator, model),
    }


def _create_validator(area: PublicArea, seed: int) -> CrossValidator:
    study = Study(area.factors, [area.landslides], area.study_areas, Design(seed=seed), dem=area.dem)
    return CrossValidator(study, AutoSettings(), 8)


def _fit_final_model(validator: CrossValidator) -> Model[Any]:
    return validator.fit_batch(validator.build_training_sets()[-1:])[0]


def _compute_mean_auc(area: PublicArea, seeds: range) -> float:
    return float(np.mean([_create_validator(area, seed).compute_validation_score().auc for seed in seeds]))


def _classify_sample(validator: CrossValidator, model: Model[Any]) -> Bytes:
    """Return the class, among five by natural breaks, of each cell in a fixed sample of the map."""
    (index,) = validator.predict_cells([model], [validator.study.cells.sample_ids()])
    return classify_values(index, compute_natural_breaks(index, 5))


def _refine_area(area: PublicArea) -> PublicArea:
    """Resample `area` to a quarter of its cell size, and derive its terrain factors again."""
    grid = area.dem.grid
    fine_grid = Grid(grid.crs, grid.transform @ Affine.scale(0.25), 4 * grid.height, 4 * grid.width)
    dem = save(align(area.dem, fine_grid, "continuous"))
    classes = [
        replace(factor, raster=save(align(factor.raster, fine_grid, factor.kind)))
        for factor in area.factors
        if factor.kind == "categorical"
    ]
    return replace(area, dem=dem, factors=derive_terrain(dem, TerrainSettings()) + classes)


def _measure_edge_bias(area: PublicArea, validator: CrossValidator, model: Model[Any]) -> float:
    """Crop every layer to the central quarter of `area`, and return the mean change of the index near its edge."""
    height, width = area.dem.grid.window.shape
    window = Window(height // 4, width // 4, math.ceil(height / 2), math.ceil(width / 2))
    grid = area.dem.grid.get_subgrid(window)
    dem = ArrayRaster(grid, area.dem.read(window))
    rasters = {factor.name: ArrayRaster(grid, factor.raster.read(window)) for factor in area.factors}
    rasters |= {
        factor.name: ArrayRaster(grid, factor.raster.read()) for factor in derive_terrain(dem, TerrainSettings())
    }
    factor_bins = [
        replace(bins, factor=replace(bins.factor, raster=rasters[bins.factor.name]))
        for bins in validator.binned_factors.factor_intervals
    ]
    source = validator.inputs.source
    cropped_source = MultiscaleSource(SourceData(factor_bins, dem, saved_state=source.saved_state))
    is_compared = np.all([~np.isnan(raster.read()) for raster in rasters.values()], axis=0)
    is_compared[_EDGE_WIDTH:-_EDGE_WIDTH, _EDGE_WIDTH:-_EDGE_WIDTH] = False
    cropped, whole = (
        model.predict(inputs[:, is_compared.ravel()])
        for inputs in (cropped_source.read(grid.window), source.read(window))
    )
    return float((cropped - whole).mean())
