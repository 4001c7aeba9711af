"""Finding a table's header and the columns that locate its records, or asking for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from headscarp.formatting import format_quoted_names
from headscarp.readers.audit import AmbiguousInputError, Choice, Question
from headscarp.readers.options import LayerOptions
from headscarp.readers.tabular.coordinate_columns import (
    SHAPE_PATTERN,
    CoordinateColumns,
    find_header_row,
    is_coordinate_cell,
    is_data_row,
    list_coordinate_columns,
)
from headscarp.readers.tabular.number_parsing import parse_coordinate
from headscarp.readers.tabular.rows import TextRows

_MAX_CHOICES = 12


@dataclass(frozen=True)
class TableLayout:
    """The header of a table, and the columns of x and y."""

    header: list[str]
    first_row_index: int
    """The index of the row after the header, or of the first record if the table has no header."""
    x: list[int]
    """One column, or those of degrees, minutes and any seconds. A column of shapes is both `x` and `y`."""
    y: list[int]
    is_geographic: bool
    projected_pair: tuple[int, int] | None = None
    """The columns of eastings and northings, if the table has those besides its longitudes and latitudes."""

    @property
    def names(self) -> list[str]:
        """A distinct name for each column."""
        return _make_distinct(self.header)


def find_table_layout(name: str, rows: TextRows, options: LayerOptions) -> TableLayout:
    """Return the layout of the table `name` from its leading `rows`, or raise `AmbiguousInputError`."""
    header, first_row_index = _find_header(rows, options)
    records = [row for row in rows[first_row_index:] if sum(any(map(str.isdigit, cell)) for cell in row) >= 1]
    records = [row for row in records if is_data_row(row)] or records
    samples = [[row[index] for row in records if index < len(row) and row[index]] for index in range(len(header))]
    names = _make_distinct(header)
    candidates = list_coordinate_columns(header, options) or list_coordinate_columns(names, options)
    if options.x_field and options.y_field:
        candidates = candidates or _find_by_position(options.x_field, options.y_field, len(header))
    else:
        shape_columns = [index for index, cells in enumerate(samples) if cells and all(map(SHAPE_PATTERN.match, cells))]
        # A column that is named for shapes is used if it holds them, or if there is nothing else.
        named_shapes = [columns for columns in candidates if columns.x == columns.y]
        valid_shapes = [columns for columns in named_shapes if set(columns.x) <= set(shape_columns)]
        other_shapes = [CoordinateColumns(shape_columns, shape_columns, False)] if shape_columns else []
        pairs = [columns for columns in candidates if columns.x != columns.y]
        candidates = valid_shapes + pairs + other_shapes + named_shapes
    if not candidates:
        raise _create_columns_error(name, names, samples, None)
    columns = candidates[0]
    x, y = (_list_angle_columns(samples, indices[0]) for indices in (columns.x, columns.y))
    if len(x) == 1 or len(x) != len(y) or set(x) & set(y):
        x, y = x[:1], y[:1]
    # Names such as "lon (deg)" and "lon (min)" all match, and are one angle.
    if not (options.x_field and options.y_field) and (set(columns.x) - set(x) or set(columns.y) - set(y)):
        raise _create_columns_error(name, names, samples, columns)
    projected_pairs = [(pair.x[0], pair.y[0]) for pair in candidates[1:] if pair.x != pair.y]
    projected_pair = projected_pairs[0] if columns.is_geographic and projected_pairs else None
    return TableLayout(header, first_row_index, x, y, columns.is_geographic or len(x) > 1, projected_pair)


def _find_header(rows: TextRows, options: LayerOptions) -> tuple[list[str], int]:
    """Return the header and the index of the row after it. Without a header, the columns are named by position."""
    header_index = find_header_row(rows, options)
    if header_index is None:
        first_record_index = next((index for index, row in enumerate(rows) if is_data_row(row)), len(rows))
        # The header is the fullest of the rows above the records.
        cell_counts = [sum(map(bool, row)) for row in rows[: first_record_index + 1]]
        header_index = max(range(first_record_index), key=cell_counts.__getitem__, default=None)
        if header_index is None or cell_counts[header_index] < min(cell_counts[-1], 2):
            return [f"column {index + 1}" for index in range(len(rows[first_record_index]))], first_record_index
    return rows[header_index], header_index + 1


def _make_distinct(header: Sequence[str]) -> list[str]:
    return [
        name if name and header.index(name) == index else f"{name or 'column'} {index + 1}"
        for index, name in enumerate(header)
    ]


def _find_by_position(x_field: str, y_field: str, width: int) -> list[CoordinateColumns]:
    positions = {str(index + 1): index for index in range(width)}
    if x_field in positions and y_field in positions:
        return [CoordinateColumns([positions[x_field]], [positions[y_field]], False)]
    return []


def _list_angle_columns(samples: TextRows, first: int) -> list[int]:
    """Return `first`, and if it holds whole degrees, the columns of minutes and seconds that follow it."""

    def has_only(index: int, pattern: str, maximum: int) -> bool:
        matches = [re.fullmatch(rf"({pattern})\D{{0,2}}", cell) for cell in samples[index : index + 1][0]]
        return bool(matches) and all(match and abs(float(match[1].replace(",", "."))) <= maximum for match in matches)

    columns = [first]
    while (
        len(columns) < 3
        and columns[-1] + 1 < len(samples)
        and has_only(columns[-1], r"-?\d+(?:[.,]0+)?", 180)
        and has_only(columns[-1] + 1, r"\d+(?:[.,]\d+)?", 60)
    ):
        columns.append(columns[-1] + 1)
    return columns


def _create_columns_error(
    name: str, names: list[str], samples: TextRows, named: CoordinateColumns | None
) -> AmbiguousInputError:
    """Create the question about the coordinate columns. `named` are those with conventional names, if there are any."""
    if named and not _list_angle_pairs(samples):
        pairs = list(zip(named.x, named.y, strict=False))
    else:
        pairs = [pair for first, second in _list_column_pairs(samples) for pair in ((first, second), (second, first))]
    choices = []
    for x, y in pairs:
        if not (samples[x] and samples[y]):
            continue
        x_value, y_value = (abs(_parse_sample(samples[index][0]) or 0) for index in (x, y))
        if x_value <= 90 < y_value <= 180:
            continue
        choices.append(
            Choice(
                label=f"Shapes are in “{names[x]}”" if x == y else f"x is “{names[x]}”, and y is “{names[y]}”",
                answer={"x_field": names[x], "y_field": names[y]},
                preview=f"The first record has {', '.join(dict.fromkeys([samples[x][0][:40], samples[y][0][:40]]))}",
            )
        )
    text = f"Which columns of “{name}” hold the coordinates? It has {format_quoted_names(names)}."
    return AmbiguousInputError(
        Question(code="unknown_columns", text=text, options=["x_field", "y_field"], choices=choices[:_MAX_CHOICES])
    )


def _list_angle_pairs(samples: TextRows) -> list[tuple[int, int]]:
    """Return the first columns of each two successive angles that are in columns of degrees, minutes and seconds."""
    starts = [index for index in range(len(samples)) if len(_list_angle_columns(samples, index)) == 3]
    return [(first, second) for first in starts for second in starts if second - first in (3, 4)]


def _list_column_pairs(samples: TextRows) -> list[tuple[int, int]]:
    """Return the pairs of successive columns that could be coordinates."""
    numeric = [
        index for index, cells in enumerate(samples) if cells and all(_parse_sample(cell) is not None for cell in cells)
    ]
    precise = [index for index in numeric if any(map(is_coordinate_cell, samples[index]))]
    return _list_angle_pairs(samples) + list(pairwise(precise if len(precise) >= 2 else numeric))


def _parse_sample(cell: str) -> float | None:
    number = parse_coordinate(cell, ".")
    return parse_coordinate(cell, ",") if number is None else number
