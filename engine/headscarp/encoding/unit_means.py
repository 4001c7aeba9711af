"""The feature source of a model on slope units, which gives every cell of a unit the same inputs."""

import numpy as np

from headscarp.arrays import Inputs
from headscarp.encoding.sources import BinCodeSource, FeatureSource
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster
from headscarp.progress import SILENT, Progress
from headscarp.units.slope_units import SlopeUnits, read_unit_ids


class UnitMeanSource(FeatureSource):
    """Gives the features of `source` from `unit_inputs`, which has one column for each unit id in `labels`."""

    def __init__(self, source: FeatureSource, labels: Raster, unit_inputs: Inputs) -> None:
        self.dtype = source.dtype
        self.feature_names = source.feature_names
        self.term_names = source.term_names
        self.sizes = source.sizes
        self.saved_state = source.saved_state
        self.notes = source.notes
        self.unit_inputs = unit_inputs
        self._labels = labels

    def read(self, window: Window) -> Inputs:
        """Return the inputs of the unit of every cell of `window`, with shape (features, cells)."""
        return self.unit_inputs.take(read_unit_ids(self._labels, window).ravel(), axis=1, mode="clip")


def average_source_by_unit(source: FeatureSource, units: SlopeUnits, progress: Progress = SILENT) -> FeatureSource:
    """Return a source of the means of `source` over each of `units`. Its factors must be aggregated by unit already.

    A source that reads only each cell's own factors is constant within a unit, and is returned unchanged.
    """
    if isinstance(source, BinCodeSource):
        return source
    means = np.nan_to_num(units.compute_means(lambda block: source.read_block(units.cells, block), progress))
    unit_inputs = means.round() if np.issubdtype(source.dtype, np.integer) else means
    return UnitMeanSource(source, units.labels, unit_inputs.astype(source.dtype))
