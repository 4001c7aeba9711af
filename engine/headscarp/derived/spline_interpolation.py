"""Interpolation of a smooth surface through scattered heights, such as the vertices of contours.

The surface z is a thin-plate spline under tension. It minimises

    w Σ (z(pᵢ) − hᵢ)² + Σ (z_xx² + 2 z_xy² + z_yy²) + t Σ (z_x² + z_y²)

over the cells of a grid. Unlike a triangulation, it has no flat terraces where a contour bends. Conjugate gradients
remove short waves quickly and long waves slowly, so each grid starts from the solution on one that is half as fine.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from headscarp.arrays import Floats
from headscarp.progress import SILENT, Progress

_DATA_WEIGHT = 10
# Tension keeps the surface from overshooting far from the data. This value acts over about 1/√t cells.
_TENSION = 0.003
_COARSEST_SIZE = 16
_ITERATION_COUNT = 60


def interpolate_spline(
    rows: Floats, columns: Floats, heights: Floats, shape: tuple[int, int], progress: Progress = SILENT
) -> Floats:
    """Return the surface of `shape` through `heights`. `rows` and `columns` are fractional, with centres at +0.5."""
    mean_height = heights.mean()
    surface = np.zeros((1, 1), np.float32)
    for level in range(max(0, int(np.log2(min(shape) / _COARSEST_SIZE))), -1, -1):
        step = 2**level
        level_shape = -(-shape[0] // step), -(-shape[1] // step)
        surface = ndimage.affine_transform(surface, np.eye(2) / 2, -0.25, level_shape, order=1, mode="nearest")
        sampling = _build_sampling_matrix(rows / step - 0.5, columns / step - 0.5, level_shape)
        # A coarse level has few cells, so more iterations on it cost little.
        iteration_count = _ITERATION_COUNT * min(2 * level + 1, 8)
        surface = _solve_level(surface, sampling, heights - mean_height, _TENSION * step**2, iteration_count)
        progress.report(0.25**level)
    return surface + np.float32(mean_height)


def _build_sampling_matrix(rows: Floats, columns: Floats, shape: tuple[int, int]) -> csr_array:
    """Return the matrix that samples a flattened surface bilinearly, with cell centres at integer coordinates."""
    top, left = (
        np.clip(np.floor(values), 0, size - 2).astype(np.int64)
        for values, size in zip((rows, columns), shape, strict=True)
    )
    row_weights, column_weights = (np.column_stack([1 - offsets, offsets]) for offsets in (rows - top, columns - left))
    weights = (row_weights[:, :, None] * column_weights[:, None, :]).astype(np.float32)
    indices = (top * shape[1] + left)[:, None] + [0, 1, shape[1], shape[1] + 1]
    return csr_array((weights.ravel(), indices.ravel(), 4 * np.arange(len(rows) + 1)), (len(rows), shape[0] * shape[1]))


def _solve_level(start: Floats, sampling: csr_array, heights: Floats, tension: float, iteration_count: int) -> Floats:
    # The samples in one cell share its weight, so that dense vertices do not count for more.
    density = sampling @ abs(sampling).sum(axis=0)
    weights = (_DATA_WEIGHT / np.maximum(density, 1)).astype(np.float32)
    data_term = (sampling.T @ (sampling * weights[:, None])).tocsr()

    def apply_energy(flat_surface: Floats) -> Floats:
        surface = flat_surface.reshape(start.shape)
        result = (data_term @ flat_surface).reshape(start.shape)
        for axis in (0, 1):
            slopes = np.diff(surface, axis=axis)
            forces = np.float32(tension) * slopes
            for second_axis in (0, 1):
                _add_transposed_difference(forces, np.diff(slopes, axis=second_axis), second_axis)
            _add_transposed_difference(result, forces, axis)
        return result.ravel()

    size = (start.size, start.size)
    # The smoothness terms contribute 20 + 4t to the diagonal.
    diagonal = data_term.diagonal() + np.float32(20 + 4 * tension)
    solution, _ = cg(
        LinearOperator(size, apply_energy, dtype=np.float32),
        sampling.T @ (weights * heights.astype(np.float32)),
        start.ravel(),
        rtol=1e-6,
        maxiter=iteration_count,
        M=LinearOperator(size, lambda residual: residual / diagonal, dtype=np.float32),
    )
    return solution.reshape(start.shape)


def _add_transposed_difference(target: Floats, differences: Floats, axis: int) -> None:
    """Add Dᵀ `differences` to `target`, where D is the forward difference along `axis`."""
    target, differences = np.moveaxis(target, axis, 0), np.moveaxis(differences, axis, 0)
    target[1:] += differences
    target[:-1] -= differences
