"""Annual clear-sky irradiation, by the direction from which it arrives."""

import math
from functools import cache

import numpy as np

from headscarp.arrays import Floats

# A horizon with tangent t has the level HORIZON_LEVEL_COUNT × t / (1 + t), so the kernel needs no arctangent.
HORIZON_LEVEL_COUNT = 48

_SOLAR_CONSTANT = 1.361  # kW/m²
_HOURS_PER_YEAR = 8766
_AXIAL_TILT = math.radians(23.44)
_DAY_SAMPLES, _HOUR_SAMPLES = 24, 192
_SKY_AZIMUTH_SAMPLES, _SKY_ALTITUDE_SAMPLES = 96, 45


def compute_irradiation_table(
    latitude: float, azimuths: Floats, transmissivity: float, diffuse_fraction: float
) -> Floats:
    """Tabulate the annual irradiation at `latitude` from above each horizon level, around each of `azimuths`.

    The result has shape (azimuths, HORIZON_LEVEL_COUNT + 2, 3). Each entry is a vector east, north and up, in kWh/m²,
    whose dot product with a surface's unit normal is the energy that the surface receives. Angles are in radians.
    Irradiation from between two azimuths is divided linearly between them.

    `transmissivity` is the fraction of the beam that reaches the surface when the sun is overhead, and
    `diffuse_fraction` is the diffuse fraction of the radiation on open, level terrain.
    """
    direct = _compute_direct_irradiation(latitude, transmissivity)
    diffuse = _compute_diffuse_irradiation() * direct[2].sum() * diffuse_fraction / (1 - diffuse_fraction)
    irradiation = np.concatenate([direct, diffuse], axis=1)
    irradiation = irradiation.compress(irradiation[2] > 0, axis=1)
    east, north, up = irradiation
    order = np.argsort(azimuths)
    azimuth_count = len(azimuths)
    sector_edges = np.append(azimuths[order], azimuths.min() + 2 * np.pi) - azimuths.min()
    sector = np.interp(
        (np.arctan2(east, north) - azimuths.min()) % (2 * np.pi), sector_edges, np.arange(azimuth_count + 1)
    )
    # Half a level is subtracted so that a horizon at the altitude of a source blocks half of it.
    level = np.maximum(HORIZON_LEVEL_COUNT * up / (up + np.hypot(east, north)) - 0.5, 0)
    table = np.zeros((3, azimuth_count * (HORIZON_LEVEL_COUNT + 2)))
    lower_sector, lower_level = sector.astype(int), level.astype(int)
    sector_fraction, level_fraction = sector - lower_sector, level - lower_level
    for sector_offset, sector_weight in enumerate((1 - sector_fraction, sector_fraction)):
        row_starts = order.take(lower_sector + sector_offset, mode="wrap") * (HORIZON_LEVEL_COUNT + 2)
        for level_offset, level_weight in enumerate((1 - level_fraction, level_fraction)):
            flat_index = row_starts + np.minimum(lower_level + level_offset, HORIZON_LEVEL_COUNT - 1)
            weighted = irradiation * (sector_weight * level_weight)
            table += [np.bincount(flat_index, component, table.shape[1]) for component in weighted]
    return table.T.reshape(azimuth_count, HORIZON_LEVEL_COUNT + 2, 3)[:, ::-1].cumsum(axis=1)[:, ::-1]


def _compute_direct_irradiation(latitude: float, transmissivity: float) -> Floats:
    """Return the vectors S τ^m towards the sun over a year, for air mass m = 1 / sin(altitude) and a circular orbit."""
    ecliptic_longitude = (np.arange(_DAY_SAMPLES)[:, None] + 0.5) / _DAY_SAMPLES * np.pi - np.pi / 2
    declination = np.arcsin(math.sin(_AXIAL_TILT) * np.sin(ecliptic_longitude))
    hour_angle = (np.arange(_HOUR_SAMPLES) + 0.5) / _HOUR_SAMPLES * 2 * np.pi
    polar = np.sin(declination)
    meridian = np.cos(declination) * np.cos(hour_angle)
    east = -np.cos(declination) * np.sin(hour_angle)
    north = math.cos(latitude) * polar - math.sin(latitude) * meridian
    up = math.sin(latitude) * polar + math.cos(latitude) * meridian
    directions = np.stack([east, north, up])[:, up > 0]
    hours_per_sample = _HOURS_PER_YEAR / (_DAY_SAMPLES * _HOUR_SAMPLES)
    irradiation: Floats = directions * _SOLAR_CONSTANT * hours_per_sample * transmissivity ** (1 / directions[2])
    return irradiation


@cache
def _compute_diffuse_irradiation() -> Floats:
    """Return the vectors of an isotropic sky, scaled so that a level surface receives a total of 1."""
    azimuth, altitude = np.meshgrid(
        (np.arange(_SKY_AZIMUTH_SAMPLES) + 0.5) / _SKY_AZIMUTH_SAMPLES * 2 * np.pi,
        (np.arange(_SKY_ALTITUDE_SAMPLES) + 0.5) / _SKY_ALTITUDE_SAMPLES * np.pi / 2,
    )
    directions = np.stack([np.cos(altitude) * np.sin(azimuth), np.cos(altitude) * np.cos(azimuth), np.sin(altitude)])
    irradiation = (directions * np.cos(altitude)).reshape(3, -1)
    normalized: Floats = irradiation / irradiation[2].sum()
    return normalized
