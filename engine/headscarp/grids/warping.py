"""Resampling of a raster between any two grids, with the same coordinate transformation as vector layers use."""

import math

import numpy as np
from affine import Affine
from rasterio.crs import CRS
from rasterio.enums import Resampling
from rasterio.warp import reproject

from headscarp.arrays import Floats
from headscarp.grids.grid import Grid, Window
from headscarp.grids.rasters import ArrayRaster, Raster

# The largest source window that is read at once.
MAX_SOURCE_CELLS = 2**24
# The tolerance of approximate transformations, as a fraction of a target cell.
MAX_POSITION_ERROR = 0.05
LATTICE_SIZE = 17
_COLUMN_FRACTIONS, _ROW_FRACTIONS = np.indices((LATTICE_SIZE, LATTICE_SIZE)).reshape(2, -1) / (LATTICE_SIZE - 1)
_LOCAL_CRS = CRS.from_wkt('LOCAL_CS["cells",UNIT["metre",1]]')


def build_lattice(window: Window) -> tuple[Floats, Floats]:
    """Return the rows and columns of `LATTICE_SIZE`² nodes that span `window`, in column-major order."""
    return window.row + window.height * _ROW_FRACTIONS, window.column + window.width * _COLUMN_FRACTIONS


def transform_lattice(source: Grid, target: Grid, window: Window) -> tuple[Floats, Floats]:
    """Return the fractional rows and columns in `source` of the lattice that spans `window` of `target`."""
    return source.transform_to_cells(*target.cells_to_map(*build_lattice(window)), target.crs)


def compute_cell_area_ratio(source: Grid, target: Grid) -> float:
    """Return the area of the central cell of `target`, measured in cells of `source`."""
    rows, columns = transform_lattice(source, target, Window(target.height // 2, target.width // 2, 1, 1))
    lower_left = LATTICE_SIZE - 1
    height = float(np.hypot(rows[lower_left] - rows[0], columns[lower_left] - columns[0]))
    width = float(np.hypot(rows[-1] - rows[lower_left], columns[-1] - columns[lower_left]))
    return height * width


def find_source_window(source: Grid, target: Grid, window: Window) -> Window | None:
    """Return the padded window of `source` that covers `window` of `target`, or None if they do not overlap."""
    return find_bounding_window(np.stack(transform_lattice(source, target, window)), source)


def find_bounding_window(cell_coordinates: Floats, source: Grid) -> Window | None:
    """Return the window of `source` that contains `cell_coordinates`, of shape (2, points), padded by two cells.

    Non-finite points are ignored. The result is None if the window lies outside `source`.
    """
    cell_coordinates = cell_coordinates[:, np.isfinite(cell_coordinates).all(axis=0)]
    if not cell_coordinates.size:
        return None
    row, column = (math.floor(low) for low in cell_coordinates.min(axis=1))
    bottom, right = (math.ceil(high) for high in cell_coordinates.max(axis=1))
    return Window(row, column, bottom - row, right - column).with_padding(2).intersect_with(source.window)


def warp_window(raster: Raster, grid: Grid, window: Window, method: Resampling) -> Floats:
    """Return the values of `raster` in `window` of `grid`, resampled by `method`.

    The window is bisected recursively until an affine transform approximates each part accurately.
    """
    values = np.full(window.shape, np.nan, raster.dtype)
    cell_coordinates = np.stack(transform_lattice(raster.grid, grid, window))
    source = find_bounding_window(cell_coordinates, raster.grid)
    if not source:
        return values
    if source.height * source.width > MAX_SOURCE_CELLS and values.size > 1:
        parts = _bisect_window(window)
        part_raster = raster
    elif to_source := _fit_affine(window, cell_coordinates):
        _resample_into(raster.read(source), Affine.translation(-source.column, -source.row) @ to_source, values, method)
        return values
    elif values.size > 1:
        # Both halves are warped from an in-memory copy, so the source cells are read only once.
        parts = _bisect_window(window)
        part_raster = ArrayRaster(raster.grid.get_subgrid(source), raster.read(source), raster.dtype)
    else:
        # A cell that crosses the seam of a global grid has no affine approximation, so it is sampled at its centre.
        row, column = np.floor(cell_coordinates[:, cell_coordinates.shape[1] // 2])
        return raster.read(Window(int(row), int(column), 1, 1)) if np.isfinite(row + column) else values
    for part in parts:
        values[part.get_slices_in(window)] = warp_window(part_raster, grid, part, method)
    return values


def _fit_affine(window: Window, cell_coordinates: Floats) -> Affine | None:
    """Fit a transform from the cells of `window` to source cells, or return None if its error is too large.

    GDAL receives this transform instead of the CRSs. Otherwise it would select its own datum shift for each window, and
    rasters would be misaligned with each other and with vector layers.
    """
    rows, columns = build_lattice(window)
    target_points = np.column_stack([columns - window.column, rows - window.row, np.ones_like(rows)])
    source_points = cell_coordinates[::-1].T
    if not np.isfinite(source_points).all():
        return None
    coefficients = np.linalg.lstsq(target_points, source_points)[0]
    # Rounding keeps a cell's centre that lies on a source cell's edge on the same side in every window.
    fit = Affine(*coefficients.T.ravel().round(9))
    error = np.abs(target_points @ coefficients - source_points).max()
    return fit if error < max(MAX_POSITION_ERROR * math.sqrt(abs(fit.determinant)), 1e-4) else None


def _resample_into(source: Floats, to_source: Affine, values: Floats, method: Resampling) -> None:
    if method == Resampling.nearest:
        return _resample_nearest(source, to_source, values)
    # GDAL treats an identity transform as missing, so both transforms are scaled.
    scale = Affine.scale(2, -2)
    reproject(
        source,
        values,
        src_transform=scale,
        src_crs=_LOCAL_CRS,
        src_nodata=np.nan,
        dst_transform=scale @ to_source,
        dst_crs=_LOCAL_CRS,
        dst_nodata=np.nan,
        resampling=method,
        # GDAL would size the bilinear kernel from each window's own extent, which leaves seams.
        **({"XSCALE": 1, "YSCALE": 1} if method == Resampling.bilinear else {}),
    )
    return None


def _resample_nearest(source: Floats, to_source: Affine, values: Floats) -> None:
    """Fill `values` as GDAL's nearest-neighbour resampling would, without its milliseconds of set-up time.

    A centre that lies exactly on a cell edge takes the cell with the higher index.
    """
    target_rows = np.arange(values.shape[0])[:, None] + 0.5
    target_columns = np.arange(values.shape[1]) + 0.5
    a, b, c, d, e, f = to_source[:6]
    # Positions outside the source are clipped to a border of NaN.
    rows = (d * target_columns + (e * target_rows + f + 1 + 1e-10)).clip(0, source.shape[0] + 1).astype(np.intp)
    columns = (a * target_columns + (b * target_rows + c + 1 + 1e-10)).clip(0, source.shape[1] + 1).astype(np.intp)
    padded = np.pad(source, 1, constant_values=np.nan)
    padded.take(rows * padded.shape[1] + columns, out=values, mode="clip")


def _bisect_window(window: Window) -> tuple[Window, Window]:
    row, column, height, width = window
    if height > width:
        half = height // 2
        return Window(row, column, half, width), Window(row + half, column, height - half, width)
    half = width // 2
    return Window(row, column, height, half), Window(row, column + half, height, width - half)
