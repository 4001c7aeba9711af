"""Grids in unusual CRSs, and surfaces whose true shape is known independently of the engine's geodesy."""

import numpy as np
from affine import Affine
from pyproj import CRS, Proj, Transformer
from scipy import ndimage

from headscarp.derived.settings import TerrainSettings
from headscarp.derived.terrain import derive_terrain
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import ArrayRaster

# The CRS, the longitude and latitude of the grid's centre, and the cell's width and height in the CRS's units.
GRID_CASES = {
    "utm": ("EPSG:32633", 15, 46, 30, 30),
    "utm far from its meridian": ("EPSG:32633", 20, 68, 30, 30),
    "oblong cells": ("EPSG:32717", -79, -4, 20, 35),
    "degrees": ("EPSG:4326", 10, 60, 1 / 3600, 1 / 3600),
    "web mercator": ("EPSG:3857", 170, -44, 40, 40),
    "feet": ("EPSG:2227", -122, 37.5, 100, 100),
    "polar, with north to one side": ("EPSG:3413", 50, 75, 30, 30),
    "across the antimeridian": ("EPSG:4326", 180, -17, 1 / 3600, 1 / 3600),
}


def make_case_grid(case_name, height, width):
    crs, longitude, latitude, cell_width, cell_height = GRID_CASES[case_name]
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(longitude, latitude)
    transform = Affine(cell_width, 0, x - cell_width * width / 2, 0, -cell_height, y + cell_height * height / 2)
    return Grid(CRS(crs).to_wkt(), transform, height, width)


def make_undistorted_grid(height, width, cell_size=30, latitude=45):
    """Return a grid whose scale and north direction are true to a few parts per million."""
    crs = CRS(proj="tmerc", lon_0=10, lat_0=latitude, datum="WGS84").to_wkt()
    transform = Affine(cell_size, 0, -cell_size * width / 2, 0, -cell_size, cell_size * height / 2)
    return Grid(crs, transform, height, width)


def compute_lonlat(grid):
    rows, columns = np.indices((grid.height, grid.width)) + 0.5
    return Transformer.from_crs(grid.crs, 4326, always_xy=True).transform(*(grid.transform @ (columns, rows)))


def compute_local_offsets(grid):
    """Return each cell's distances east and north of the central cell, in metres."""
    longitudes, latitudes = compute_lonlat(grid)
    centre = grid.height // 2, grid.width // 2
    local = Proj(proj="tmerc", lon_0=longitudes[centre], lat_0=latitudes[centre], datum="WGS84")
    return local(longitudes, latitudes)


def make_plane(grid, slope, aspect):
    east, north = compute_local_offsets(grid)
    downhill = east * np.sin(np.radians(aspect)) + north * np.cos(np.radians(aspect))
    return 100 - np.tan(np.radians(slope)) * downhill


def make_hills(height, width, seed=0):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal((height, width)), 4)
    return (1000 + 1200 * field).astype(np.float32)


def add_random_nodata(values, fraction, seed=0):
    return np.where(np.random.default_rng(seed).random(values.shape) < fraction, np.nan, values)


def derive_factor_values(grid, elevations, *names, **settings):
    """Return the values of the one terrain factor in `names`, or a list of arrays if there are several."""
    factors = derive_terrain(ArrayRaster(grid, elevations), TerrainSettings(factors=names, **settings))
    values = {factor.name: factor.raster.read() for factor in factors}
    return [values[name] for name in names] if names[1:] else values[names[0]]


def compute_angle_difference(first, second):
    return np.abs((first - second + 180) % 360 - 180)
