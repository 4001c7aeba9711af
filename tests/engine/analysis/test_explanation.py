from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from headscarp.analysis.explanation.contributions import TermIndex, get_term_group
from headscarp.analysis.explanation.held_out import explain_run
from headscarp.analysis.explanation.importance import compute_auc_losses
from headscarp.analysis.explanation.point import compute_shapley_values, explain_point
from headscarp.analysis.explanation.responses import build_two_factor_table
from headscarp.models.registry import read_settings
from headscarp.runs import run_model
from headscarp.runs.artifact import ModelArtifact
from headscarp.study import Study
from headscarp.validation.samples import Samples
from tests.support.arrays import make_factor, make_features, make_random_factors
from tests.support.files import make_cell_center

ROCKS = np.random.default_rng(0).integers(1, 4, (20, 20)).repeat(10, 0).repeat(10, 1).astype(float)
NOISE, SIGNAL = make_random_factors(0, 2)
FACTORS = [NOISE, make_factor(ROCKS, "categorical", "rock"), make_factor(SIGNAL.raster.read(), name="slope")]


@pytest.fixture(scope="module")
def study():
    """Landslide probability depends strongly on the slope and weakly on the rock."""
    probability = np.exp(2 * SIGNAL.raster.read() / SIGNAL.raster.read().std() + 0.6 * ROCKS).ravel()
    cell_ids = np.random.default_rng(0).choice(probability.size, 400, replace=False, p=probability / probability.sum())
    return Study(FACTORS, [make_features([make_cell_center(*divmod(cell, 200)) for cell in cell_ids])])


def test_exact_shapley_values_match_mean_over_all_permutations():
    rng = np.random.default_rng(0)
    cell, reference, terms = rng.random(5), rng.random((5, 7)), np.array([0, 1, 1, 2, 3])

    def predict(inputs):
        return inputs[0] * inputs[1] + np.maximum(inputs[2], inputs[3]) * inputs[4]

    expected = np.zeros(4)
    for order in permutations(range(4)):
        mixed = reference.copy()
        for term in order:
            before, mixed[terms == term] = predict(mixed).mean(), cell[terms == term, None]
            expected[term] += (predict(mixed).mean() - before) / 24
    values, baseline = compute_shapley_values(predict, cell, reference, terms)
    assert_allclose([baseline, *values], [predict(reference).mean(), *expected])


def test_estimated_shapley_values_split_pairwise_interaction_equally():
    slopes = np.arange(20.0)
    values, baseline = compute_shapley_values(
        lambda inputs: slopes @ inputs + 8 * inputs[0] * inputs[1], np.ones(20), np.zeros((20, 1)), np.arange(20)
    )
    assert_allclose([baseline, *values], [0, 4, 5, *slopes[2:]])


@pytest.mark.parametrize(
    ("settings", "method"),
    [
        ({"name": "icm"}, "exact_terms"),
        ({"name": "lr", "encoding": "none"}, "exact_terms"),
        ({"name": "rf", "trees": 30}, "shapley"),
        ({"name": "svm"}, "shapley"),
        ({"name": "bp"}, "integrated_gradients"),
    ],
    ids=str,
)
def test_saved_model_explains_map_value_and_importance_ranks_cause_first(study, tmp_path, settings, method):
    settings = read_settings(settings)
    outcome = run_model(study, settings, 8, tmp_path / "map.tif")
    ModelArtifact.from_cross_validator(outcome.cross_validator, outcome.models[-1]).save(tmp_path / "model")
    with rasterio.open(tmp_path / "map.tif") as dataset:
        index = dataset.read(1)
    row, column = np.unravel_index(SIGNAL.raster.read().argmax(), index.shape)
    explanation = explain_point(ModelArtifact.load(tmp_path / "model", settings, FACTORS, None), row, column, {})
    total = explanation.baseline + sum(term.contribution for term in explanation.contributions)
    assert (explanation.method, explanation.susceptibility) == (method, index[row, column])
    total = {"log_odds": 1 / (1 + np.exp(-total)), "unclipped_index": min(total, 1)}.get(explanation.output, total)
    assert total == pytest.approx(index[row, column], abs=2e-3)
    first = explanation.contributions[0]
    assert (first.factor, first.group, first.value) == ("slope", "landform", SIGNAL.raster.read().max())

    tables = {
        table.name: table
        for table in explain_run(outcome.cross_validator, outcome.models[:5], outcome.result.frequency_ratios)[0]
    }
    assert tables["importance"].get_column("factor")[0] == "slope"
    assert tables["importance"].get_column("auc_lost")[0] > 0.2 > 5 * tables["importance"].get_column("auc_lost")[-1]
    assert ("contributions" in tables) == (method != "shapley")


def test_response_tables_summarize_held_out_samples(study, tmp_path):
    outcome = run_model(study, read_settings({"name": "icm"}), 4, tmp_path / "map.tif")
    ratios = outcome.result.frequency_ratios
    tables, responses = explain_run(outcome.cross_validator, outcome.models[:5], ratios)
    rocks = [row for row in tables[1].to_records() if row["factor"] == "rock"]
    landslide_rocks = ROCKS.ravel()[study.inventory.landslide_cell_ids].astype(int)
    assert_allclose([row["landslides"] for row in rocks], np.bincount(landslide_rocks)[1:])
    for code, row in enumerate(rocks):
        is_member = responses.codes[1] == code
        for name, quantile in (("first_quartile", 0.25), ("median", 0.5), ("third_quartile", 0.75)):
            assert np.average(responses.index[is_member] <= row[name], weights=responses.weights[is_member]) >= quantile
            assert np.average(responses.index[is_member] < row[name], weights=responses.weights[is_member]) <= quantile
    pair = build_two_factor_table(responses, ratios, "slope", "rock").to_records()[-1]
    is_member = (responses.codes[2] == 3) & (responses.codes[1] == 2)
    assert (pair["first_interval"], pair["second_interval"]) == (ratios[2].rows[3].label, "3")
    assert pair["mean_index"] == pytest.approx(
        np.average(responses.index[is_member], weights=responses.weights[is_member])
    )


def test_term_group_is_inferred_from_name_unless_overridden():
    names = "plan_curvature", "MNDWI", "distance to roads", "Lithology", "NDVI", "fdt100", "terrain ruggedness"
    groups = "landform", "hydrology", "human activity", "geology", "land cover", "other", "landform"
    assert tuple(get_term_group(name, {}) for name in names) == groups
    assert get_term_group("fdt100", {"fdt100": "geology"}) == "geology"


def test_auc_losses_match_direct_prediction_of_permuted_inputs():
    rng, names = np.random.default_rng(0), np.array(["few", "both", "constant", "both", "many"])
    inputs = rng.integers(0, np.array([[3], [4], [1], [4], [200]]), (5, 300)).astype(np.uint8)
    model = SimpleNamespace(predict=lambda cells: cells[0] + cells[1] * cells[3] + cells[4] / 50)
    labels = model.predict(inputs) + rng.normal(size=300) > 5
    samples, terms = Samples(np.arange(300), labels, np.ones(300)), TermIndex(names.tolist())
    all_losses = compute_auc_losses(model, inputs, samples, terms, np.random.default_rng(1))
    reference_rng = np.random.default_rng(1)
    for name, losses in zip(terms.names, all_losses, strict=True):
        for loss in losses:
            shuffled = np.where((names == name)[:, None], inputs[:, reference_rng.permutation(300)], inputs)
            original_auc, permuted_auc = (roc_auc_score(labels, model.predict(values)) for values in (inputs, shuffled))
            assert loss == pytest.approx(original_auc - permuted_auc, abs=1e-12)
