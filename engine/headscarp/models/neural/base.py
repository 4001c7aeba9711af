"""The base class of the neural network models."""

from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from headscarp.arrays import Floats, Inputs
from headscarp.models.base import Attribution, Model
from headscarp.models.neural.settings import NetworkSettings
from headscarp.models.training import Training
from headscarp.progress import SILENT, Progress
from headscarp.tables import Table

if TYPE_CHECKING:
    from headscarp.gpu.batching import GpuProgram
    from headscarp.models.neural.monitor import TrainingMonitor
    from headscarp.models.neural.trained_network import TrainedNetwork

_GPU_TOLERANCE = 1e-4


class NetworkModel[SettingsT: NetworkSettings](Model[SettingsT]):
    """A feed-forward network. Subclasses implement `train_networks`. `learned` holds `TrainedNetwork.to_arrays`."""

    has_logistic_output: ClassVar[bool]
    """Whether the output unit is logistic. Otherwise it is linear, and the index is its value clipped to 0..1."""
    failure_remedy: ClassVar[str]
    """The advice in the error that is raised if training does not produce a usable network."""

    @abstractmethod
    def train_networks(self, monitors: Sequence["TrainingMonitor"], progress: Progress) -> list[list[Table]]:
        """Train a network for each of `monitors`, which keeps the best iteration. Return each one's extra tables."""

    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Train the network on `training`, on the GPU or on one core."""
        self._fit_with_fallback([self], [training], progress)
        return self

    @classmethod
    def fit_folds(
        cls, settings: SettingsT, seed: int, trainings: Sequence[Training], progress: Progress = SILENT
    ) -> list[Self]:
        """Return one model with `settings` and `seed` for each of `trainings`, from one call to `train_networks`."""
        models = [cls(settings, seed) for _ in trainings]
        models[0]._fit_with_fallback(models, trainings, progress)
        return models

    def predict(self, inputs: Inputs) -> Floats:
        """Return the network's output for each cell of `inputs`, clipped to 0..1."""
        return self._predict_with_fallback(inputs, self._predict_on_cpu, self._create_gpu_program, _GPU_TOLERANCE)

    def attribute(self, inputs: Inputs) -> Attribution:
        """Return the integrated gradients of the cells of `inputs`, summed over each factor's columns."""
        from headscarp.models.neural.integrated_gradients import compute_integrated_gradients

        terms, baseline = compute_integrated_gradients(self._load_network(), self.encoding.columns(inputs))
        output: Literal["index", "unclipped_index"] = "index" if self.has_logistic_output else "unclipped_index"
        return Attribution("integrated_gradients", self.encoding.sum_by_factor(terms), baseline, output)

    def _load_network(self) -> "TrainedNetwork":
        from headscarp.models.neural.trained_network import TrainedNetwork

        return TrainedNetwork.from_arrays(self.learned)

    def _predict_on_cpu(self, inputs: Inputs) -> Floats:
        from headscarp.models.neural.cpu_prediction import predict_outputs

        return predict_outputs(self._load_network(), self.encoding, inputs).clip(0, 1)

    def _create_gpu_program(self, device: str) -> "GpuProgram":
        from headscarp.models.neural.gpu_prediction import NetworkGpuProgram

        return NetworkGpuProgram(self._load_network(), self.encoding, device)

    def _fit_with_fallback(self, models: Sequence[Self], trainings: Sequence[Training], progress: Progress) -> None:
        """Fit each of `models` on its training data. A GPU takes as many of them at once as fit in its memory."""

        def train_on_gpu(device: str) -> None:
            from headscarp.gpu.batching import AdaptiveBatcher

            def train_batch(folds: slice) -> None:
                stage = progress.begin_stage(folds.start / len(models), folds.stop / len(models))
                self._fit_on_device(device, models[folds], trainings[folds], stage)

            deque(AdaptiveBatcher(len(models)).map_batches(train_batch, len(models)), maxlen=0)

        self._reset_gpu_state()
        cell_count = sum(len(training.labels) for training in trainings)
        self._run_with_fallback(
            "training", cell_count, lambda: self._fit_on_device("cpu", models, trainings, progress), train_on_gpu
        )
        for model in models:
            model.device = self.device
            model.notes = [*self.notes]

    def _fit_on_device(
        self, device: str, models: Sequence[Self], trainings: Sequence[Training], progress: Progress
    ) -> None:
        from headscarp.models.neural.layers import single_threaded_inference
        from headscarp.models.neural.monitor import TrainingMonitor

        with single_threaded_inference():
            monitors = [
                TrainingMonitor(training, self.settings, self.seed, device, self.has_logistic_output)
                for training in progress.begin_stage(0, 0.05).track_items(trainings, len(trainings))
            ]
            tables_by_fold = self.train_networks(monitors, progress.begin_stage(0.05, 1))
            for model, training, monitor, tables in zip(models, trainings, monitors, tables_by_fold, strict=True):
                model.learned = monitor.get_best_network(self.failure_remedy).to_arrays()
                model.encoding = training.encoding
                model.history = monitor.build_history_table()
                model.tables = [monitor.build_summary_table(), *tables]
