"""Feature sources, which read the factor rasters and return a model's inputs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from headscarp.arrays import Floats, Inputs, Integers
from headscarp.encoding.binning import FactorBins
from headscarp.execution.threads import map_in_threads
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster
from headscarp.units.cells import MappedCells


@dataclass(frozen=True)
class SourceData:
    """The data from which a model creates its `FeatureSource`."""

    factor_bins: Sequence[FactorBins]
    dem: Raster | None = None
    cells: MappedCells | None = None
    """The cells to be mapped, if they are known."""
    saved_state: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For a saved model, the `saved_state` of the source that it was trained with. Otherwise it is empty."""


class FeatureSource(ABC):
    """Computes a model's inputs for any window of the grid. Each feature is one row of the inputs."""

    dtype: type[np.generic]
    feature_names: Sequence[str]
    term_names: Sequence[str]
    """The name of each feature in explanations, which combine the features that have the same term."""
    sizes: Integers
    """The number of classes of each feature. A numeric feature has 0, or `LOCAL_FEATURE_SIZE` in `auto`'s source."""
    saved_state: Mapping[str, np.ndarray] = {}
    """The arrays that the source computed from the study area, and needs in order to reproduce its inputs later."""
    notes: Sequence[str] = ()
    """Sentences to add to the notes of a run that uses this source."""

    @abstractmethod
    def read(self, window: Window) -> Inputs:
        """Return the inputs of every cell of `window`, with shape (features, cells). Unmapped cells are undefined."""

    def read_block(self, cells: MappedCells, block: int) -> Inputs:
        """Return the inputs of the mapped `cells` in the block with index `block`, with shape (features, cells)."""
        window, mask = cells.get_mapped_window(block)
        inputs = self.read(window)
        return inputs if mask.all() else inputs.compress(mask.ravel(), axis=1)


class BinCodeSource(FeatureSource):
    """Gives each factor's bin code as one byte. Models convert the codes to frequency ratios."""

    dtype: type[np.generic] = np.uint8

    def __init__(self, factor_bins: Sequence[FactorBins]) -> None:
        self.factor_bins = factor_bins
        self.feature_names = self.term_names = [bins.factor.name for bins in factor_bins]
        self.sizes = np.array([len(bins.labels) for bins in factor_bins])

    def read(self, window: Window) -> Inputs:
        """Return the codes of every cell of `window`, with shape (factors, cells)."""
        return np.stack([bins.encode_values(bins.factor.raster.read(window)).ravel() for bins in self.factor_bins])


class RawValueSource(BinCodeSource):
    """Gives the raw value of each continuous factor and the bin code of every other factor, all as float32."""

    dtype = np.float32

    def __init__(self, factor_bins: Sequence[FactorBins]) -> None:
        super().__init__(factor_bins)
        self.sizes = np.where([bins.factor.kind == "continuous" for bins in factor_bins], 0, self.sizes)

    def read(self, window: Window) -> Inputs:
        """Return the inputs of every cell of `window`, with shape (factors, cells)."""
        return self._encode_classes([bins.factor.raster.read(window).ravel() for bins in self.factor_bins])

    def read_cells(self, rows: Integers, columns: Integers) -> Inputs:
        """Return the inputs of the cells at `rows` and `columns`, with shape (factors, cells). This uses all cores."""
        values = map_in_threads(lambda bins: bins.factor.raster.read_cells(rows, columns), self.factor_bins)
        return self._encode_classes(list(values))

    def _encode_classes(self, values_by_factor: list[Floats]) -> Inputs:
        """Stack the factors' values, replacing those of categorical factors and aspects with their codes."""
        rows = [
            bins.encode_values(values) if size else values
            for bins, values, size in zip(self.factor_bins, values_by_factor, self.sizes, strict=True)
        ]
        return np.stack(rows, dtype=np.float32)
