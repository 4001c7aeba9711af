"""The stages of a run, in order. The library, a study's job and the workers that share its tasks all use this list."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from headscarp.arrays import Floats
from headscarp.encoding.cell_array_file import CellArrayFile
from headscarp.encoding.input_cache import SampledInputCache
from headscarp.execution.executor import LOCAL_EXECUTOR, Executor
from headscarp.execution.stage import Stage
from headscarp.gpu.fallback import merge_gpu_notes
from headscarp.grids.rasters import Raster
from headscarp.maps.classification import build_geotiff_tags, choose_class_edges, compute_class_areas, get_class_edges
from headscarp.maps.cog import write_cog
from headscarp.maps.distribution import compute_distribution
from headscarp.models.base import ModelSettings
from headscarp.models.registry import MODELS
from headscarp.progress import SILENT, Progress
from headscarp.results import (
    MODEL_FILE,
    SUSCEPTIBILITY_FILE,
    RunDetails,
    RunResult,
)
from headscarp.runs.artifact import ModelArtifact
from headscarp.runs.cross_validation import CrossValidator, FoldModels
from headscarp.runs.diagnostic_maps import write_diagnostic_maps
from headscarp.runs.evaluation import evaluate_models
from headscarp.runs.result_tables import build_run_details, build_run_result
from headscarp.runs.stages import ApplicabilityStage, PredictionStage, SamplingStage, TrainingStage, UncertaintyStage
from headscarp.runs.study_maps import write_study_maps
from headscarp.study import Study


@dataclass(frozen=True)
class RunOutcome:
    """What a run computed."""

    result: RunResult
    """The scores, classes and frequency ratios."""
    details: RunDetails
    cross_validator: CrossValidator
    models: FoldModels
    """The model of each fold. The last one predicted the map."""
    index: Raster
    """The susceptibility map."""


def run_model(
    study: Study, settings: ModelSettings, intervals: int, path: Path, progress: Progress = SILENT
) -> RunOutcome:
    """Validate the model that `settings` describes on `study`, and write its map to `path` as a COG.

    `intervals` is the number of bins for each continuous factor.
    """
    return RunPipeline(study, settings, intervals).run_stages(path, progress)


def run_pipeline(
    study: Study, settings: ModelSettings, intervals: int, output_directory: Path, progress: Progress = SILENT
) -> RunOutcome:
    """Do what `run_model` does, and also write the fitted model and all its diagnostic maps.

    `output_directory` is created if it is missing. It receives the map, the model and the applicability map, and for
    an ensemble the uncertainty and class change maps too. A study may add its unsurveyed ground and its slope units.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    return RunPipeline(study, settings, intervals).run_stages(
        output_directory / SUSCEPTIBILITY_FILE, progress, with_model=True, with_diagnostics=True
    )


