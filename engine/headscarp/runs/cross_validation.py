"""Train and score one model, with one encoding, on a study's folds."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from headscarp.arrays import Floats, Inputs, Integers
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.encoding.columns import Encoding
from headscarp.encoding.input_cache import SampledInputCache
from headscarp.encoding.sources import BinCodeSource, SourceData
from headscarp.encoding.unit_means import average_source_by_unit
from headscarp.execution.threads import get_cpu_count, map_in_threads, run_in_threads
from headscarp.inventory.assignment import find_central_cells
from headscarp.models.base import Model, ModelSettings
from headscarp.models.registry import MODELS
from headscarp.models.training import MonitoringSet, Training, TrainingLandslides
from headscarp.progress import SILENT, Progress
from headscarp.results import Score
from headscarp.study import Study
from headscarp.validation.metrics import FoldPredictions

_MAX_CELLS_PER_CALL = 2**17

type FoldModels = Sequence[Model[Any]]


class CrossValidator:
    """The inputs and training sets of the model `settings` on the folds of `study`, with `intervals` bins a factor.

    With `lazy`, the caller must gather the samples of `inputs` if that is a `SampledInputCache`, for which
    `input_file` replaces the temporary file.
    """

    def __init__(
        self,
        study: Study,
        settings: ModelSettings,
        intervals: int,
        progress: Progress = SILENT,
        *,
        lazy: bool = False,
        input_file: CellArrayFile | None = None,
    ) -> None:
        self.settings = settings
        self.interval_count = intervals
        self.model_class = MODELS[type(settings)]
        self._set_folds(study, progress.begin_stage(0, 0.3, "Counting the landslides on each kind of ground"))
        source = self.model_class.create_source(
            settings,
            SourceData(self.binned_factors.factor_intervals, study.dem, study.cells),
            progress.begin_stage(0.3, 0.5, "Preparing the model's inputs"),
        )
        if units := study.domain.units:
            source = average_source_by_unit(source, units, progress.begin_stage(0.5, 0.5))
        self.uses_frequency_ratios = type(source) is BinCodeSource
        self.inputs = self.binned_factors.codes
        if not self.uses_frequency_ratios:
            self.inputs = inputs = SampledInputCache(source, study.cells, self._collect_sample_ids(), input_file)
            if not lazy:
                run_in_threads(inputs.gather_samples, study.cells.block_indices, progress.begin_stage(0.5, 1))

    def with_folds(self, study: Study, progress: Progress = SILENT) -> "CrossValidator":
        """Return a copy that shares these inputs, for `study`, which is the same study with different folds."""
        validator = copy(self)
        validator._set_folds(study, progress)
        return validator

    def build_training_sets(self) -> list[Training]:
        """Return the training set of each fold."""
        study, source = self.study, self.inputs.source
        folds = study.fold_set.folds
        center_ids = find_central_cells(study.inventory.landslides, study.cells)
        positions = study.cells.geodesic_metrics.compute_geocentric_positions(*study.cells.get_coordinates(center_ids))
        monitored = [held_out.subsample.balance_weights() for held_out in study.held_out]
        center_inputs, *inputs = self.inputs.read_cell_groups(
            [center_ids, *(samples.cell_ids for samples in [*self.training_samples, *monitored])]
        )
        training_inputs, monitored_inputs = inputs[: len(folds)], inputs[len(folds) :]
        training_sets = []
        for index, (fold, samples, bin_counts) in enumerate(
            zip(folds, self.training_samples, self.fold_bin_counts, strict=True)
        ):
            landslide_ids = np.unique(fold.training_landslides.feature_ids)
            training_sets.append(
                Training(
                    inputs=training_inputs[index],
                    labels=samples.labels,
                    encoding=Encoding.from_ratios([counts.frequency_ratios for counts in bin_counts])
                    if self.uses_frequency_ratios
                    else Encoding(source.sizes),
                    factor_names=source.feature_names,
                    sample_weights=samples.weights,
                    cell_ids=samples.cell_ids,
                    spatial_blocks=study.fold_set.partitioning.get_spatial_block_ids(samples.cell_ids),
                    bin_counts=bin_counts if self.uses_frequency_ratios else (),
                    landslides=TrainingLandslides(
                        center_inputs[:, landslide_ids], positions[landslide_ids], float(bin_counts[0].area.sum())
                    ),
                    monitoring_set=MonitoringSet(
                        monitored_inputs[index], monitored[index].labels, monitored[index].weights
                    )
                    if fold.held_out
                    else None,
                )
            )
        return training_sets

    def build_training_batches(self) -> list[list[Training]]:
        """Return the training sets in the groups that are fitted together: one fold each, or all folds in one."""
        training_sets = self.build_training_sets()
        return [training_sets] if self.model_class.trains_folds_together else [[fold] for fold in training_sets]

    def fit_batch(self, training_sets: Sequence[Training], progress: Progress = SILENT) -> FoldModels:
        """Fit one model to each of `training_sets`."""
        return self.model_class.fit_folds(self.settings, self.study.design.seed, training_sets, progress)

    def fit_models(self, progress: Progress = SILENT) -> FoldModels:
        """Fit the model of each fold. The last one is the model for the map."""
        batches = self.build_training_batches()
        return [
            model
            for index, batch in enumerate(batches)
            for model in self.fit_batch(batch, progress.begin_step(index, len(batches)))
        ]

    def compute_validation_score(self, progress: Progress = SILENT) -> Score:
        """Return the held-out score, fitting only the folds that are scored."""
        models = self.fit_batch(self.build_training_sets()[: len(self.study.held_out)], progress)
        return self.study.compute_score(self.predict_held_out(models))

    def predict_held_out(self, models: FoldModels) -> list[FoldPredictions]:
        """Predict each scored fold's held-out samples with that fold's entry in `models`."""
        fold_samples = [held_out.samples for held_out in self.study.held_out]
        predictions = self.predict_cells(models, [samples.cell_ids for samples in fold_samples])
        return list(map(FoldPredictions, fold_samples, predictions))

    def predict_cells(self, models: FoldModels, cell_groups: list[Integers]) -> list[Floats]:
        """Predict each array of cell ids in `cell_groups` with the model at the same position in `models`."""
        return [
            predict_in_threads(model, inputs)
            for model, inputs in zip(models, self.inputs.read_cell_groups(cell_groups), strict=False)
        ]

    def _set_folds(self, study: Study, progress: Progress) -> None:
        self.study = study
        self.binned_factors = study.get_binned_factors(self.interval_count, progress)
        self.fold_bin_counts = [
            self.binned_factors.area_histogram.compute_bin_counts(fold, study.design.counting)
            for fold in study.fold_set.folds
        ]
        self.training_samples = [
            fold.get_training_samples(self.model_class.min_non_landslide_count) for fold in study.fold_set.folds
        ]

    def _collect_sample_ids(self) -> Integers:
        study = self.study
        sample_sets = [*self.training_samples, *(held_out.samples for held_out in study.held_out)]
        sample_ids = [samples.cell_ids for samples in sample_sets]
        center_ids = find_central_cells(study.inventory.landslides, study.cells)
        return np.concatenate([study.fold_set.background_sample, center_ids, *sample_ids])


def predict_in_threads(model: Model[Any], inputs: Inputs) -> Floats:
    """Return the index that `model` predicts for `inputs`, of the shape (features, cells), using all cores."""
    chunk_count = get_cpu_count() * (1 + inputs.shape[1] // (get_cpu_count() * _MAX_CELLS_PER_CALL))
    chunks = [np.ascontiguousarray(chunk) for chunk in np.array_split(inputs, chunk_count, axis=1) if chunk.size]
    return np.concatenate(list(map_in_threads(model.predict, chunks)))
