"""Build small factors and inventories in memory."""

import numpy as np
from scipy import ndimage

from headscarp.factors import Factor
from headscarp.features import Features
from headscarp.grids.crs import parse_crs
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster
from tests.support.files import DEFAULT_TRANSFORM, UTM_CRS, make_cell_box

CELL_AREA_KM2 = (10 / 0.9996) ** 2 / 1e6


def make_grid(shape, transform=DEFAULT_TRANSFORM, crs=UTM_CRS):
    return Grid(parse_crs(crs), transform, *shape)


def make_raster(values, transform=DEFAULT_TRANSFORM, crs=UTM_CRS):
    return ArrayRaster(make_grid(np.shape(values), transform, crs), values)


def make_factor(values, kind="continuous", name="a factor", **georeferencing):
    return Factor(name, kind, make_raster(values, **georeferencing))


def make_features(geometries, values=1.0, crs=UTM_CRS):
    return Features.from_geometries(np.array(geometries, object), parse_crs(crs), values)


def make_random_factors(seed, count, shape=(200, 200)):
    noise = np.random.default_rng(seed).normal(size=(count, *shape))
    return [make_factor(ndimage.gaussian_filter(field, 5), name=f"field {index}") for index, field in enumerate(noise)]


def make_random_boxes(seed, count=60, size=2, side=190):
    return [make_cell_box(*corner, size, size) for corner in np.random.default_rng(seed).integers(0, side, (count, 2))]
