"""The interface that every model and its settings implement."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from headscarp.arrays import Floats, Inputs
from headscarp.encoding.columns import Encoding
from headscarp.encoding.sources import BinCodeSource, FeatureSource, RawValueSource, SourceData
from headscarp.gpu.fallback import GpuFallbackMixin
from headscarp.models.training import Training
from headscarp.progress import SILENT, Progress
from headscarp.tables import Table


class ModelSettings(BaseModel):
    """A model's name and settings.

    The API's schema and the form in the browser are generated from the subclasses, so users read a subclass's docstring
    and the titles and descriptions of its fields.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: str

    def without_finest_scales(self) -> Self | None:
        """Return a copy that ignores the DEM's finest detail, or None if the model cannot do that or already does."""
        return None


class LearnerSettings(ModelSettings):
    """The settings of a model that learns from samples, and can therefore use raw values instead of ratios."""

    encoding: Literal["frequency_ratio", "none"] = Field(
        "frequency_ratio", title="Encoding", description="With none, the raw values, and a column for each class."
    )


@dataclass(frozen=True)
class Attribution:
    """The contribution of each factor to a model's output. For each cell, `baseline` plus the terms is the output."""

    method: Literal["exact_terms", "integrated_gradients", "shapley"]
    terms: Floats
    """The contributions, with shape (factors, cells)."""
    baseline: float
    output: Literal["index", "log_odds", "unclipped_index"] = "index"
    """The quantity that the baseline and the terms sum to."""


class Model[SettingsT: ModelSettings](GpuFallbackMixin, ABC):
    """A susceptibility model. The constructor only stores `settings` and `seed`, and `fit` learns.

    Every model gives the landslide and non-landslide labels equal total weight. `predict` and `attribute` may read only
    `settings`, `encoding` and `learned`, because nothing else is saved.
    """

    unit_index: ClassVar[bool] = True
    """Whether the index is always in the range 0 to 1."""
    has_members: ClassVar[bool] = False
    """Whether the model implements `members`, so that a run can map the disagreement between them."""
    trains_folds_together: ClassVar[bool] = False
    """Whether `fit_folds` is faster than a separate `fit` for each fold."""
    min_non_landslide_count: ClassVar[int] = 0
    """The number of non-landslide cells to draw, up to 30,000, if the study's sampling ratio gives fewer."""

    encoding: Encoding
    learned: dict[str, np.ndarray]
    """The fitted parameters. The keys are stored in saved models, so they must never change."""

    def __init__(self, settings: SettingsT, seed: int = 0) -> None:
        super().__init__()
        self.settings = settings
        self.seed = seed
        self.tables: list[Table] = []
        """The tables that `fit` produced. A run reports those of the model that predicts its map."""
        self.history: Table | None = None
        """The loss and accuracy by iteration. A run reports the history of every fold."""

    @property
    def blocks_per_call(self) -> int:
        """The number of a map's blocks that the fitted model should be given at once, if more are faster per cell."""
        return 1

    @classmethod
    def create_source(cls, settings: SettingsT, data: SourceData, progress: Progress = SILENT) -> FeatureSource:
        """Return the source that computes the inputs of a model with `settings` from `data`."""
        if isinstance(settings, LearnerSettings) and settings.encoding == "none":
            return RawValueSource(data.factor_bins)
        return BinCodeSource(data.factor_bins)

    @abstractmethod
    def fit(self, training: Training, progress: Progress = SILENT) -> Self:
        """Learn from `training`, set `encoding` and `learned`, and return the model.

        A long fit must report to `progress` often, because it can be cancelled only during a report.
        """

    @classmethod
    def fit_folds(
        cls, settings: SettingsT, seed: int, trainings: Sequence[Training], progress: Progress = SILENT
    ) -> list[Self]:
        """Return one model with `settings` and `seed` fitted on each of `trainings`.

        A model that is faster to train in a batch overrides this, and sets `trains_folds_together`.
        """
        return [
            cls(settings, seed).fit(training, progress.begin_step(fold, len(trainings)))
            for fold, training in enumerate(trainings)
        ]

    @abstractmethod
    def predict(self, inputs: Inputs) -> Floats:
        """Return the float32 index of each cell of `inputs`, which has shape (factors, cells).

        A higher index means higher susceptibility. A call uses one core or the GPU, and any thread may make it.
        """

    def attribute(self, inputs: Inputs) -> Attribution | None:
        """Return each factor's contribution for the cells of `inputs`, or None to have Shapley values estimated."""
        return None

    def members(self, inputs: Inputs) -> Floats | None:
        """Return each ensemble member's index for `inputs`, with shape (members, cells), or None without members."""
        return None

    def predict_with_members(self, inputs: Inputs) -> Floats:
        """Return the results of `predict` and `members` together, with shape (1 + members, cells).

        Only a model that `has_members` supports this. It can override it to compute both in one pass.
        """
        members = self.members(inputs)
        assert members is not None
        return np.vstack([self.predict(inputs), members])
