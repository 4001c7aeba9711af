"""Shaded relief and contours for a printed map."""

import math
from functools import cached_property

import numpy as np
import shapely
from contourpy import LineType, contour_generator
from PIL import Image
from scipy import ndimage

from headscarp.arrays import Floats, Geometries
from headscarp.cartography.canvas import LabelStyle, MapCanvas, Symbol, smooth_lines
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.graticule import round_interval_up
from headscarp.derived.hillshade import compute_hillshade
from headscarp.grids.align import align
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.rasters import ArrayRaster, Raster, save
from headscarp.progress import SILENT, Progress

CONTOUR_SYMBOL = Symbol("#5c34168c", 0.1)
INDEX_CONTOUR_SYMBOL = Symbol("#5c3416b3", 0.22)
CONTOURS_PER_INDEX = 5

_LABEL_STYLE = LabelStyle(6, "#5c3416", is_italic=True)
_LABEL_SPACING_MM = 170
_MIN_LABELED_LENGTH_MM = 45
_MIN_CONTOUR_LENGTH_MM = 2.5
# Three quarters of the ground has contours at least this far apart.
_MIN_CONTOUR_SPACING_MM = 0.8
_MIN_PIXEL_MM = 0.4
_MAX_PIXEL_MM = 1.5
_PADDING_PIXELS = 8
_SLOPE_SAMPLE_BLOCK_COUNT = 16
# Flat ground, whose illumination is 0.71, is nearly white, so that its colour matches the legend.
_ILLUMINATION_STOPS = (0, 0.71, 0.95)
_GRAY_STOPS = (178, 245, 255)


def select_contour_interval(dem: Raster, scale: int) -> float:
    """Return a round contour interval in metres that is legible at 1:`scale` and that the cells of `dem` support."""
    cell_width, cell_height = get_geodesic_metrics(dem.grid).cell_size
    block_gradients = [np.empty(0)]
    for index in np.random.default_rng(0).permutation(len(dem.grid.blocks)):
        elevations = dem.read(dem.grid.blocks[index])
        east, south = np.diff(elevations, axis=1)[:-1] / cell_width, np.diff(elevations, axis=0)[:, :-1] / cell_height
        gradients = np.hypot(east[::4, ::4], south[::4, ::4])
        if (gradients > 0).any():
            block_gradients.append(gradients[gradients > 0])
        if len(block_gradients) > _SLOPE_SAMPLE_BLOCK_COUNT:
            break
    gradients = np.concatenate(block_gradients)
    gradient = float(np.quantile(gradients, 0.75)) if gradients.size else 0
    return round_interval_up(max(gradient * _MIN_CONTOUR_SPACING_MM * scale / 1000, cell_width / 6, 0.5))


