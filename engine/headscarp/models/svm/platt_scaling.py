"""Platt scaling (Platt 1999): the sigmoid that converts an SVM's decision value to the index, and its folds."""

import numpy as np

from headscarp.arrays import Floats, Integers, Mask
from headscarp.models.training import balanced_weights

_FOLD_COUNT = 3
_MIN_SLOPE = 0.25


def create_calibration_folds(labels: Mask, spatial_blocks: Integers, seed: int) -> list[Mask]:
    """Return the held-out mask of each of three folds, each of which has a third of the cells of each of `labels`.

    The `spatial_blocks` are shuffled by `seed` and kept whole as far as possible, so that an SVM is not calibrated on
    landslides that it was trained on. The list is empty if a label has fewer than three cells.
    """
    if np.bincount(labels).min() < _FOLD_COUNT:
        return []
    distinct_blocks, block_indices = np.unique(spatial_blocks, return_inverse=True)
    block_ranks = np.random.default_rng(seed).permutation(len(distinct_blocks))
    cell_order = np.argsort(block_ranks[block_indices], kind="stable")
    fold_indices = np.empty(len(labels), int)
    for cells in (cell_order[labels[cell_order]], cell_order[~labels[cell_order]]):
        fold_indices[cells] = np.arange(len(cells)) * _FOLD_COUNT // len(cells)
    return [fold_indices == fold for fold in range(_FOLD_COUNT)]


def fit_sigmoid(decision_values: Floats, labels: Mask) -> tuple[float, float]:
    """Return the slope and the offset that convert `decision_values` to the log-odds of `labels`.

    They maximise the likelihood of Platt's smoothed targets, with both labels weighted equally. The slope has a lower
    bound, because on few or noisy cells the best fit can be flat or decreasing, which would erase or invert the map.
    """
    from scipy.optimize import minimize
    from scipy.special import expit

    smoothing = 1 / (np.bincount(labels).min() + 2)
    targets = np.where(labels, 1 - smoothing, smoothing)
    weights = balanced_weights(labels)

    def compute_loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        log_odds = parameters[0] * decision_values + parameters[1]
        errors = weights * (expit(log_odds) - targets)
        gradient = np.array([np.mean(errors * decision_values), np.mean(errors)])
        return np.mean(weights * (np.logaddexp(0, log_odds) - targets * log_odds)), gradient

    bounds = [(_MIN_SLOPE, None), (None, None)]
    slope, offset = minimize(compute_loss_and_gradient, [1, 0], jac=True, bounds=bounds, tol=1e-12).x
    return float(slope), float(offset)
