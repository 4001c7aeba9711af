"""Tests of applying a saved model to changed layers."""

import numpy as np

from headscarp.grids.rasters import ArrayRaster
from headscarp.maps.cog import read_cog
from headscarp.models.auto.model import AutoSettings
from headscarp.runs import run_pipeline
from headscarp.runs.artifact import ModelArtifact
from headscarp.runs.transfer import apply_model
from headscarp.study import Study
from tests.support.arrays import make_factor, make_features
from tests.support.files import make_cell_center
from tests.support.surfaces import make_hills


def test_cliff_that_no_factor_shows_is_outside_the_applicability_of_auto(tmp_path):
    rng = np.random.default_rng(0)
    factors = [make_factor(rng.random((60, 400)))]
    grid = factors[0].raster.grid
    elevations = make_hills(60, 400) / 10
    landslides = make_features([make_cell_center(*cell) for cell in rng.integers(0, (60, 400), (40, 2))])
    study = Study(factors, [landslides], dem=ArrayRaster(grid, elevations))
    settings = AutoSettings(members=2, trees=20)
    original = run_pipeline(study, settings, 8, tmp_path / "run").result

    changed_dem = ArrayRaster(grid, elevations + 300 * (np.arange(400) >= 50))
    artifact = ModelArtifact.load(tmp_path / "run" / "model.npz", settings, factors, changed_dem, study.cells)
    apply_model(artifact, factors, study.domain, original, tmp_path)

    applicability = read_cog(tmp_path / "applicability.tif", grid).read()
    assert original.outside_applicability < 0.01
    assert (applicability[:, 45:55] == 0).all()
    assert applicability[:, 200:].mean() > 0.99
