"""Validation of the `auto` model: it must not score well by memorizing locations, and must load unchanged."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.design import Design
from headscarp.errors import InputError
from headscarp.models.auto.model import AutoSettings
from headscarp.runs.artifact import ModelArtifact
from headscarp.runs.cross_validation import CrossValidator
from headscarp.runs.evaluation import compute_refit_scores, evaluate_models
from headscarp.study import Study
from tests.support.arrays import make_factor, make_features, make_random_boxes, make_random_factors, make_raster
from tests.support.files import make_cell_box, make_cell_center

AUTO = AutoSettings(members=2, trees=60)
TERRAIN = TerrainSettings(factors=("elevation", "slope", "aspect", "plan_curvature", "profile_curvature", "roughness"))


def make_elevations(seed, side=300):
    noise = np.random.default_rng(seed).normal(size=(4, side, side))
    return 1000 + sum(ndimage.gaussian_filter(octave, 2**n, mode="wrap") * 2.5 * 4**n for n, octave in enumerate(noise))


def make_study(elevations, cells, seed=0):
    dem, landslides = make_raster(elevations), make_features([make_cell_center(*cell) for cell in cells])
    return Study(derive_terrain(dem, TERRAIN), [landslides], design=Design(seed=seed), dem=dem)


def test_unexplained_landslide_cluster_scores_near_chance():
    """With 32-cell means of every layer as inputs, which identify each location, the AUC would be about 0.7."""
    aucs = []
    for seed in range(6):
        rng = np.random.default_rng(100 + seed)
        storm = ndimage.gaussian_filter(rng.normal(size=(400, 400)), 35, mode="wrap")
        probability = np.exp(1.5 * storm / storm.std()).ravel()
        cells = np.column_stack(
            np.divmod(rng.choice(probability.size, 400, replace=False, p=probability / probability.sum()), 400)
        )
        aucs.append(
            CrossValidator(make_study(make_elevations(seed, 400), cells, seed), AUTO, 8).compute_validation_score().auc
        )
    assert np.mean(aucs) < 0.6


def test_skill_from_scars_disappears_without_finest_scales_and_is_reported():
    elevations, cells = make_elevations(0), np.random.default_rng(0).integers(5, 295, (200, 2))
    elevations[tuple(cells.T)] -= 0.5
    study = make_study(elevations, cells)
    cross_validator = CrossValidator(study, AUTO, 8)
    metrics, (note,) = compute_refit_scores(
        cross_validator, study.with_cell_split, evaluate_models(cross_validator, cross_validator.fit_models()).metrics
    )
    assert metrics.auc > 0.9
    assert metrics.without_finest_scales.auc == pytest.approx(0.5, abs=0.08)
    assert "may be recognising their scars" in note


def test_loaded_model_reads_training_inputs_and_rejects_incomplete_dem(tmp_path):
    rocks = np.where(np.arange(200) < 120, np.arange(200)[:, None] // 70, 9).astype(float)
    factors, elevations = (
        [make_factor(rocks, "categorical", "rock"), *make_random_factors(0, 1)],
        make_elevations(0, 200),
    )
    study = Study(
        factors,
        [make_features(make_random_boxes(0))],
        [make_features([make_cell_box(0, 0, 200, 120)])],
        dem=make_raster(elevations),
    )
    cross_validator = CrossValidator(study, AUTO, 8)
    ModelArtifact.from_cross_validator(cross_validator, cross_validator.fit_models()[-1]).save(tmp_path / "model")
    loaded = ModelArtifact.load(tmp_path / "model", AUTO, factors, study.dem, study.cells)
    assert_array_equal(
        loaded.source.read(study.cells.grid.window)[:, study.cells.get_block_mask(0).ravel()],
        cross_validator.inputs.read_block(0),
    )
    elevations[:, 100:] = np.nan
    with pytest.raises(InputError, match="covers every mapped cell"):
        ModelArtifact.load(tmp_path / "model", AUTO, factors, make_raster(elevations), study.cells)
