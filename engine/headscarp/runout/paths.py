"""Store the directions by which runout reaches each cell, and trace a path back from a cell to its source.

A raster of steps has one field of four bits for each grade, starting with the lowest. A field is 0 if its grade does
not reach the cell, and otherwise 1 plus the direction of the step into the cell. This module imports no numba, so that
the API process can trace paths.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from headscarp.arrays import Bytes, Integers
from headscarp.grids.geodesy import get_geodesic_metrics
from headscarp.grids.grid import Window
from headscarp.grids.rasters import Raster
from headscarp.runout.settings import RunoutGrade

_FIELD_BITS = 4
# The row and column offsets of the directions, in the order that `priority_flood` gives them.
_STEP_OFFSETS = [offsets for offsets in product((-1, 0, 1), repeat=2) if any(offsets)]
_READ_SIZE = 128


@dataclass(frozen=True)
class RunoutPath:
    """A path from a source to a reached cell."""

    grade: RunoutGrade
    rows: Integers
    """The row of each cell on the path. The source is first, and the reached cell is last."""
    columns: Integers
    length: float
    """The horizontal length along the path, in metres."""


def get_field_mask(grade: RunoutGrade) -> int:
    """Return the bits of the field of `grade`."""
    return (2**_FIELD_BITS - 1) << _get_field_shift(grade)


def pack_steps(fields: Bytes, grade: RunoutGrade) -> Integers:
    """Shift `fields` to the position of `grade`, as uint16."""
    return fields.astype(np.uint16) << _get_field_shift(grade)


def get_grades(steps: Integers) -> Bytes:
    """Return the highest `RunoutGrade` that reaches each cell of `steps`."""
    grades = np.zeros(steps.shape, np.uint8)
    for grade in list(RunoutGrade)[1:]:
        grades += steps >= 1 << _get_field_shift(grade)
    return grades


def trace_path(steps: Raster, row: int, column: int) -> RunoutPath | None:
    """Return the path in `steps` to the cell at `row` and `column`, or None if no runout reaches that cell.

    The path starts at the source whose energy line is highest above the cell, among those of the cell's grade. It may
    pass through lower sources, from the last of which the grade's length is measured.
    """

    @cache
    def read_window(window: Window) -> Integers:
        return np.nan_to_num(steps.read(window)).astype(np.uint16)

    def read_steps(row: int, column: int) -> Integers:
        window = Window(row - row % _READ_SIZE, column - column % _READ_SIZE, _READ_SIZE, _READ_SIZE)
        return read_window(window)[row - window.row, column - window.column]

    grade = RunoutGrade(int(get_grades(read_steps(row, column))))
    if grade == RunoutGrade.NONE:
        return None
    # Steps that were routed in separate tiles could form a cycle, so the cells are kept as an ordered set.
    cells: dict[tuple[int, int], None] = {}
    while (row, column) not in cells:
        cells[row, column] = None
        if field := (int(read_steps(row, column)) & get_field_mask(grade)) >> _get_field_shift(grade):
            row_offset, column_offset = _STEP_OFFSETS[field - 1]
            row, column = row - row_offset, column - column_offset
    rows, columns = np.array(list(reversed(cells))).T
    positions = get_geodesic_metrics(steps.grid).compute_geocentric_positions(rows, columns)
    return RunoutPath(grade, rows, columns, float(np.linalg.norm(np.diff(positions, axis=0), axis=1).sum()))


def _get_field_shift(grade: RunoutGrade) -> int:
    return _FIELD_BITS * (grade - 1)
