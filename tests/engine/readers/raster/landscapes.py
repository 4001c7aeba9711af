"""Seeded synthetic terrain, and the clean layers that users derive from it."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

CELL_SIZE = 10


def make_terrain(rng, shape=(100, 100), low=290, relief=250):
    """Return fractal terrain with the spectrum of real mountains, which runs from `low` to `low + relief`."""
    height, width = 2 * np.array(shape)
    frequencies = np.hypot(*np.meshgrid(np.fft.fftfreq(height), np.fft.rfftfreq(width), indexing="ij"))
    spectrum = np.fft.rfft2(rng.normal(size=(height, width))) / (frequencies + 0.004) ** 2.3
    surface = np.fft.irfft2(spectrum)[: shape[0], : shape[1]]
    return (low + relief * (surface - surface.min()) / np.ptp(surface)).astype(np.float32)


def make_classes(rng, shape=(100, 100), codes=(1, 2, 3, 4, 5), patch_count=15):
    """Return patches with irregular boundaries, in which each of `codes` occurs."""
    cells = np.indices(shape) + [make_terrain(rng, shape, -12, 24) for _ in range(2)]
    _, patches = KDTree(rng.uniform(0, shape, (patch_count, 2))).query(np.moveaxis(cells, 0, -1))
    return np.resize(codes, patch_count)[patches]


def compute_slope(terrain):
    return np.degrees(np.arctan(np.hypot(*np.gradient(terrain, CELL_SIZE))))


def compute_aspect(terrain):
    south, east = np.gradient(terrain)
    return np.degrees(np.arctan2(-east, south)) % 360


def compute_hillshade(terrain):
    south, east = np.gradient(terrain, CELL_SIZE)
    return (255 * (np.sqrt(0.5) + (east + south) / 2) / np.sqrt(1 + east**2 + south**2)).clip(0)


def make_clean_factors(rng, shape):
    """Return factors that have no fault, as (values, expected kind) by a description that is not their file name."""
    terrain = make_terrain(rng, shape)
    level = np.quantile(terrain, 0.1)
    lake_terrain = np.maximum(terrain, level)
    classes = make_classes(rng, shape)
    points = rng.random(shape) < 10 / terrain.size
    return {
        "elevation": (terrain, "continuous"),
        "elevation with a lake": (lake_terrain, "continuous"),
        "slope": (compute_slope(terrain), "continuous"),
        "slope in whole degrees": (compute_slope(terrain).round(), None),
        "hillshade": (compute_hillshade(terrain), "continuous"),
        "aspect": (compute_aspect(terrain), "aspect"),
        "aspect with flats": (np.where(terrain < level, -1, compute_aspect(terrain)), "aspect"),
        "curvature": (ndimage.laplace(terrain), "continuous"),
        "vegetation index": (make_terrain(rng, shape, -0.1, 0.9), "continuous"),
        "wetness index": (make_terrain(rng, shape, 0, 6.2), "continuous"),
        "distance to a unit": (CELL_SIZE * ndimage.distance_transform_edt(classes != 1), "continuous"),
        "capped distance": ((CELL_SIZE * ndimage.distance_transform_edt(~points)).clip(0, 200), "continuous"),
        "density": (ndimage.gaussian_filter(points * 100.0, 4, truncate=3), "continuous"),
        "catchment": (100 * (1 + rng.pareto(1, shape).round()), "continuous"),
        "classes": (classes, "categorical"),
        "classes from zero": (make_classes(rng, shape, range(6), 30), "categorical"),
        "land cover": (make_classes(rng, shape, (10, 20, 30, 40, 50, 80, 95)), "categorical"),
        "elevation bands": (np.digitize(terrain, np.quantile(terrain, [0.3, 0.6, 0.8])), "categorical"),
        "curvature classes": (np.sign(ndimage.laplace(terrain).round()), "categorical"),
    }
