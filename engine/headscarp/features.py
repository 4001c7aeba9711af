"""Vector features: the geometries of a layer, each with the value that the layer's role requires."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from headscarp.arrays import Dates, Floats, Geometries, Integers, Mask
from headscarp.grids.crs import transform_geometries
from headscarp.grids.grid import Grid
from headscarp.grids.rasterization import rasterize_polygons
from headscarp.grids.rasters import Raster

TextArray = NDArray[np.object_]


class InventoryStatus(IntEnum):
    """Whether a study used an inventory record, or why it excluded it. The integer values are stored."""

    used = 0
    no_location = 1
    duplicate = 2
    outside_grid = 3
    outside_study_area = 4
    on_nodata = 5
    on_a_landslide = 6
    outside_surveyed_area = 7
    no_date = 8
    filtered_out = 9


@dataclass(frozen=True)
class Features:
    """The geometries of a vector layer in `crs`, with parallel arrays of their attributes."""

    crs: str
    geometries: Geometries
    """Valid, two-dimensional geometries; None for a record that has no location."""
    values: Floats
    """In an inventory, 1 for a landslide and 0 for a non-landslide. In a factor, the factor's value."""
    dates: Dates
    """The date of each feature as datetime64[D], or NaT if it has none."""
    names: Sequence[str] | None = None
    """The name of each feature. It can be empty, except in `zones`. None if no attribute names the features."""
    attributes: Mapping[str, TextArray] = field(default_factory=dict)
    """Every attribute in the file's order, as unchanged text. A missing value is the empty string."""

    @classmethod
    def from_geometries(cls, geometries: Geometries, crs: str, values: Floats | float = 1.0) -> "Features":
        """Create undated features from `geometries` in `crs`. The default `values` mark all as landslides."""
        count = len(geometries)
        return cls(
            crs,
            np.asarray(geometries, object),
            np.full(count, values, np.float64),
            np.full(count, np.datetime64("NaT", "D"), "datetime64[D]"),
        )

    def __len__(self) -> int:
        return len(self.geometries)

    def select(self, selection: Mask | Integers) -> "Features":
        """Return the features that `selection`, a mask or an array of indices, selects."""
        return Features(
            self.crs,
            self.geometries[selection],
            self.values[selection],
            self.dates[selection],
            None if self.names is None else np.array(self.names, object)[selection].tolist(),
            {name: texts[selection] for name, texts in self.attributes.items()},
        )


def rasterize_area_mask(layers: Sequence[Features], grid: Grid) -> Raster | None:
    """Return a raster on `grid` that is 1 where a cell's centre is in a polygon of `layers`, and NaN elsewhere.

    The result is None if `layers` is empty.
    """
    if not layers:
        return None
    polygons = np.concatenate([transform_geometries(layer.geometries, layer.crs, grid.crs) for layer in layers])
    return rasterize_polygons(polygons, np.ones(len(polygons)), grid.crs, grid)
