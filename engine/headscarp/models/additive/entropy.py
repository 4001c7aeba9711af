"""Information content with factor weights from the entropy weight method (Changbai, equations 9 and 10)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.models.additive.information_content import WeightedInformationContent
from headscarp.models.base import ModelSettings
from headscarp.models.training import Training


class EntropySettings(ModelSettings):
    """Information content, weighted by how unevenly the landslides fall among each factor's intervals."""

    model_config = ConfigDict(title="Information content with entropy weights")

    name: Literal["ewm_icm"] = "ewm_icm"


class EntropyInformationContent(WeightedInformationContent[EntropySettings]):
    """The `ewm_icm` model."""

    def compute_factor_scores(self, training: Training) -> Floats:
        """Return 1 − H for each factor of `training`, where H is the normalised entropy of its bins' densities.

        Raises `InputError` if every score is zero.
        """
        densities = [counts.frequency_ratios[counts.area > 0] for counts in training.bin_counts]
        # Rounding makes the score of a uniform factor exactly zero.
        scores = (1 - compute_entropies(densities)).round(12)
        if not scores.any():
            raise InputError(
                "no_weights", "Landslides are equally dense in all of every factor's intervals. Add factors that vary."
            )
        return scores


def compute_entropies(densities: Sequence[Floats]) -> Floats:
    """Return the normalised entropy H = −Σ p ln p / ln m of each factor.

    `densities` has an array for each factor with the landslide densities of its m bins, and p is each density as a
    fraction of their sum. H is 1 if the densities are all equal, and therefore also if there is only one bin.
    """
    return np.array([_compute_entropy(factor_densities) for factor_densities in densities])


def _compute_entropy(densities: Floats) -> float:
    if len(densities) <= 1:
        return 1
    fractions = densities[densities > 0] / densities.sum()
    return -(fractions @ np.log(fractions)) / np.log(len(densities))
