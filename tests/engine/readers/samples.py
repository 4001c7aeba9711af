"""Synthetic tables of points, and their import beside a DEM."""

import csv

import numpy as np
from pyproj import Transformer

from headscarp.grids.crs import parse_crs
from headscarp.readers.georeferencing_checks import LayerExtent, check_georeferencing
from headscarp.readers.options import LayerOptions
from tests.engine.readers.reading import read_all_layers

CENTER = (115.635, 26.19)


def make_lonlat_points(count, seed=0, center=CENTER):
    """Return `count` points with six decimals, within 0.02° of `center`."""
    return (np.random.default_rng(seed).uniform(-0.02, 0.02, (count, 2)) + center).round(6)


def project_points(points, crs):
    return np.column_stack(Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(*points.T))


def write_table(path, points, header=("lon", "lat"), encoding="utf-8", **columns):
    """Write a CSV whose rows have the cells of `points`, followed by `columns`."""
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerows([[*header, *columns]] if header else [])
        writer.writerows([*point, *values] for point, *values in zip(points, *columns.values(), strict=True))
    return path


def get_extent(layer):
    return LayerExtent(layer.name, layer.role, layer.options, layer.bounds, layer.crs, layer.is_vector)


def read_beside_dem(path, points, dem_crs, **options):
    """Return the inventory at `path` and its question, in a project whose DEM in `dem_crs` covers `points`."""
    projected = project_points(points, dem_crs)
    bounds = (*projected.min(axis=0).tolist(), *projected.max(axis=0).tolist())
    dem = LayerExtent("dem", "dem", LayerOptions(), bounds, parse_crs(dem_crs), is_vector=False)
    (layer,) = read_all_layers(path, "inventory", **options)
    location_question = check_georeferencing([dem, get_extent(layer)])[1] if layer.bounds else None
    return layer, location_question or layer.audit.question
