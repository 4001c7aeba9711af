"""The synthetic factors that are not derived from the DEM: lithology, rainfall, NDVI and distance to roads."""

import numpy as np
from scipy import ndimage

from headscarp.arrays import Bytes, Floats
from headscarp.synthetic.noise import generate_noise, standardize_values

# These are indexed by lithology code, from 1: alluvium, mudstone, sandstone, schist, limestone and granite.
ROCK_HARDNESS = np.array([np.nan, 0.8, 0.75, 1.05, 0.95, 1.2, 1.3], np.float32)
ROCK_WEAKNESS = np.array([np.nan, -0.6, 0.9, 0.1, 0.6, -0.5, -0.7], np.float32)
ALLUVIUM_CODE = 1


def generate_bedrock(rng: np.random.Generator, shape: tuple[int, ...], cell_size: float) -> Bytes:
    """Return lithology codes from 2 to 6 in folded bands, for a grid of `shape` with `cell_size` in metres."""
    scale = min(9000 / cell_size, max(shape) / 1.5)
    return (2 + np.digitize(generate_noise(rng, shape, scale, octaves=6), [-0.9, -0.25, 0.3, 0.9])).astype(np.uint8)


def add_alluvium(lithology: Bytes, slope: Floats, twi: Floats) -> Bytes:
    """Return `lithology` with `ALLUVIUM_CODE` on valley floors, where `slope` is low and `twi` is high."""
    is_valley_floor = ndimage.uniform_filter(((slope < 6) & (twi > 7.5)).astype(np.float32), 5) > 0.5
    return np.where(is_valley_floor, np.uint8(ALLUVIUM_CODE), lithology)


def generate_rainfall(rng: np.random.Generator, elevation: Floats, cell_size: float) -> Floats:
    """Return annual rainfall in millimetres, which increases with `elevation`. `cell_size` is in metres."""
    regional_elevation = standardize_values(ndimage.uniform_filter(elevation, max(round(1500 / cell_size), 1)))
    return 1250 + 70 * regional_elevation + 110 * generate_noise(rng, elevation.shape, max(elevation.shape) / 2)


def generate_ndvi(rng: np.random.Generator, slope: Floats, aspect: Floats, cell_size: float) -> Floats:
    """Return an NDVI that is high on steep and shaded slopes, and low on gentle slopes and in random clearings.

    `slope` and `aspect` are in degrees, and `cell_size` is in metres.
    """
    shade = np.cos(np.radians(aspect)) * np.sin(np.radians(slope))
    clearings = generate_noise(rng, slope.shape, 1200 / cell_size, octaves=6)
    growth = 0.6 + 0.35 * np.tanh((slope - 10) / 8) + 0.5 * shade + 0.55 * clearings
    ndvi: Floats = 0.05 + 0.85 / (1 + np.exp(-1.4 * growth)) + 0.02 * rng.standard_normal(slope.shape, "f4")
    return ndvi.clip(-1, 1)


def generate_road_distance(rng: np.random.Generator, catchment_area: Floats, cell_size: float) -> Floats:
    """Return the metres to the nearest road. Roads follow large rivers and the zero contour of a noise field.

    `catchment_area` is in square metres, and `cell_size` is in metres.
    """
    valley_roads = catchment_area > min(2.5e7, float(catchment_area.max()) / 4)
    noise_scale = min(14_000 / cell_size, max(catchment_area.shape))
    is_positive = generate_noise(rng, catchment_area.shape, noise_scale, octaves=4) > 0
    hill_roads = ndimage.binary_dilation(is_positive) & ~is_positive
    distance: Floats = ndimage.distance_transform_edt(~(valley_roads | hill_roads))
    return (distance * cell_size).astype(np.float32)
