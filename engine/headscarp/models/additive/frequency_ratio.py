"""The frequency ratio model, whose index is the sum of the factors' frequency ratios."""

from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict

from headscarp.arrays import Floats
from headscarp.models.additive.base import Additive
from headscarp.models.base import ModelSettings
from headscarp.models.training import Training


class RatioSumSettings(ModelSettings):
    """The sum of the factors' frequency ratios."""

    model_config = ConfigDict(title="Frequency ratio")

    name: Literal["fr"] = "fr"


class FrequencyRatioModel(Additive[RatioSumSettings]):
    """The `fr` model."""

    def terms(self, training: Training) -> Sequence[Floats]:
        """Return the frequency ratios of each factor of `training`, indexed by code."""
        return [counts.frequency_ratios for counts in training.bin_counts]
