from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from headscarp.analysis.explanation.point import explain_point
from headscarp.design import Design
from headscarp.errors import InputError
from headscarp.maps.cog import read_cog
from headscarp.models.registry import read_settings
from headscarp.runs import run_model, run_pipeline
from headscarp.runs.artifact import ModelArtifact
from headscarp.runs.transfer import apply_model
from headscarp.study import Study
from headscarp.units.cells import MappedCells
from headscarp.units.slope_units import SlopeUnits
from tests.support.arrays import make_factor, make_features, make_random_factors, make_raster
from tests.support.files import make_cell_box

# The grid has two raster blocks, so some units cross from one to the other.
SHAPE = (50, 560)
FACTORS = make_random_factors(0, 2, SHAPE)
FACTORS.append(make_factor(np.random.default_rng(0).choice(3, SHAPE, p=[0.49, 0.49, 0.02]), "categorical", "rock"))
DEM = make_raster(1000 * make_random_factors(1, 1, SHAPE)[0].raster.read())
CORNERS = np.random.default_rng(0).integers(0, [47, 557], (300, 2))
LANDSLIDES = make_features([make_cell_box(*cell, 3, 3) for cell in CORNERS if FACTORS[0].raster.read()[*cell] > 0])


def make_study(slope_units=(), **design):
    return Study(FACTORS, [LANDSLIDES], design=Design(units="slope_units", **design), dem=DEM, slope_units=slope_units)


@pytest.fixture(scope="module")
def study():
    return make_study(slope_unit_hectares=0.5)


def assert_constant_within_units(values, study):
    labels = study.domain.units.labels.read().astype(int)
    unit_ids = np.unique(labels)
    assert_array_equal(ndimage.minimum(values, labels, unit_ids), ndimage.maximum(values, labels, unit_ids))


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("continuous", [1, 2, 6, 10, 20, np.nan], [3, 15]),
        ("categorical", [-7, 2.5, -7, 1, 4, np.nan], [-7, 4]),
        ("aspect", [340, 40, -1, -1, -1, np.nan], [10, -1]),
    ],
)
def test_factor_is_aggregated_by_its_kind(kind, values, expected):
    factor = make_factor([values], kind)
    units = SlopeUnits(make_raster([[1, 1, 1, 3, 3, 3]]), MappedCells([factor], None))
    assert units.count == 2
    assert_allclose(units.aggregate_factor(factor).raster.read()[0], np.repeat(expected, 3), rtol=1e-5)


@pytest.mark.parametrize("validation", ["spatial", "landslide"])
def test_no_unit_is_both_trained_on_and_scored(validation):
    study = make_study(slope_unit_hectares=0.5, validation=validation, seed=1)
    for fold in study.fold_set.folds[: len(study.held_out)]:
        trained, scored = (
            study.cells.read_values(study.domain.units.labels, samples.cell_ids[samples.labels])
            for samples in (fold.get_training_samples(), fold.held_out)
        )
        assert scored.size and not np.intersect1d(trained, scored).size


@pytest.mark.parametrize(
    "model",
    [{"name": name} for name in ("fr", "icm", "lr", "svm")]
    + [{"name": "lr", "encoding": "none"}, {"name": "rf", "trees": 20}]
    + [pytest.param({"name": name}, marks=pytest.mark.slow) for name in ("bp", "dbn", "lrc_dbn", "rs_icm", "ewm_icm")],
    ids=str,
)
def test_index_is_constant_within_each_unit(study, model, tmp_path):
    outcome = run_model(study, read_settings(model), 8, tmp_path / "map.tif")
    assert_constant_within_units(outcome.index.read(), study)
    assert outcome.result.metrics.auc > 0.55


def test_saved_auto_model_explains_and_transfers_by_unit(study, tmp_path):
    settings = read_settings({"name": "auto", "members": 2, "trees": 20})
    outcome = run_pipeline(study, settings, 8, tmp_path)
    index = outcome.index.read()
    assert_constant_within_units(index, study)
    labels = read_cog(tmp_path / "slope_units.tif", DEM.grid)
    artifact = ModelArtifact.load(tmp_path / "model.npz", settings, FACTORS, DEM, unit_labels=labels)
    assert explain_point(artifact, 20, 511, {}).susceptibility == pytest.approx(index[20, 511], abs=1e-6)

    changed = [replace(FACTORS[0], raster=make_raster(FACTORS[0].raster.read() + 0.05)), *FACTORS[1:]]
    for name, factors in {"same": FACTORS, "changed": changed}.items():
        (tmp_path / name).mkdir()
        artifact = ModelArtifact.load(tmp_path / "model.npz", settings, factors, DEM, study.cells, labels)
        apply_model(artifact, factors, study.domain, outcome.result, tmp_path / name)
    same, changed = (read_cog(tmp_path / name / "susceptibility.tif", DEM.grid).read() for name in ("same", "changed"))
    assert_array_equal(same, index)
    assert_constant_within_units(changed, study)
    assert changed.mean() > index.mean() + 0.05


def test_score_weights_units_by_area_and_landslides(study, tmp_path):
    """A large unit counts as negatives in proportion to its area, and not as one sample."""
    outcome = run_model(study, read_settings({"name": "fr"}), 8, tmp_path / "map.tif")
    predictions = outcome.cross_validator.predict_held_out(outcome.models)[0]
    cell_ids = np.setdiff1d(np.arange(study.cells.count), study.inventory.landslide_cell_ids)
    negative_ids = cell_ids[study.fold_set.partitioning.get_partitions(cell_ids) == 0]
    (negative_index,) = outcome.cross_validator.predict_cells(outcome.models, [negative_ids])
    positives = predictions.select_samples(predictions.samples.labels)
    expected = roc_auc_score(
        np.repeat([1, 0], [len(positives.index), len(negative_ids)]),
        np.r_[positives.index, negative_index],
        sample_weight=np.r_[positives.samples.weights, np.ones(len(negative_ids))],
    )
    assert outcome.result.metrics.folds[0].auc == pytest.approx(expected, abs=1e-4)


def test_user_polygons_are_the_units_and_limit_the_map():
    boxes = [make_cell_box(row, column, 10, 20) for row in range(0, 40, 10) for column in range(0, 560, 20)]
    summary = make_study([make_features(boxes)]).summary()
    assert (summary.unit_count, summary.mapped_cells) == (112, 40 * 560)


def test_slope_units_without_dem_or_polygons_are_refused():
    with pytest.raises(InputError, match="needs a DEM, or polygons"):
        Study(FACTORS, [LANDSLIDES], design=Design(units="slope_units"))
