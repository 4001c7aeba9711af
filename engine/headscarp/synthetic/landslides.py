"""Synthetic landslides, sampled from a known susceptibility."""

from collections.abc import Mapping

import numpy as np
import shapely

from headscarp.arrays import Floats, Geometries
from headscarp.grids.grid import Grid
from headscarp.synthetic.noise import generate_noise, standardize_values
from headscarp.synthetic.thematic_factors import ROCK_WEAKNESS

_MEAN_AREA_CELLS = 13
_VERTEX_COUNT = 16
# This exceeds the longest semi-axis of a landslide, so every landslide lies inside the grid.
_MARGIN_CELLS = 12


def compute_log_susceptibility(rng: np.random.Generator, factors: Mapping[str, np.ndarray], cell_size: float) -> Floats:
    """Return the logarithm of each cell's relative probability of failure, from the arrays in `factors`.

    It peaks at a slope of 36°. Rainfall has most effect on weak rock, and roads have an effect only nearby. A smooth
    random term, whose scale depends on `cell_size` in metres, represents causes that no factor records.
    """
    slope, weakness = factors["slope"], ROCK_WEAKNESS[factors["lithology"]]
    slope_response = np.exp(-(((slope - 36) / 13) ** 2))
    log_susceptibility: Floats = (
        4.8 * slope_response
        + 1.3 * weakness
        + 0.4 * standardize_values(factors["rainfall"]) * (1 + weakness)
        + 1.8 * np.exp(-factors["distance_to_roads"] / 250)
        - 0.6 * standardize_values(factors["ndvi"])
        - 0.4 * np.tanh(factors["plan_curvature"])
        - 0.4 * np.cos(np.radians(factors["aspect"] - 20)) * slope_response
        + 0.5 * generate_noise(rng, slope.shape, 600 / cell_size)
    )
    return log_susceptibility


def sample_landslides(
    rng: np.random.Generator, grid: Grid, log_susceptibility: Floats, aspect: Floats, count: int
) -> Geometries:
    """Sample `count` disjoint landslide polygons on `grid`, with probability proportional to exp(`log_susceptibility`).

    Each is elongated along its `aspect`, in degrees, and is widest at its toe. The areas are log-normal.
    """
    interior = log_susceptibility[_MARGIN_CELLS:-_MARGIN_CELLS, _MARGIN_CELLS:-_MARGIN_CELLS]
    weights = np.exp(interior.ravel().astype(np.float64))
    areas = rng.lognormal(0, 0.7, count).clip(0.15, 6)
    areas *= _MEAN_AREA_CELLS * count / max(areas.sum(), 1e-9)
    outlines = np.empty(count, object)
    accepted_count = 0
    for cell in rng.choice(interior.size, 20 * count, p=weights / weights.sum()):
        row, column = (index + _MARGIN_CELLS for index in divmod(int(cell), interior.shape[1]))
        row_offsets, column_offsets = _generate_outline(
            rng, areas[accepted_count], float(np.radians(aspect[row, column]))
        )
        outline = shapely.Polygon(
            np.column_stack(grid.cells_to_map(row + 0.5 + row_offsets, column + 0.5 + column_offsets))
        )
        if not shapely.intersects(outlines[:accepted_count], outline).any():
            outlines[accepted_count] = outline
            accepted_count += 1
            if accepted_count == count:
                break
    if accepted_count < count:
        raise ValueError(f"Only {accepted_count} of count={count} landslides fit. Ask for fewer, or for a larger grid.")
    return outlines


def _generate_outline(rng: np.random.Generator, area_cells: float, aspect: float) -> tuple[Floats, Floats]:
    """Return the row and column offsets of an outline's vertices from its centre. `aspect` is in radians."""
    angles = np.linspace(0, 2 * np.pi, _VERTEX_COUNT, endpoint=False)
    radii = rng.uniform(0.9, 1.1, _VERTEX_COUNT)
    downslope = radii * np.cos(angles) * rng.uniform(1.6, 2.8)
    lateral = radii * np.sin(angles) * (1 + 0.25 * np.cos(angles))
    scale = np.sqrt(area_cells / shapely.Polygon(np.column_stack([downslope, lateral])).area)
    east = np.sin(aspect) * scale
    north = np.cos(aspect) * scale
    return lateral * east - downslope * north, downslope * east + lateral * north
