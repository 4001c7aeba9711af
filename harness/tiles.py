"""Compute the web-mercator tile of a location, independently of the code under test."""

import math


def get_tile_indices(lon: float, lat: float, z: int) -> tuple[int, int]:
    x, y = (lon + 180) / 360, (1 - math.asinh(math.tan(math.radians(lat))) / math.pi) / 2
    return int(x * 2**z), int(y * 2**z)


def get_tile_path(lon: float, lat: float, z: int = 12) -> str:
    return "tiles/{}/{}/{}.png".format(z, *get_tile_indices(lon, lat, z))
