"""The checks that every model must pass."""

import io

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from headscarp.analysis.explanation.contributions import TermIndex
from headscarp.analysis.explanation.point import attribute_cell
from headscarp.models.serialization import restore_model, serialize_model
from headscarp.models.training import MonitoringSet
from tests.engine.models.samples import CODES, FACTOR_NAMES, HELD_OUT, LABELS, TRAINING, get_inputs, make_training


def check_contract(model_class, settings):
    """Assert that `model_class` with `settings` learns, is deterministic, can be saved, and explains its index."""
    inputs = get_inputs(settings)
    model = model_class(settings, 0).fit(make_training(inputs[:, TRAINING]))
    index = model.predict(inputs)
    assert index.dtype == np.float32
    assert roc_auc_score(LABELS[HELD_OUT], index[HELD_OUT]) > 0.9, "The model must learn a known signal."
    assert not model_class.unit_index or 0 <= index.min() < index.max() <= 1

    monitoring_set = MonitoringSet(inputs[:, HELD_OUT], LABELS[HELD_OUT], np.ones(600))
    refitted = model_class(settings, 0).fit(make_training(inputs[:, TRAINING], monitoring_set=monitoring_set))
    assert_array_equal(refitted.predict(inputs), index, "The same seed must give the same model, monitored or not.")

    blocks = [model.predict(block) for block in np.split(inputs, [1, 8, 8, 500], axis=1)]
    assert_array_equal(np.concatenate(blocks), index, "A cell's index must not depend on the block size.")

    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **serialize_model(model))
    restored = restore_model(model_class(settings, 0), np.load(io.BytesIO(file.getvalue()), allow_pickle=False))
    assert_array_equal(restored.predict(inputs), index, "The model must be saved and restored without pickle.")

    if attribution := restored.attribute(inputs[:, :50]):
        assert attribution.terms.shape == (len(inputs), 50)
        total = attribution.baseline + attribution.terms.sum(axis=0)
        if attribution.output == "log_odds":
            total = 1 / (1 + np.exp(-total))
        assert_allclose(total.clip(0, 1) if model_class.unit_index else total, index[:50], atol=2e-3)

    for signal_code, expected_sign in (0, -1), (5, 1):
        cell_inputs = inputs[:, np.flatnonzero(CODES[0] == signal_code)[:1]]
        contributions = attribute_cell(restored, cell_inputs, inputs[:, :64], TermIndex(FACTOR_NAMES)).contributions
        assert np.sign(contributions[0]) == expected_sign, "A reason must be measured from average ground."
