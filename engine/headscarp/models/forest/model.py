"""The random forest model (Breiman 2001), whose index is the fraction of trees that vote for a landslide."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field

from headscarp.arrays import Floats, Inputs, Integers
from headscarp.limits import check_limit
from headscarp.models.base import LearnerSettings, Model
from headscarp.models.scaling import subsample_indices
from headscarp.models.training import Training
from headscarp.progress import SILENT, Progress
from headscarp.tables import Table

if TYPE_CHECKING:
    from headscarp.gpu.batching import GpuProgram
    from headscarp.models.forest.bagging import BaggingResult, BaggingTrainer

_MAX_OUT_OF_BAG_CELLS = 30_000
_MAX_BOOTSTRAP_DRAWS = 500_000_000
_MAX_BLOCKS_PER_CALL = 4
_MAX_NODE_BLOCKS_PER_CALL = 10_000_000
_FACTORS_PER_SPLIT_CANDIDATES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)


class ForestSettings(LearnerSettings):
    """A random forest. The index is the share of its trees' votes."""

    model_config = ConfigDict(title="Random forest")

    name: Literal["rf"] = "rf"
    trees: int = Field(500, ge=1, le=5000, title="Trees")
    factors_per_split: int = Field(3, ge=1, le=64, title="Factors per split")
    tune: bool = Field(
        False,
        title="Choose the factors per split",
        description="Grows a forest for each of several numbers, and keeps that with the least out-of-bag error.",
    )
    cells_per_tree: int = Field(
        100_000, ge=100, le=1_000_000, title="Most cells per tree", description="Bounds the time and the memory."
    )


class RandomForest(Model[ForestSettings]):
    """The `rf` model. `learned` holds the arrays of `TreeArrays.to_arrays`."""

    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Train the forest on `training`, on the GPU or on all cores, and set the out-of-bag error tables."""
        from headscarp.models.forest.bagging import BaggingTrainer

        settings = self.settings
        labels = training.labels
        scored_cells = subsample_indices(labels, _MAX_OUT_OF_BAG_CELLS, self.seed)
        bootstrap_size = min(len(labels), settings.cells_per_tree)
        check_limit(
            bootstrap_size * settings.trees,
            _MAX_BOOTSTRAP_DRAWS,
            "cells to draw for the trees",
            "Lower trees or cells_per_tree.",
        )
        self.encoding = training.encoding
        self.tables = []
        trainer = BaggingTrainer(self.encoding, training.inputs, labels, scored_cells, bootstrap_size)
        self._reset_gpu_state()
        if settings.tune:
            result = self._tune_factors_per_split(trainer, progress)
        else:
            result = self._train_forest(trainer, settings.factors_per_split, progress)
        self.learned = result.trees.to_arrays()
        self.tables.append(
            Table.from_rows("out_of_bag", "Out-of-bag error", ["trees", "error"], result.out_of_bag_errors.items())
        )
        # Discard the cached property, which may hold the trees of an earlier fit.
        vars(self).pop("_vote_counter", None)
        return self

    @property
    def blocks_per_call(self) -> int:
        """Bit slicing finds more similar cells in more blocks. A large forest takes fewer, to report progress often."""
        if self.encoding.ratios is None:
            return 1
        return int(np.clip(_MAX_NODE_BLOCKS_PER_CALL // len(self.learned["factors"]), 1, _MAX_BLOCKS_PER_CALL))

    def predict(self, inputs: Inputs) -> Floats:
        """Return the fraction of trees that vote for a landslide in each cell of `inputs`."""
        return self._predict_with_fallback(inputs, self._predict_on_cpu, self._create_gpu_program, tolerance=0)

    def _predict_on_cpu(self, inputs: Inputs) -> Floats:
        tree_count = len(self.learned["sizes"])
        return self._vote_counter(inputs).astype(np.float32) / np.float32(tree_count)

    def _create_gpu_program(self, device: str) -> "GpuProgram":
        from headscarp.models.forest.gpu_prediction import ForestGpuProgram
        from headscarp.models.forest.trees import TreeArrays

        return ForestGpuProgram(TreeArrays.from_arrays(self.learned), self.encoding, device)

    def _train_forest(self, trainer: "BaggingTrainer", factors_per_split: int, progress: Progress) -> "BaggingResult":
        tree_count = self.settings.trees

        def train_on_gpu(device: str) -> "BaggingResult":
            from headscarp.models.forest.gpu_training import fit_forest_on_gpu

            return fit_forest_on_gpu(trainer, tree_count, factors_per_split, self.seed, progress, device)

        train_on_cpu = partial(trainer.fit_forest, tree_count, factors_per_split, self.seed, progress)
        return self._run_with_fallback("training", tree_count * trainer.bootstrap_size, train_on_cpu, train_on_gpu)

    def _tune_factors_per_split(self, trainer: "BaggingTrainer", progress: Progress) -> "BaggingResult":
        """Train a forest for each candidate number of factors per split, and return that with the lowest error.

        All candidates use the same bootstrap samples. A tie goes to the candidate nearest to the configured value.
        """
        factor_count = len(self.encoding.sizes)
        configured = min(self.settings.factors_per_split, factor_count)
        candidates = sorted(
            {configured, *(min(candidate, factor_count) for candidate in _FACTORS_PER_SPLIT_CANDIDATES)},
            key=lambda candidate: abs(candidate - configured),
        )
        errors: dict[int, float] = {}
        for step, candidate in enumerate(candidates):
            result = self._train_forest(trainer, candidate, progress.begin_step(step, len(candidates)))
            errors[candidate] = result.out_of_bag_errors[self.settings.trees]
            if candidate == min(errors, key=errors.__getitem__):
                best_result, best_candidate = result, candidate
        rows = [(candidate, error, candidate == best_candidate) for candidate, error in sorted(errors.items())]
        title = "Out-of-bag error by factors per split"
        self.tables.append(Table.from_rows("tuning", title, ["factors_per_split", "error", "chosen"], rows))
        return best_result

    @cached_property
    def _vote_counter(self) -> Callable[[Inputs], Integers]:
        """The function that counts each cell's votes: tree traversal for raw values, and bit slicing for codes."""
        from headscarp.models.forest.bitslice_prediction import BitslicedForest
        from headscarp.models.forest.traversal import count_tree_votes
        from headscarp.models.forest.trees import RankTable, TreeArrays

        trees = TreeArrays.from_arrays(self.learned)
        if self.encoding.ratios is None:
            return partial(count_tree_votes, trees, is_categorical=self.encoding.sizes > 0)
        return BitslicedForest(trees, RankTable.from_values(self.encoding.ratios)).count_votes
