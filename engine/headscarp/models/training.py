"""The training data of one model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headscarp.arrays import Floats, Inputs, Integers, Mask
from headscarp.encoding.columns import Encoding
from headscarp.encoding.frequency_ratio import BinCounts


@dataclass(frozen=True)
class MonitoringSet:
    """Held-out cells for the training curves. Nothing that a model learns may depend on them."""

    inputs: Inputs
    labels: Mask
    weights: Floats


@dataclass(frozen=True)
class TrainingLandslides:
    """The training landslides, each represented by its most central cell."""

    inputs: Inputs
    """The inputs of those cells, with shape (factors, landslides)."""
    positions: Floats
    """The Cartesian coordinates of those cells in metres, with shape (landslides, 3)."""
    training_area_m2: float
    """The size of the whole training area, with or without landslides."""


@dataclass(frozen=True)
class Training:
    """The training cells of one fold or of the final model, and the data that some models need in addition."""

    inputs: Inputs
    """The bin codes or raw values, with shape (factors, cells)."""
    labels: Mask
    """True for each landslide cell. Both labels occur, in any proportion."""
    encoding: Encoding
    factor_names: Sequence[str]
    sample_weights: Floats
    """Each cell's fraction of its landslide, so that every landslide weighs 1. A non-landslide cell weighs 1."""
    spatial_blocks: Integers
    """The index of each cell's spatial block, of which there are about 40. A landslide's cells share one block."""
    bin_counts: Sequence[BinCounts] = ()
    """Each factor's area and landslides by bin, if the inputs are encoded as frequency ratios."""
    landslides: TrainingLandslides | None = None
    monitoring_set: MonitoringSet | None = None
    cell_ids: Integers | None = None
    """The id of each cell, which does not depend on the inventory."""

    @property
    def cell_keys(self) -> Integers:
        """A distinct integer for each cell: its id if that is known, and otherwise its index."""
        return np.arange(len(self.labels)) if self.cell_ids is None else self.cell_ids


def balanced_weights(labels: Mask) -> Floats:
    """Return a weight for each of `labels`, such that the mean is 1 and each label has half of the total."""
    return len(labels) / (2 * np.bincount(labels, minlength=2)[labels.astype(np.intp)])
