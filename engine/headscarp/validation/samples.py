"""Labeled and weighted samples of cells."""

from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats, Integers, Mask

_SUBSAMPLE_SIZE_PER_LABEL = 1000


@dataclass(frozen=True)
class Samples:
    """Parallel arrays with one entry per sample."""

    cell_ids: Integers
    labels: Mask
    """True for landslides."""
    weights: Floats

    @classmethod
    def from_cell_ids(
        cls,
        landslide_ids: Integers,
        non_landslide_ids: Integers,
        landslide_weights: Floats | None = None,
        non_landslide_weights: Floats | None = None,
    ) -> "Samples":
        """Concatenate the cells `landslide_ids` and `non_landslide_ids`, in that order. Weights default to 1."""
        groups = (landslide_ids, landslide_weights), (non_landslide_ids, non_landslide_weights)
        return cls(
            cell_ids=np.concatenate([landslide_ids, non_landslide_ids]),
            labels=np.repeat([True, False], [len(landslide_ids), len(non_landslide_ids)]),
            weights=np.concatenate([np.ones(len(ids)) if weights is None else weights for ids, weights in groups]),
        )

    @property
    def landslide_weight(self) -> float:
        """The total weight of the landslide samples."""
        return float(self.weights[self.labels].sum())

    def balance_weights(self) -> "Samples":
        """Return a copy in which the non-landslides are scaled to the same total weight as the landslides."""
        scale = self.landslide_weight / self.weights[~self.labels].sum()
        return Samples(self.cell_ids, self.labels, self.weights * np.where(self.labels, 1, scale))

    def subsample_per_label(self, max_count: int) -> "Samples":
        """Return at most `max_count` samples of each label, with each label's total weight unchanged."""
        landslide_ids, landslide_weights = self._subsample_label(True, max_count)
        non_landslide_ids, non_landslide_weights = self._subsample_label(False, max_count)
        return Samples.from_cell_ids(landslide_ids, non_landslide_ids, landslide_weights, non_landslide_weights)

    def _subsample_label(self, label: bool, max_count: int) -> tuple[Integers, Floats]:
        cell_ids = self.cell_ids[self.labels == label]
        weights = self.weights[self.labels == label]
        if len(cell_ids) <= max_count:
            return cell_ids, weights
        # Systematic sampling by weight makes a small landslide as likely to be selected as a large one.
        step = weights.sum() / max_count
        selected = np.searchsorted(np.cumsum(weights), (np.arange(max_count) + 0.5) * step)
        return cell_ids[selected], np.full(max_count, step)


@dataclass(frozen=True)
class HeldOutSet:
    """The held-out samples of one fold, with the spatial block and the slope of each sample."""

    samples: Samples
    spatial_block_ids: Integers
    slopes: Floats | None
    """None if the study has no slope."""

    @property
    def subsample(self) -> Samples:
        """At most 1,000 samples of each label, which is enough for an approximate score."""
        return self.samples.subsample_per_label(_SUBSAMPLE_SIZE_PER_LABEL)
