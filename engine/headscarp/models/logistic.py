"""Logistic regression with an L2 penalty: log-odds = intercept + Σ coefficient × column."""

import threading
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field

from headscarp.arrays import Floats, Inputs, Integers
from headscarp.models.base import Attribution, LearnerSettings, Model
from headscarp.models.scaling import compute_standardization, index_of, subsample_indices
from headscarp.models.training import Training, balanced_weights
from headscarp.progress import SILENT, Progress
from headscarp.tables import Table

# BLAS has one thread limit for the process, so two overlapping fits would restore each other's limits.
_THREAD_LIMIT_LOCK = threading.Lock()
_MAX_ITERATIONS = 2000


class LogisticSettings(LearnerSettings):
    """Logistic regression with an L2 penalty. Raw values become standard scores."""

    model_config = ConfigDict(title="Logistic regression")

    name: Literal["lr"] = "lr"
    c: float = Field(0.5, ge=1e-4, le=1e6, title="C", description="The smaller, the more the coefficients are shrunk.")
    tolerance: float = Field(1e-4, ge=1e-10, le=1e-2, title="Tolerance", description="The gradient at which to stop.")
    training_cells: int = Field(
        200_000, ge=100, le=1_000_000, title="Most training cells", description="Bounds the time and the memory."
    )


class LogisticModel(Model[LogisticSettings]):
    """The `lr` model, fitted by scikit-learn.

    `learned` holds each factor's `means` and `deviations`, the `coefficients` of the columns, and the `intercept`.
    """

    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Fit the regression on at most `settings.training_cells` cells of `training`."""
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        self.encoding = training.encoding
        means, deviations = compute_standardization(self.encoding, training.inputs)
        self.learned = {"means": means, "deviations": deviations}
        selected = subsample_indices(training.labels, self.settings.training_cells, self.seed)
        matrix = self._build_design_matrix(training.inputs[:, selected])
        labels = training.labels[selected]
        progress.report(0.2)

        regression = LogisticRegression(
            alpha=1 / self.settings.c, tol=self.settings.tolerance, max_iter=_MAX_ITERATIONS
        )
        # The order of a threaded sum, and therefore its rounding, depends on the number of cores.
        with _THREAD_LIMIT_LOCK, threadpool_limits(1):
            regression.fit(matrix, labels, balanced_weights(labels))
        self.learned |= {"coefficients": regression.coef_[0], "intercept": regression.intercept_}
        self.tables = [self._build_coefficient_table(training)]
        progress.report(1)
        return self

    def predict(self, inputs: Inputs) -> Floats:
        """Return the logistic function of the log-odds of each cell of `inputs`."""
        return index_of(sum(self._iterate_terms(inputs), self.learned["intercept"]))

    def attribute(self, inputs: Inputs) -> Attribution:
        """Return each factor's exact term in the log-odds of the cells of `inputs`."""
        terms = np.stack(list(self._iterate_terms(inputs)))
        return Attribution("exact_terms", terms, float(self.learned["intercept"][0]), "log_odds")

    def _iterate_sparse_entries(self, inputs: Inputs) -> Iterator[tuple[Integers | int, Floats | float]]:
        """Yield, for each factor, the index of the only column in which each cell can be nonzero, and its value."""
        encoding = self.encoding
        first_columns = encoding.first_column_indices.tolist()
        for factor, (first_column, size, row) in enumerate(zip(first_columns, encoding.sizes, inputs, strict=True)):
            if encoding.ratios is not None:
                yield first_column, encoding.ratios[factor].astype(np.float64).take(row)
            elif size:
                # A class that the model has not seen is 0 in all of the factor's one-hot columns.
                yield first_column + np.minimum(row, size - 1).astype(np.intp), row < size
            else:
                yield first_column, (row - self.learned["means"][factor]) / self.learned["deviations"][factor]

    def _iterate_terms(self, inputs: Inputs) -> Iterator[Floats]:
        """Yield each factor's term in the log-odds of the cells of `inputs`."""
        coefficients = self.learned["coefficients"]
        return (coefficients[columns] * values for columns, values in self._iterate_sparse_entries(inputs))

    def _build_design_matrix(self, inputs: Inputs) -> Any:
        """Return a sparse matrix of shape (cells, columns), in which a factor's cost is independent of its classes."""
        from scipy.sparse import csr_array

        factor_count, cell_count = inputs.shape
        column_indices = np.empty((cell_count, factor_count), np.int32)
        values = np.empty((cell_count, factor_count))
        for factor, entries in enumerate(self._iterate_sparse_entries(inputs)):
            column_indices[:, factor], values[:, factor] = entries
        row_offsets = np.arange(cell_count + 1, dtype=np.int32) * factor_count
        shape = cell_count, len(self.encoding.column_factor_indices)
        return csr_array((values.ravel(), column_indices.ravel(), row_offsets), shape)

    def _build_coefficient_table(self, training: Training) -> Table:
        first_columns = self.encoding.first_column_indices
        records = []
        for column, factor in enumerate(self.encoding.column_factor_indices):
            record = {"factor": training.factor_names[factor], "coefficient": self.learned["coefficients"][column]}
            if not self.encoding.sizes[factor]:
                record |= {"mean": self.learned["means"][factor], "deviation": self.learned["deviations"][factor]}
            elif self.encoding.ratios is None:
                record["interval"] = column - first_columns[factor]
            records.append(record)
        records.append({"factor": "(intercept)", "coefficient": self.learned["intercept"][0]})
        return Table.from_records("coefficients", "Coefficients, in log-odds", records)