class RunPipeline:
    """One run. Each stage is created on first use, after `executor` has completed the stages that it depends on.

    The process that owns the run calls `run_stages`. One that computes only some items calls `get_stage`.

    An ensemble stores its members' indices in `members` and its inputs in `input_file`, or else in temporary files.
    """

    def __init__(
        self,
        study: Study,
        settings: ModelSettings,
        intervals: int,
        executor: Executor = LOCAL_EXECUTOR,
        members: CellArrayFile | None = None,
        input_file: CellArrayFile | None = None,
    ) -> None:
        self._study = study
        self._settings = settings
        self._intervals = intervals
        self._executor = executor
        self._members = members
        self._input_file = input_file if self.has_members else None
        self._validator: CrossValidator | None = None
        self._uncertainty: UncertaintyStage | None = None

    @property
    def has_members(self) -> bool:
        """Whether the model is an ensemble, and so has uncertainty maps."""
        return MODELS[type(self._settings)].has_members

    def run_stages(
        self, map_path: Path, progress: Progress = SILENT, *, with_model: bool = False, with_diagnostics: bool = False
    ) -> RunOutcome:
        """Run every stage and write the map to `map_path`. The model and the diagnostic maps go beside it."""
        study, executor = self._study, self._executor
        mapping = progress.begin_stage(0, 0.8 if with_diagnostics else 1)
        fold_count = len(study.fold_set.folds)
        training_end = 0.1 + 0.8 * fold_count / (fold_count + 2)

        validator = self.prepare_inputs(mapping.begin_stage(0, 0.05))
        self._gather_samples(mapping.begin_stage(0.05, 0.1))
        executor.run_stage(self._training, mapping.begin_stage(0.1, training_end, "Training"))
        models = self._training.models

        # Each stage is submitted before the steps that only this process can do, so that other workers are not idle.
        predicting = mapping.begin_stage(training_end, 0.9, "Predicting the map")
        executor.submit_stage(self._prediction)
        evaluation = evaluate_models(validator, models)
        if with_model:
            self._artifact.save(map_path.with_name(MODEL_FILE))
            write_study_maps(study.domain, map_path.parent)
        executor.run_stage(self._prediction, predicting)
        (index,) = self._prediction.rasters

        writing = mapping.begin_stage(0.9, 1, "Writing the map")
        distribution = compute_distribution(index, study.cells)
        edges = choose_class_edges(index, study.domain, study.design.classes, distribution, evaluation.rates)
        classes = compute_class_areas(index, study.domain, edges, distribution, evaluation.rates)
        uncertainty = None
        if with_diagnostics:
            if self.has_members:
                uncertainty = self._get_uncertainty(get_class_edges(classes))
                executor.submit_stage(uncertainty)
            executor.submit_stage(self._applicability)
        write_cog(index, map_path, build_geotiff_tags(self._settings.model_dump_json(), classes), progress=writing)
        result = build_run_result(validator, models, evaluation, distribution, classes)
        details = build_run_details(validator, models, evaluation, result, index)

        if with_diagnostics:
            diagnosing = progress.begin_stage(0.8, 1)
            result.outside_applicability = write_diagnostic_maps(
                self._prediction, uncertainty, self._applicability, map_path.parent, diagnosing, executor
            )
            result.notes = merge_gpu_notes(result.notes, models[-1:])
        return RunOutcome(result, details, validator, models, index)

    def prepare_inputs(self, progress: Progress = SILENT) -> CrossValidator:
        """Bin the factors and create the model's feature source. Every process of a run must do this itself."""
        if not self._validator:
            self._validator = CrossValidator(
                self._study, self._settings, self._intervals, progress, lazy=True, input_file=self._input_file
            )
        return self._validator

    def get_stage(self, name: str, parameters: Sequence[float], progress: Progress = SILENT) -> Stage:
        """Return the stage with this `name` and these `parameters`, ready for any of its items to be computed.

        The stages that it depends on are run first, in the same order as in `run_stages`.
        """
        self.prepare_inputs(progress)
        if name == SamplingStage.name and self._sampling:
            return self._sampling
        self._gather_samples(progress)
        if name == TrainingStage.name:
            return self._training
        self._executor.run_stage(self._training, progress)
        match name:
            case PredictionStage.name:
                return self._prediction
            case UncertaintyStage.name:
                return self._get_uncertainty(np.array(parameters, np.float64))
            case ApplicabilityStage.name:
                return self._applicability
        raise ValueError(f"A run of {self._settings.name} has no stage with name={name!r}.")

    def _gather_samples(self, progress: Progress) -> None:
        if self._sampling:
            self._executor.run_stage(self._sampling, progress)

    @cached_property
    def _sampling(self) -> SamplingStage | None:
        inputs = self.prepare_inputs().inputs
        return SamplingStage(inputs) if isinstance(inputs, SampledInputCache) else None

    @cached_property
    def _training(self) -> TrainingStage:
        return TrainingStage(self.prepare_inputs())

    @cached_property
    def _prediction(self) -> PredictionStage:
        model, inputs = self._training.final_model, self.prepare_inputs().inputs
        if not self.has_members:
            return PredictionStage(model, inputs.cells, inputs.read_block)
        members = self._members or CellArrayFile(inputs.cells)
        return PredictionStage(model, inputs.cells, inputs.read_block, members, self._artifact.applicability_domain)

    @cached_property
    def _artifact(self) -> ModelArtifact:
        return ModelArtifact.from_cross_validator(self.prepare_inputs(), self._training.final_model)

    def _get_uncertainty(self, edges: Floats) -> UncertaintyStage:
        if not self._uncertainty:
            self._uncertainty = UncertaintyStage(self._prediction, edges)
        return self._uncertainty

    @cached_property
    def _applicability(self) -> ApplicabilityStage:
        return ApplicabilityStage(
            self._artifact.applicability_domain, self._artifact.factor_intervals, self._study.cells
        )
