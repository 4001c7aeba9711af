"""The support vector machine model, with an RBF kernel. Platt scaling converts its decision value to the index."""

from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, model_validator

from headscarp.arrays import Floats, Inputs, Mask, NamedArrays
from headscarp.execution.threads import map_in_threads
from headscarp.models.base import LearnerSettings, Model
from headscarp.models.scaling import compute_standardization, index_of, subsample_indices
from headscarp.models.svm.platt_scaling import create_calibration_folds, fit_sigmoid
from headscarp.models.training import Training, balanced_weights
from headscarp.progress import SILENT, Progress
from headscarp.tables import Table

if TYPE_CHECKING:
    from headscarp.gpu.batching import GpuProgram
    from headscarp.models.svm.cpu_prediction import RbfKernelSum

_GPU_TOLERANCE = 1e-3
_KERNEL_CACHE_MB = 200
_MAX_C_TIMES_CELLS = 1_000_000


class SvmSettings(LearnerSettings):
    """A support vector machine with a radial kernel. Raw values become standard scores."""

    model_config = ConfigDict(title="Support vector machine")

    name: Literal["svm"] = "svm"
    c: float = Field(1, ge=0.001, le=1000, title="C", description="The penalty for a cell on the wrong side.")
    gamma: float = Field(0.3, ge=1e-4, le=100, title="Gamma", description="The larger, the narrower the kernel.")
    training_cells: int = Field(
        7000, ge=100, le=30_000, title="Most training cells", description="The time grows with the square of this."
    )

    @model_validator(mode="after")
    def _check_training_cost(self) -> Self:
        """Bound the training time, which grows with both settings, because a libsvm fit cannot be cancelled."""
        if self.c * self.training_cells > _MAX_C_TIMES_CELLS:
            raise ValueError(
                f"c times training_cells must be at most {_MAX_C_TIMES_CELLS:,}, "
                f"got c={self.c:g} and training_cells={self.training_cells}"
            )
        return self


class Svm(Model[SvmSettings]):
    """The `svm` model.

    `learned` holds each factor's `means` and `deviations`, the support `vectors` as standardised inputs, their signed
    `weights`, the `intercept`, and the slope and offset of the `sigmoid`.
    """

    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Train on at most `settings.training_cells` cells of `training`.

        Three more SVMs are trained on folds of those cells, and the sigmoid is fitted to their held-out decisions.
        """
        self._reset_gpu_state()
        self.encoding = training.encoding
        means, deviations = compute_standardization(self.encoding, training.inputs)
        self.learned = {"means": means, "deviations": deviations}
        selected = subsample_indices(training.labels, self.settings.training_cells, self.seed)
        inputs = self._standardize_inputs(training.inputs[:, selected])
        labels = training.labels[selected]

        held_out_masks = create_calibration_folds(labels, training.spatial_blocks[selected], self.seed)
        training_masks = [np.ones(len(labels), bool), *(~mask for mask in held_out_masks)]
        datasets = [(inputs[:, mask], labels[mask]) for mask in training_masks]
        final_svm, *fold_svms = self._train_svms(datasets, progress)
        decision_values = np.zeros(len(labels))
        for mask, fold_svm in zip(held_out_masks, fold_svms, strict=True):
            kernel_sums = self._create_kernel_sum(fold_svm).evaluate_inputs(inputs[:, mask])
            decision_values[mask] = kernel_sums + fold_svm["intercept"]
        slope, offset = fit_sigmoid(decision_values, labels) if held_out_masks else (1.0, 0.0)

        self.learned |= final_svm | {"sigmoid": np.array([slope, offset])}
        summary = {
            "training_cells": len(labels),
            "support_vectors": len(final_svm["weights"]),
            "sigmoid_slope": slope,
            "sigmoid_offset": offset,
        }
        self.tables = [Table.from_records("machine", "The fitted machine", [summary])]
        # Discard the cached property, which may hold the support vectors of an earlier fit.
        vars(self).pop("_kernel_sum", None)
        return self

    def predict(self, inputs: Inputs) -> Floats:
        """Return the sigmoid of the decision value of each cell of `inputs`."""
        return self._predict_with_fallback(inputs, self._predict_on_cpu, self._create_gpu_program, _GPU_TOLERANCE)

    def compute_decision_values(self, inputs: Inputs) -> Floats:
        """Return the decision value of each cell of `inputs`: positive on the landslide side, and ±1 at the margins."""
        return self._kernel_sum.evaluate_inputs(self._standardize_inputs(inputs)) + self.learned["intercept"]

    def _predict_on_cpu(self, inputs: Inputs) -> Floats:
        slope, offset = self.learned["sigmoid"]
        return index_of(slope * self.compute_decision_values(inputs) + offset)

    def _create_gpu_program(self, device: str) -> "GpuProgram":
        from headscarp.models.svm.gpu_prediction import SvmGpuProgram

        return SvmGpuProgram(self.learned, self.encoding, self.settings.gamma, device)

    def _standardize_inputs(self, inputs: Inputs) -> Inputs:
        if self.encoding.ratios is not None:
            return inputs
        return ((inputs - self.learned["means"][:, None]) / self.learned["deviations"][:, None]).astype(np.float32)

    def _train_svms(self, datasets: list[tuple[Inputs, Mask]], progress: Progress) -> list[dict[str, np.ndarray]]:
        """Train an SVM on each pair of inputs and labels: by ADMM on the GPU, or by libsvm in parallel threads."""

        def train_on_cpu() -> list[dict[str, np.ndarray]]:
            return list(map_in_threads(lambda dataset: self._train_with_libsvm(*dataset), datasets, progress))

        def train_on_gpu(device: str) -> list[dict[str, np.ndarray]]:
            from headscarp.models.svm.gpu_training import fit_svm_admm

            svms = []
            for index, (inputs, labels) in enumerate(datasets):
                penalties = self.settings.c * balanced_weights(labels)
                check_cancelled = partial(progress.report, index / len(datasets))
                svms.append(
                    fit_svm_admm(self.encoding, inputs, labels, penalties, self.settings.gamma, device, check_cancelled)
                )
            return svms

        cell_count = sum(len(labels) for _, labels in datasets)
        return self._run_with_fallback("training", cell_count, train_on_cpu, train_on_gpu)

    def _train_with_libsvm(self, inputs: Inputs, labels: Mask) -> dict[str, np.ndarray]:
        # scikit-learn's packages import each other. Starting where `lr` starts prevents a deadlock between threads.
        import sklearn.linear_model  # noqa: F401
        from scipy.sparse import csr_array
        from sklearn.svm import SVC

        matrix = self.encoding.columns(inputs).T
        is_sparse = matrix.shape[1] > 10 * len(inputs)
        classifier = SVC(C=self.settings.c, gamma=self.settings.gamma, cache_size=_KERNEL_CACHE_MB, random_state=0)
        classifier.fit(csr_array(matrix) if is_sparse else matrix, labels, balanced_weights(labels))
        weights = csr_array(classifier.dual_coef_).toarray()[0]
        return {"vectors": inputs[:, classifier.support_], "weights": weights, "intercept": classifier.intercept_}

    def _create_kernel_sum(self, parameters: NamedArrays) -> "RbfKernelSum":
        from headscarp.models.svm.cpu_prediction import RbfKernelSum

        return RbfKernelSum(self.encoding, parameters["vectors"], parameters["weights"], self.settings.gamma)

    @cached_property
    def _kernel_sum(self) -> "RbfKernelSum":
        return self._create_kernel_sum(self.learned)
