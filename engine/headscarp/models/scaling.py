"""Steps that several models share: subsampling and standardising their inputs, and converting log-odds to an index."""

import numpy as np

from headscarp.arrays import Floats, Inputs, Integers, Mask
from headscarp.encoding.columns import Encoding

TAIL_LOG_ODDS_THRESHOLD = 7.0
"""The absolute log-odds beyond which `index_of` compresses its argument."""


def compute_standardization(encoding: Encoding, inputs: Inputs) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation of each factor in `inputs`, which has shape (factors, cells).

    They are 0 and 1 for factors that `encoding` gives as codes, which are not scaled. A constant factor has a standard
    deviation of 1.
    """
    means = np.zeros(len(inputs))
    deviations = np.ones(len(inputs))
    for factor in np.flatnonzero(encoding.sizes == 0):
        values = inputs[factor].astype(np.float64)
        means[factor] = values.mean()
        if values.min() < values.max():
            deviations[factor] = values.std()
    return means, deviations


def index_of(log_odds: Floats) -> Floats:
    """Convert `log_odds` to a float32 index from 0 to 1 with the logistic function.

    Within 0.001 of 0 and of 1, the log-odds are compressed logarithmically first. Otherwise float32 would round all of
    the most susceptible cells to the same index.
    """
    exponents = np.clip(-log_odds, -TAIL_LOG_ODDS_THRESHOLD, TAIL_LOG_ODDS_THRESHOLD)
    tail_indices = np.flatnonzero(np.abs(exponents) == TAIL_LOG_ODDS_THRESHOLD)
    denominators = np.exp(exponents, out=exponents)
    denominators += 1
    index: Floats = np.reciprocal(denominators, out=denominators).astype(np.float32, copy=False)

    tails = log_odds.take(tail_indices).astype(np.float64)
    compressed = TAIL_LOG_ODDS_THRESHOLD + np.log1p(np.abs(tails) - TAIL_LOG_ODDS_THRESHOLD)
    index.put(tail_indices, 1 / (1 + np.exp(-np.copysign(compressed, tails))))
    return index


def subsample_indices(labels: Mask, max_count: int, seed: int) -> Integers:
    """Return the sorted indices of at most `max_count` cells, drawn at random from `seed`.

    The minority class of `labels` gets up to half of `max_count`, and the majority class gets the rest.
    """
    rng = np.random.default_rng(seed)
    minority, majority = sorted((np.flatnonzero(labels), np.flatnonzero(~labels)), key=len)
    minority = rng.permutation(minority)[: max_count // 2]
    majority = rng.permutation(majority)[: max_count - len(minority)]
    return np.sort(np.concatenate([minority, majority]))
