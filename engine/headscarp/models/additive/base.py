"""The base class of the additive models."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from headscarp.arrays import Floats, Inputs
from headscarp.encoding.columns import Encoding
from headscarp.models.base import Attribution, Model, ModelSettings
from headscarp.models.training import Training
from headscarp.progress import SILENT, Progress


class Additive[SettingsT: ModelSettings](Model[SettingsT]):
    """A model whose index is the sum, over the factors, of the term of the cell's bin. Subclasses implement `terms`.

    The terms are stored as the encoding's `ratios`, so `learned` is empty.
    """

    unit_index = False

    @abstractmethod
    def terms(self, training: Training) -> Sequence[Floats]:
        """Return an array of terms for each factor of `training`, indexed by code."""

    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Compute the terms from `training` and store them."""
        self.encoding = Encoding.from_ratios(self.terms(training))
        self.learned = {}
        return self

    def predict(self, inputs: Inputs) -> Floats:
        """Return the sum of the terms of each cell of `inputs`."""
        index = np.zeros(inputs.shape[1], np.float32)
        for table, codes in zip(self.encoding.ratio_tables, inputs, strict=True):
            index += table.take(codes)
        return index

    def attribute(self, inputs: Inputs) -> Attribution:
        """Return each factor's exact term for the cells of `inputs`."""
        return Attribution("exact_terms", self.encoding.columns(inputs), 0)
