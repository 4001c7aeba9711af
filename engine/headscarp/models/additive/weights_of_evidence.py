"""The weights of evidence model (Bonham-Carter, Agterberg and Wright 1989)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import ConfigDict

from headscarp.arrays import Floats
from headscarp.encoding.frequency_ratio import BinCounts
from headscarp.models.additive.base import Additive
from headscarp.models.base import ModelSettings
from headscarp.models.training import Training
from headscarp.tables import Table

_STATISTIC_NAMES = "positive", "negative", "contrast", "contrast_deviation"
# A count below this is zero apart from rounding, and is replaced so that its logarithm is finite.
_ZERO_COUNT_THRESHOLD = 1e-3
_ZERO_COUNT_REPLACEMENT = 0.5


class EvidenceSettings(ModelSettings):
    """The sum of the logarithms of how much likelier each interval is on landslides than off them."""

    model_config = ConfigDict(title="Weights of evidence")

    name: Literal["woe"] = "woe"


class WeightsOfEvidence(Additive[EvidenceSettings]):
    """The `woe` model, whose index is the sum of the positive weights W⁺ of a cell's bins."""

    def terms(self, training: Training) -> Sequence[Floats]:
        """Return W⁺ for each factor of `training`, indexed by code, and set the `weights_of_evidence` table.

        A bin with no training area has the term 0.
        """
        factor_statistics = [compute_evidence_weights(counts) for counts in training.bin_counts]
        records = (
            {"factor": name, "interval": code} | dict(zip(_STATISTIC_NAMES, row, strict=True))
            for name, statistics in zip(training.factor_names, factor_statistics, strict=True)
            for code, row in enumerate(statistics.T)
        )
        self.tables = [Table.from_records("weights_of_evidence", "Weights of evidence", records)]
        return [np.nan_to_num(statistics[0]) for statistics in factor_statistics]


def compute_evidence_weights(counts: BinCounts) -> Floats:
    """Return W⁺, W⁻, the contrast and its standard deviation for each bin of `counts`, with shape (4, bins).

    For a bin B and the landslides L, W⁺ = ln(P(B|L) / P(B|¬L)), and W⁻ is the same for ¬B. The contrast is W⁺ − W⁻, and
    its standard deviation is √(Σ 1/n) over the four counts n of the bin's contingency table.

    The counts are in cells, and can be fractional. A count below 0.001 is treated as zero and replaced by half a cell.
    Every other count is used as it is, even if it is less than half a cell. The W⁺ of a landslide-free bin is capped at
    0, and a bin with no training area has NaN.
    """
    cell_area = counts.landslide_area.sum() / counts.landslide_cell_count
    landslides = counts.landslide_area / cell_area if counts.counting == "area" else counts.landslide_count
    non_landslides = np.maximum(counts.area / cell_area - landslides, 0)
    contingency = np.stack(
        [landslides, non_landslides, landslides.sum() - landslides, non_landslides.sum() - non_landslides]
    )
    contingency = np.where(contingency < _ZERO_COUNT_THRESHOLD, _ZERO_COUNT_REPLACEMENT, contingency)
    positive, negative = np.log(contingency[::2] / landslides.sum()) - np.log(contingency[1::2] / non_landslides.sum())
    positive = np.where(counts.is_landslide_free, np.minimum(positive, 0), positive)
    statistics = np.stack([positive, negative, positive - negative, np.sqrt((1 / contingency).sum(axis=0))])
    return np.where(counts.area > 0, statistics, np.nan)
