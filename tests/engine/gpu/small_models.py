"""The settings of models that train quickly, and functions that fit them and predict on a given device."""

import pytest

from headscarp.gpu.choice import using
from headscarp.models.registry import create_model, read_settings
from tests.engine.models.samples import TRAINING, get_inputs, make_training

AUTO = {"name": "auto", "members": 2, "trees": 20}
FOREST = {"name": "rf", "trees": 6}
SVM = {"name": "svm", "training_cells": 100}
BP = {"name": "bp", "iterations": 4}
DBN = {"name": "dbn", "iterations": 10, "pretraining_iterations": 4}
RAW_VALUES = {"encoding": "none"}


def parametrize_models(*models):
    """Run a test once for each of `models`, which it receives as `fields`."""
    return pytest.mark.parametrize(
        "fields", models, ids=lambda fields: f"{fields['name']} {fields.get('encoding', '')}"
    )


def fit_model(fields, device=None, training=None, seed=0):
    """Fit the model with the settings `fields` on `device`, by default on the training half of the samples."""
    settings = read_settings(fields)
    with using(device):
        return create_model(settings, seed).fit(training or make_training(get_inputs(settings)[:, TRAINING]))


def predict_on_device(model, inputs, device):
    with using(device):
        return model.predict(inputs)
