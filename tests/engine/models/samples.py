"""A synthetic data set of 1,200 cells and four factors, in which the label depends only on the first factor."""

import numpy as np

from headscarp.encoding.columns import Encoding
from headscarp.encoding.frequency_ratio import BinCounts
from headscarp.models.training import Training, TrainingLandslides

_RNG = np.random.default_rng(0)
CODES = _RNG.integers(0, 6, (4, 1200)).astype(np.uint8)
_SIGNAL = CODES[0] + _RNG.normal(0, 0.8, 1200)
LABELS = np.median(_SIGNAL[:600]) < _SIGNAL
# The raw values are three continuous factors with very different scales, and one factor with six classes.
_CONTINUOUS_VALUES = (CODES[:3] + _RNG.random((3, 1200))) * [[300], [0.01], [1]] + [[2000], [0], [-3]]
VALUES = np.vstack([_CONTINUOUS_VALUES, CODES[3]]).astype(np.float32)
FACTOR_NAMES = ("signal", "second", "third", "rock")
TRAINING, HELD_OUT = slice(600), slice(600, None)


def get_inputs(settings):
    """Return the raw values or the codes, whichever a model with `settings` takes."""
    return VALUES if getattr(settings, "encoding", "") == "none" else CODES


def make_training(inputs=CODES[:, TRAINING], labels=LABELS[TRAINING], **overrides):
    """Return a `Training` for `inputs` and `labels`, in which `overrides` replace the other fields.

    Byte inputs are encoded as frequency ratios. Other inputs are raw values, whose last factor has six classes.
    """
    bin_counts = []
    if inputs.dtype == np.uint8:
        for codes in inputs:
            area = np.bincount(codes).astype(float)
            landslides = np.bincount(codes, labels, len(area))
            bin_counts.append(BinCounts(area, landslides, landslides, int(labels.sum())))
        encoding = Encoding.from_ratios([counts.frequency_ratios for counts in bin_counts])
    else:
        encoding = Encoding(np.array([0] * (len(inputs) - 1) + [6]))
    # Landslides with the same first input have the same position, which is far from all the others.
    positions = np.outer(inputs[0, labels], [1e5, 0, 0])
    fields = {
        "encoding": encoding,
        "factor_names": [*FACTOR_NAMES, *map(str, range(len(inputs)))][: len(inputs)],
        "sample_weights": np.ones(len(labels)),
        "spatial_blocks": np.arange(len(labels)) % 40,
        "bin_counts": bin_counts,
        "landslides": TrainingLandslides(inputs[:, labels], positions, 1e8),
    }
    return Training(inputs, labels, **fields | overrides)


def get_table(model, name):
    """Return the table called `name` of a fitted `model`."""
    return next(table for table in model.tables if table.name == name)
