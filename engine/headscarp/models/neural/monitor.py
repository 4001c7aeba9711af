"""The state of one network's training: its samples, its training curves, and its best iteration so far."""

import math

import numpy as np
import torch

from headscarp.errors import InputError
from headscarp.limits import check_limit
from headscarp.models.neural.layers import Layer, Network, run_forward_pass
from headscarp.models.neural.sampling import WeightedSamples, draw_balanced_sample, select_early_stopping_mask
from headscarp.models.neural.settings import NetworkSettings
from headscarp.models.neural.trained_network import MinMaxScaler, TrainedNetwork
from headscarp.models.training import Training
from headscarp.tables import Table

_MAX_COLUMN_COUNT = 1000
_MAX_VALUE_COUNT = 25_000_000
_MAX_CURVE_CELLS_PER_LABEL = 1000
_MAX_HISTORY_ROWS = 100
_MIN_CONTRAST = 1e-3
"""The margin by which the mean index of the training landslides must exceed that of the other training cells."""


class TrainingMonitor:
    """Draws and scales the samples of `training` on `device`, and evaluates each iteration that it is given.

    The loss is the cross-entropy if `has_logistic_output`, and otherwise the squared error. The constructor raises
    `LimitError` if the samples are too large, and `InputError` if no column varies.
    """

    def __init__(
        self, training: Training, settings: NetworkSettings, seed: int, device: str, has_logistic_output: bool
    ) -> None:
        self._has_logistic_output = has_logistic_output
        rng = np.random.default_rng([seed, 1])
        weights = training.sample_weights if settings.weighting == "landslide" else np.ones(len(training.labels))
        cells, weights = draw_balanced_sample(training.labels, weights, settings.samples, rng)
        column_count = len(training.encoding.column_factor_indices)
        remedy = "Use frequency ratios, fewer factors or fewer classes."
        check_limit(column_count, _MAX_COLUMN_COUNT, "inputs to the network", remedy)
        check_limit(column_count * len(cells), _MAX_VALUE_COUNT, "values to train the network on", "Use fewer samples.")

        labels = training.labels[cells]
        columns = training.encoding.columns(training.inputs[:, cells])
        self._scaler = MinMaxScaler.from_columns(columns)
        columns = self._scaler(columns)
        if not columns.any():
            raise InputError(
                "network_constant",
                "No factor varies among the training cells, so the network has nothing to learn. Add other factors.",
            )

        def select_samples(subset: np.ndarray) -> WeightedSamples:
            return WeightedSamples.from_balanced_weights(columns[:, subset], labels[subset], weights[subset], device)

        is_stopping = select_early_stopping_mask(labels, settings.stopping_share)
        self.training_samples = select_samples(~is_stopping)
        self._stopping_samples = select_samples(is_stopping) if is_stopping.any() else None
        curve_indices = [
            np.flatnonzero(~is_stopping & (labels == label))[:_MAX_CURVE_CELLS_PER_LABEL] for label in (True, False)
        ]
        self._curve_samples = select_samples(np.concatenate(curve_indices))
        self._held_out_samples = None
        if held_out := training.monitoring_set:
            held_out_columns = self._scaler(training.encoding.columns(held_out.inputs))
            self._held_out_samples = WeightedSamples.from_balanced_weights(
                held_out_columns, held_out.labels, held_out.weights, device
            )

        self._history: list[dict[str, float]] = []
        self._best_network: Network = []
        self._best_loss = math.inf
        self.best_iteration = 0

    def record_iteration(self, iteration: int, network: Network) -> None:
        """Add `iteration` to the curves, and copy `network` if its loss on the early-stopping samples is the lowest.

        Without early-stopping samples, the latest network is the best. Iteration 0 is untrained, and is never the best.
        """
        record: dict[str, float] = {"iteration": iteration}
        record["loss"], record["accuracy"] = self.evaluate_network(network, self._curve_samples)
        if self._held_out_samples:
            record["held_out_loss"], record["held_out_accuracy"] = self.evaluate_network(
                network, self._held_out_samples
            )
        self._history.append(record)

        loss = self.evaluate_network(network, self._stopping_samples)[0] if self._stopping_samples else -iteration
        if iteration and loss < self._best_loss:
            self._best_network = [Layer(layer.weights.clone(), layer.biases.clone()) for layer in network]
            self._best_loss = loss
            self.best_iteration = iteration

    def evaluate_network(self, network: Network, samples: WeightedSamples) -> tuple[float, float]:
        """Return the weighted loss of `network` on `samples`, and its weighted accuracy at a threshold of 0.5."""
        sums = run_forward_pass(network, samples.inputs)[-1][0]
        if self._has_logistic_output:
            losses = torch.nn.functional.softplus(sums) - sums * samples.labels
            predictions = sums > 0
        else:
            losses = (sums - samples.labels).square()
            predictions = sums > 0.5
        loss = (losses * samples.weights).mean()
        accuracy = ((predictions == samples.labels) * samples.weights).mean()
        return float(loss), float(accuracy)

    def get_best_network(self, remedy: str) -> TrainedNetwork:
        """Return the network of the best iteration.

        Raises `InputError`, with `remedy` in its message, if that network would give a meaningless map: if there is
        none, if it is not finite, or if it does not score the training landslides above the other cells.
        """
        network = TrainedNetwork.from_layers(self._scaler, self._best_network, self._has_logistic_output)
        if not self._best_network or not all(np.isfinite(matrix).all() for matrix in network.matrices):
            raise InputError("network_diverged", f"Training did not reach a usable network. {remedy}")
        inputs, labels, weights = self._curve_samples
        index = network.apply_output_activation(run_forward_pass(self._best_network, inputs)[-1][0]).clamp(0, 1)
        contrast = 2 * (index * weights * (2 * labels - 1)).mean()
        if not contrast > _MIN_CONTRAST:
            raise InputError(
                "network_constant",
                f"The network gives its training landslides no higher an index than other ground. {remedy} "
                "If that does not help, these factors may say nothing about where the landslides are.",
            )
        return network

    def build_history_table(self) -> Table:
        """Return the loss and the accuracy at up to 100 evenly spaced recorded iterations."""
        indices = np.unique(np.linspace(0, len(self._history) - 1, _MAX_HISTORY_ROWS).round().astype(int))
        records = [self._history[index] for index in indices]
        return Table.from_records("history", "Loss and accuracy by iteration", records)

    def build_summary_table(self) -> Table:
        """Return a table with one row, which gives the sample sizes, the last iteration and the best iteration."""
        record = {
            "training_cells": len(self.training_samples.labels),
            "stopping_cells": len(self._stopping_samples.labels) if self._stopping_samples else 0,
            "iterations": self._history[-1]["iteration"],
            "iteration_kept": self.best_iteration,
        }
        return Table.from_records("network_training", "How the network was trained", [record])
