"""The training sets and blocks of cells that the `prediction` and `gpu` benchmarks share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio

from benchmarks.script import FactorStack
from headscarp.arrays import Floats, Inputs, Integers, Mask
from headscarp.encoding.columns import Encoding
from headscarp.execution.threads import get_cpu_count, map_in_threads
from headscarp.models.base import Model
from headscarp.models.registry import create_model, read_settings
from headscarp.models.training import Training
from headscarp.synthetic.study_area import SyntheticArea

_BLOCK_SIZE = 512
_LARGE_SAMPLE_SIZE = 500_000
_SPATIAL_BLOCK_COUNT = 40


@dataclass(frozen=True)
class Dataset:
    """A training set, and the cells that the trained model is timed on."""

    training: Training
    blocks: list[Inputs]
    """One block of the map for each core, with the shape (factors, cells)."""

    def fit_model(self, settings: dict[str, Any]) -> Model[Any]:
        """Train the model that `settings` describes, with the seed 0."""
        return create_model(read_settings(settings), 0).fit(self.training)

    def predict_blocks(self, predict: Callable[[Inputs], Floats]) -> Floats:
        """Call `predict` on every block in the thread pool, and concatenate the results."""
        return np.concatenate(list(map_in_threads(predict, self.blocks)))

    def build_feature_matrix(self, inputs: Inputs) -> Floats:
        """Encode `inputs` as other libraries expect them: C-contiguous, with the shape (cells, columns)."""
        return np.ascontiguousarray(self.training.encoding.columns(inputs).T)


@dataclass(frozen=True)
class Datasets:
    """The baseline script's training sample and a large sample, each as bin codes and as raw values."""

    binned: Dataset
    raw: Dataset
    large_binned: Dataset
    large_raw: Dataset


def build_datasets(county: SyntheticArea) -> Datasets:
    """Sample `county`, which needs at least 500,000 cells and 512 on each side.

    The large sample has noisy synthetic labels, which make a forest grow large trees.
    """
    stack = FactorStack(county.factors, county.categorical, county.inventory)
    rng = np.random.default_rng(0)
    ratios, codes, ratio_tables = stack.encode_factors(8)
    cell_count = len(ratios)
    with rasterio.open(county.dem) as dem:
        cell_ids = np.arange(cell_count).reshape(dem.shape)
    corners = rng.integers(0, np.array(cell_ids.shape) // _BLOCK_SIZE, (get_cpu_count(), 2)) * _BLOCK_SIZE
    block_cell_ids = [cell_ids[top : top + _BLOCK_SIZE, left : left + _BLOCK_SIZE].ravel() for top, left in corners]
    large_sample = rng.choice(cell_count, _LARGE_SAMPLE_SIZE, replace=False)
    log_odds = np.log(ratios[large_sample] + 0.1).sum(axis=1)
    noisy_labels = log_odds + rng.normal(0, log_odds.std() / 2, len(log_odds)) > np.median(log_odds)

    def build_dataset(factor_arrays: list[Any], encoding: Encoding, sample: Integers, labels: Mask) -> Dataset:
        inputs, *blocks = (np.stack([array[ids] for array in factor_arrays]) for ids in (sample, *block_cell_ids))
        spatial_blocks = sample * _SPATIAL_BLOCK_COUNT // cell_count
        training = Training(inputs, labels, encoding, list(stack.values), np.ones(len(sample)), spatial_blocks)
        return Dataset(training, blocks)

    raw_values = [values.astype(np.float32) for values in stack.values.values()]
    ratio_encoding = Encoding.from_ratios(ratio_tables)
    raw_encoding = Encoding(np.zeros(len(raw_values), int))
    return Datasets(
        binned=build_dataset(codes, ratio_encoding, stack.train_indices, stack.train_labels),
        raw=build_dataset(raw_values, raw_encoding, stack.train_indices, stack.train_labels),
        large_binned=build_dataset(codes, ratio_encoding, large_sample, noisy_labels),
        large_raw=build_dataset(raw_values, raw_encoding, large_sample, noisy_labels),
    )