class Relief:
    """The elevations of `dem` in `frame`, at the DEM's resolution or at the finest that is visible on paper."""

    def __init__(self, dem: Raster, frame: MapFrame, progress: Progress = SILENT) -> None:
        self._frame = frame
        cell_mm = min(get_geodesic_metrics(dem.grid).cell_size) * 1000 / frame.scale
        pixel_mm = np.clip(cell_mm, _MIN_PIXEL_MM, min(frame.width_mm, frame.height_mm))
        self._grid = frame.get_grid(pixel_mm, _PADDING_PIXELS)
        self._pixel_mm = self._grid.transform.a / frame.units_per_mm
        self._elevations = save(align(dem, self._grid, "continuous"), progress=progress).read()

    def render_shade(self, size: tuple[int, int]) -> Image.Image:
        """Return the shaded relief as a grey image of `size` that covers the frame. It is white without elevations."""
        illumination = compute_hillshade(ArrayRaster(self._grid, self._elevations)).read()
        grays = np.nan_to_num(np.interp(illumination, _ILLUMINATION_STOPS, _GRAY_STOPS), nan=255).astype(np.uint8)
        padding = _PADDING_PIXELS
        box = padding, padding, self._grid.width - padding, self._grid.height - padding
        return Image.fromarray(grays).resize(size, Image.Resampling.BICUBIC, box)

    def trace_contours(self, interval: float, progress: Progress = SILENT) -> dict[float, Geometries]:
        """Return the lines, in paper coordinates, of each elevation that is a multiple of `interval`."""
        elevations = self._smoothed_elevations
        if np.isnan(elevations).all():
            return {}
        to_paper = ~self._frame.transform @ self._grid.transform
        x = to_paper.c + to_paper.a * np.linspace(0.5, self._grid.width - 0.5, elevations.shape[1])
        y = to_paper.f + to_paper.e * np.linspace(0.5, self._grid.height - 0.5, elevations.shape[0])
        generator = contour_generator(x, y, elevations, line_type=LineType.ChunkCombinedOffset)
        steps = range(math.floor(np.nanmin(elevations) / interval) + 1, math.ceil(np.nanmax(elevations) / interval))
        contours = {}
        for step in progress.track_items(steps, len(steps)):
            # The offset keeps the rounding noise of a lake or a sea at a round elevation from becoming contours.
            (vertices,), (offsets,) = generator.lines((step + 1e-3) * interval)  # type: ignore[misc]
            if vertices is not None and offsets is not None:
                lines = shapely.linestrings(vertices, indices=np.arange(len(offsets) - 1).repeat(np.diff(offsets)))
                lines = lines[shapely.length(lines) >= _MIN_CONTOUR_LENGTH_MM]
                contours[step * interval] = smooth_lines(lines) if self._pixel_mm > 0.7 else lines
        return contours

    @cached_property
    def _smoothed_elevations(self) -> Floats:
        """The elevations without single-cell noise, interpolated by a cubic spline if the cells are large on paper."""
        is_valid = ~np.isnan(self._elevations)
        weights = ndimage.gaussian_filter(is_valid.astype(np.float32), 0.6)
        smoothed = ndimage.gaussian_filter(np.nan_to_num(self._elevations), 0.6) / np.where(weights, weights, 1)
        zoom = math.ceil(self._pixel_mm / _MAX_PIXEL_MM)
        if zoom > 1 and is_valid.any():
            nearest_valid = ndimage.distance_transform_edt(weights == 0, return_distances=False, return_indices=True)
            smoothed = ndimage.zoom(smoothed[tuple(nearest_valid)], zoom, mode="nearest")
            is_valid = ndimage.zoom(is_valid, zoom, order=0, mode="nearest")
        return np.where(is_valid, smoothed, np.nan)


def draw_contours(
    canvas: MapCanvas, contours: dict[float, Geometries], interval: float, progress: Progress = SILENT
) -> None:
    """Draw `contours`, which are `interval` apart, with a heavier line for the index contours."""
    for elevation, lines in progress.track_items(contours.items(), len(contours)):
        canvas.draw_geometries(lines, INDEX_CONTOUR_SYMBOL if _is_index(elevation, interval) else CONTOUR_SYMBOL)


def label_contours(
    canvas: MapCanvas, contours: dict[float, Geometries], interval: float, progress: Progress = SILENT
) -> None:
    """Label the index contours among `contours`, or all of them if fewer than two are index contours."""
    elevations = [elevation for elevation in contours if _is_index(elevation, interval)]
    elevations = elevations if len(elevations) >= 2 else list(contours)
    for elevation in progress.track_items(elevations, len(elevations)):
        lines = contours[elevation]
        for line in lines[shapely.length(lines) >= _MIN_LABELED_LENGTH_MM]:
            canvas.label_line(f"{elevation:g}", line, _LABEL_STYLE, _LABEL_SPACING_MM)


def _is_index(elevation: float, interval: float) -> bool:
    return round(elevation / interval) % CONTOURS_PER_INDEX == 0
