"""Tests of the `bp`, `dbn` and `lrc_dbn` models."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, log_loss, mean_squared_error, roc_auc_score

from headscarp.errors import InputError, LimitError
from headscarp.models.neural import dbn_training
from headscarp.models.neural.bp import BpNetwork, BpSettings
from headscarp.models.neural.dbn import Dbn, DbnSettings, LrcDbn, LrcDbnSettings
from headscarp.models.neural.rbm import pretrain_layers
from headscarp.models.training import MonitoringSet
from headscarp.progress import Progress
from tests.engine.models.contract import check_contract
from tests.engine.models.samples import CODES, HELD_OUT, LABELS, TRAINING, VALUES, get_table, make_training

SHORT_TRAINING = {"pretraining_iterations": 40, "iterations": 120}
parametrize_networks = pytest.mark.parametrize(
    ("model_class", "settings"),
    [(BpNetwork, BpSettings()), (Dbn, DbnSettings(**SHORT_TRAINING)), (LrcDbn, LrcDbnSettings(**SHORT_TRAINING))],
    ids=["bp", "dbn", "lrc_dbn"],
)


@pytest.mark.parametrize("encoding", ["frequency_ratio", "none"])
@pytest.mark.parametrize(
    ("model_class", "settings_class"), [(BpNetwork, BpSettings), (Dbn, DbnSettings), (LrcDbn, LrcDbnSettings)]
)
def test_model_satisfies_the_contract(model_class, settings_class, encoding):
    check_contract(model_class, settings_class(encoding=encoding))


@pytest.mark.parametrize("depth", [1, 8])
def test_lrc_dbn_learns_at_the_smallest_and_largest_depth_in_the_zhidan_paper(depth):
    settings = LrcDbnSettings(layers=(20, 40, 40, 80, 40, 20, 20, 20)[:depth], **SHORT_TRAINING)
    model = LrcDbn(settings).fit(make_training())
    assert roc_auc_score(LABELS[HELD_OUT], model.predict(CODES[:, HELD_OUT])) > 0.9
    table = get_table(model, "reconstruction")
    assert set(table.get_column("layer")) == set(range(1, depth + 1))
    for layer in range(1, depth + 1):
        errors = [error for row_layer, _, error in table.rows if row_layer == layer]
        assert errors[-1] < errors[0]


def test_fine_tuning_starts_from_the_pretrained_weights(monkeypatch):
    pretrained_matrices = []

    def pretrain_and_record(*arguments):
        layers, errors = pretrain_layers(*arguments)
        pretrained_matrices.extend(torch.cat([layer.biases[0], layer.weights[0]], 1).cpu() for layer in layers)
        return layers, errors

    monkeypatch.setattr(dbn_training, "pretrain_layers", pretrain_and_record)
    model = Dbn(DbnSettings(iterations=1, pretraining_iterations=40)).fit(make_training())
    assert len(pretrained_matrices) == 2
    for index, matrix in enumerate(pretrained_matrices):
        # Adam's first step changes a parameter by at most the learning rate.
        assert 0 < np.abs(model.learned[f"layer{index}"] - matrix.numpy()).max() < 0.0101


@parametrize_networks
def test_fold_trained_in_a_batch_matches_the_same_fold_trained_alone(model_class, settings):
    training = make_training()
    other_training = make_training(CODES[:, 600:900], ~LABELS[600:900])
    batched_index = model_class.fit_folds(settings, 3, [other_training, training])[1].predict(CODES)
    assert_allclose(batched_index, model_class(settings, 3).fit(training).predict(CODES), atol=1e-3)
    assert_array_equal(model_class.fit_folds(settings, 3, [training, training])[1].predict(CODES), batched_index)


@parametrize_networks
def test_torch_thread_count_is_restored_and_does_not_affect_the_result(model_class, settings):
    original_thread_count = torch.get_num_threads()
    predictions = []
    for thread_count in (3, 1):
        torch.set_num_threads(thread_count)
        predictions.append(model_class(settings).fit(make_training()).predict(CODES))
        assert torch.get_num_threads() == thread_count
    torch.set_num_threads(original_thread_count)
    assert_array_equal(*predictions)


@parametrize_networks
def test_imbalanced_labels_have_equal_weight(model_class, settings):
    # A tenth of the cells are landslides. Code 1 has 80% of those, and 20% of the other cells.
    labels = np.arange(3000) < 300
    codes = ((np.arange(3000) % 5 == 0) ^ labels).astype(np.uint8)[None]
    model = model_class(settings).fit(make_training(codes, labels))
    assert_allclose(model.predict(np.array([[0, 1]], np.uint8)), [0.2, 0.8], atol=0.07)


@pytest.mark.parametrize(("weighting", "landslide_fractions"), [("landslide", [0.5, 0.5]), ("cell", [0.1, 0.9])])
def test_weighting_gives_equal_weight_to_each_landslide_or_to_each_cell(weighting, landslide_fractions):
    # Code 0 has 90 landslides of one cell, code 1 has 90 landslides of nine cells, and code 2 has none.
    codes = np.repeat([0, 1, 0, 1, 2], [90, 810, 300, 300, 300]).astype(np.uint8)[None]
    labels = np.arange(1800) < 900
    training = make_training(codes, labels, sample_weights=np.where(labels & (codes[0] == 1), 1 / 9, 1))
    model = BpNetwork(BpSettings(weighting=weighting, stopping_share=0, weight_decay=0)).fit(training)
    expected = np.divide(landslide_fractions, np.add(landslide_fractions, 1 / 3))
    assert_allclose(model.predict(np.array([[0, 1]], np.uint8)), expected, atol=0.01)


@parametrize_networks
def test_history_at_the_best_iteration_describes_the_saved_network(model_class, settings):
    inputs, labels = CODES[:, HELD_OUT], LABELS[HELD_OUT]
    weights = 1 / np.bincount(labels)[labels.astype(int)]
    model = model_class(settings).fit(make_training(monitoring_set=MonitoringSet(inputs, labels, weights)))
    assert model.history.columns == ["iteration", "loss", "accuracy", "held_out_loss", "held_out_accuracy"]
    (summary,) = model.tables[0].to_records()
    best = next(record for record in model.history.to_records() if record["iteration"] == summary["iteration_kept"])

    attribution = model.attribute(inputs)
    outputs = attribution.baseline + attribution.terms.sum(axis=0)
    compute_loss = mean_squared_error if model_class is BpNetwork else log_loss
    assert best["held_out_loss"] == pytest.approx(compute_loss(labels, outputs, sample_weight=weights), abs=1e-4)
    assert best["held_out_accuracy"] == pytest.approx(accuracy_score(labels, outputs > 0.5, sample_weight=weights))
    assert best["loss"] < model.history.get_column("loss")[0]


def test_bp_trains_on_2400_samples_and_stops_early_on_600():
    model = BpNetwork(BpSettings(recipe="paper")).fit(make_training(np.tile(CODES, 5), np.tile(LABELS, 5)))
    (summary,) = model.tables[0].to_records()
    assert (summary["training_cells"], summary["stopping_cells"]) == (2400, 600)
    assert summary["iterations"] == summary["iteration_kept"] + 6


def test_bp_stops_at_its_error_goal():
    losses = BpNetwork(BpSettings()).fit(make_training(labels=CODES[0, TRAINING] > 2)).history.get_column("loss")
    assert losses[-1] <= 0.01 < losses[-2]


@parametrize_networks
def test_network_learns_from_14_cells_with_a_constant_column(model_class, settings):
    inputs = np.array([np.arange(14), np.full(14, 7), np.zeros(14)], np.float32)
    model = model_class(settings).fit(make_training(inputs, np.arange(14) >= 7))
    index = model.predict(inputs)
    assert index[:7].max() < index[7:].min()
    outliers = np.array([[-1e30, 1e30], [-50, 50], [3, 5]], np.float32)
    assert_array_equal(model.predict(outliers), index[[0, -1]], "Inputs must be clipped to the training range.")


@parametrize_networks
def test_constant_factors_raise_input_error(model_class, settings):
    with pytest.raises(InputError, match="No factor varies"):
        model_class(settings).fit(make_training(np.zeros((2, 600), np.uint8)))


@pytest.mark.parametrize(
    ("model_class", "settings"),
    [
        (BpNetwork, BpSettings(weight_decay=100, stopping_share=0)),
        (LrcDbn, LrcDbnSettings(fine_tuning_rate=1, **SHORT_TRAINING)),
    ],
)
def test_network_with_a_constant_output_raises_input_error(model_class, settings):
    with pytest.raises(InputError, match=r"no higher an index.*Lower the"):
        model_class(settings).fit(make_training(CODES[:, :100], LABELS[:100]))


@parametrize_networks
def test_network_with_non_finite_weights_raises_input_error(model_class, settings):
    inputs = VALUES[:, TRAINING].copy()
    inputs[1, 0] = np.nan
    with pytest.raises(InputError, match="did not reach a usable network"):
        model_class(settings).fit(make_training(inputs))


def test_too_many_parameters_for_levenberg_marquardt_raise_limit_error():
    training = make_training(VALUES[:, TRAINING])
    training = replace(training, encoding=replace(training.encoding, sizes=np.array([0, 0, 0, 255])))
    with pytest.raises(LimitError, match="fewer hidden units"):
        BpNetwork(BpSettings(hidden_units=20)).fit(training)


@parametrize_networks
def test_progress_is_reported_often_and_never_decreases(model_class, settings):
    fractions = []
    model_class.fit_folds(settings, 0, [make_training()] * 2, Progress(lambda fraction, _: fractions.append(fraction)))
    assert len(fractions) > 20
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] == pytest.approx(1)


def test_paper_recipe_supplies_only_the_omitted_settings():
    paper = LrcDbnSettings.model_validate({"name": "lrc_dbn", "recipe": "paper"})
    assert (paper.learning_rate, paper.momentum, paper.dropout, paper.pretraining_iterations) == (1, 0.5, 0.5, 400)
    overridden = LrcDbnSettings(recipe="paper", learning_rate=0.2)
    assert overridden.learning_rate == 0.2
    for settings in (paper, overridden, LrcDbnSettings(), DbnSettings(), BpSettings(recipe="paper")):
        assert type(settings).model_validate_json(settings.model_dump_json()) == settings


def test_model_modules_import_neither_torch_nor_numba():
    code = (
        "import sys, headscarp.models.neural.bp, headscarp.models.neural.dbn;"
        "print({'torch', 'numba'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
