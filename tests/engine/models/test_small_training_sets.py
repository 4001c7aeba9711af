"""A test that the SVM, logistic regression and the forest learn from a minimal training set."""

import numpy as np
import pytest

from headscarp.encoding.columns import Encoding
from headscarp.models.forest.model import ForestSettings, RandomForest
from headscarp.models.logistic import LogisticModel, LogisticSettings
from headscarp.models.svm.model import Svm, SvmSettings
from tests.engine.models.samples import make_training


@pytest.mark.parametrize("has_raw_values", [False, True])
@pytest.mark.parametrize("constant_factor_count", [0, 2])
@pytest.mark.parametrize(
    "model", [Svm(SvmSettings()), LogisticModel(LogisticSettings()), RandomForest(ForestSettings(trees=50))]
)
def test_model_learns_from_14_cells_with_one_varying_factor(model, constant_factor_count, has_raw_values):
    codes = np.vstack([np.arange(14) // 7, np.zeros((constant_factor_count, 14))]).astype(np.uint8)
    labels = codes[0] > 0
    if has_raw_values:
        inputs = codes.astype(np.float32) + np.float32(0.1)
        training = make_training(inputs, labels, encoding=Encoding(np.zeros(len(codes), int)))
    else:
        training = make_training(codes, labels)
    index = model.fit(training).predict(training.inputs)
    assert index[:7].max() < 0.5 < index[7:].min()
