"""The information content model, and the base class of its three weighted variants from the Changbai paper."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict

from headscarp.arrays import Floats
from headscarp.models.additive.base import Additive
from headscarp.models.base import ModelSettings
from headscarp.models.training import Training
from headscarp.tables import Table


class InformationSettings(ModelSettings):
    """The sum of the logarithms of the factors' frequency ratios."""

    model_config = ConfigDict(title="Information content")

    name: Literal["icm"] = "icm"


class InformationContent(Additive[InformationSettings]):
    """The `icm` model, whose index is I = Σ ln FRᵢ."""

    def terms(self, training: Training) -> Sequence[Floats]:
        """Return the information contents of each factor of `training`, indexed by code."""
        return [counts.information_content for counts in training.bin_counts]


class WeightedInformationContent[SettingsT: ModelSettings](Additive[SettingsT]):
    """A model whose index is I = Σ wᵢ ln FRᵢ, with factor weights that sum to 1 (Changbai, equation 14)."""

    @abstractmethod
    def compute_factor_scores(self, training: Training) -> Floats:
        """Return a non-negative score for each factor of `training`. The weights are the scores over their sum."""

    def terms(self, training: Training) -> Sequence[Floats]:
        """Return the weighted information contents of each factor of `training`, and add the `weights` table."""
        scores = self.compute_factor_scores(training)
        weights = scores / scores.sum()
        self.tables.append(
            Table.from_columns("weights", "Weights of the factors", factor=training.factor_names, weight=weights)
        )
        return [
            weight * counts.information_content for weight, counts in zip(weights, training.bin_counts, strict=True)
        ]
