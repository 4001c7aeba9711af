"""Reading of delimited text files and workbooks as rows of strings."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
)

from headscarp.limits import MAX_TABLE_BYTES, check_limit
from headscarp.readers.archives import open_archive
from headscarp.readers.datasets import Dataset
from headscarp.readers.options import LayerOptions
from headscarp.readers.records import format_cell, normalize_cell
from headscarp.readers.tabular.coordinate_columns import count_coordinate_cells, find_header_row
from headscarp.readers.tabular.rows import MAX_HEADER_ROWS, TableRows, TextRows
from headscarp.readers.text_decoding import decode_text

_SEPARATORS = ",;\t| "
_SAMPLE_CHARACTERS = 100_000


def read_delimited_rows(dataset: Dataset, options: LayerOptions) -> TableRows:
    """Return the rows of the text file `dataset`, decoded with `options.encoding` or as UTF-8."""
    check_limit(dataset.path.stat().st_size, MAX_TABLE_BYTES, f"bytes in “{dataset.name}”", "Save it as a GeoPackage.")
    text = decode_text(dataset.name, dataset.path.read_bytes(), options.encoding).replace("\0", "")
    # One cell can hold the outline of a study area.
    csv.field_size_limit(MAX_TABLE_BYTES)
    separator = max(_SEPARATORS, key=lambda separator: _rank_separator(text[:_SAMPLE_CHARACTERS], separator, options))
    if '"' not in text and separator != " ":
        # Without quoted cells, Arrow splits the text several times faster than the csv module.
        lines = pc.split_pattern(pa.array([text.replace("\r\n", "\n").replace("\r", "\n")], pa.large_string()), "\n")
        return TableRows(dataset.name, pc.split_pattern(lines.values, separator))
    # A sentinel row is appended: an unclosed quotation mark would merge it into a cell, along with the rows before it.
    rows = TableRows.from_rows(dataset.name, _split_rows(text + "\n-", separator))
    if rows.widths[-1] != 1 or rows.cells[-1].as_py() != "-":
        raise dataset.create_read_error("a quotation mark is never closed")
    _check_stray_quotes(dataset, rows, separator)
    # The sentinel is a marker of a missing value, so its row counts as empty.
    return rows


def _split_rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _rank_separator(text: str, separator: str, options: LayerOptions) -> tuple[bool, bool, int, int]:
    """Return a sort key that prefers a header with coordinate columns, and then the most rows of equal width."""
    rows = [list(map(normalize_cell, row)) for row in islice(_split_rows(text, separator), MAX_HEADER_ROWS)]
    header_index = find_header_row(rows, options)
    if header_index is not None:
        return True, separator != " ", len(rows[header_index]), 0
    width, row_count = Counter(map(len, filter(any, rows))).most_common(1)[0] if any(map(any, rows)) else (0, 0)
    located_row_count = sum(count_coordinate_cells(row) >= 2 for row in rows)
    return False, separator != " " and width > 1, located_row_count, row_count if width > 1 else 0


def _check_stray_quotes(dataset: Dataset, rows: TableRows, separator: str) -> None:
    is_suspect = pc.match_substring_regex(rows.cells, rf"[\r\n]|{re.escape(separator)}$")
    for cell_index in pc.indices_nonzero(is_suspect).to_pylist():
        row_index = rows.find_row_index(cell_index)
        if _has_embedded_records(rows.cells[cell_index].as_py(), separator, int(rows.widths[row_index])):
            raise dataset.create_read_error(
                f"a stray quotation mark in row {row_index + 1} makes one cell of the rows after it"
            )


def _has_embedded_records(cell: str, separator: str, width: int) -> bool:
    """Return True if `cell` has a line of at least `width` fields with two coordinates, which WKT and prose do not."""
    lines = [line.split(separator) for line in cell.splitlines()]
    coordinate_counts = [
        sum(bool(re.fullmatch(r"\s*-?(\d+[.,]\d+|\d{5,})\s*", part)) for part in line) for line in lines
    ]
    return any(len(line) >= width and count >= 2 for line, count in zip(lines, coordinate_counts, strict=True))


def list_sheet_names(dataset: Dataset, options: LayerOptions) -> list[str]:
    """Return the names of the sheets of `dataset` that appear to hold coordinates, or all names if none does.

    A sheet qualifies by a header that has coordinate columns under `options`, or by a row with two such numbers.
    """

    def has_coordinates(sheet: CalamineSheet) -> bool:
        rows = [list(map(normalize_cell, row)) for row in _read_cells(sheet, MAX_HEADER_ROWS)]
        return find_header_row(rows, options) is not None or any(count_coordinate_cells(row) >= 2 for row in rows)

    with _open_workbook(dataset) as workbook:
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if len(names) == 1:
            return names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return [sheet.name for sheet in sheets if has_coordinates(sheet)] or names


def read_sheet_rows(dataset: Dataset, name: str) -> TableRows:
    """Return the rows of the sheet `name` in the workbook `dataset`. A merged cell is repeated in each of its rows."""
    with _open_workbook(dataset) as workbook:
        try:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
            merged_ranges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:
            sheet, merged_ranges = workbook.get_sheet_by_name(name, load_merged_cells=False), []
        rows = _read_cells(sheet)
    for (top, left), (bottom, _) in merged_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return TableRows.from_rows(dataset.name, rows)


def _read_cells(sheet: CalamineSheet, row_count: int | None = None) -> TextRows:
    rows = sheet.to_python(skip_empty_area=False, nrows=row_count)
    return [[format_cell(cell) for cell in row] for row in rows]


@contextmanager
def _open_workbook(dataset: Dataset) -> Iterator[CalamineWorkbook]:
    """Open `dataset` by its content, since programs save each workbook format under the suffix of another."""
    with dataset.path.open("rb") as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        try:
            with (
                open_archive(dataset.name, dataset.path) if is_zip else nullcontext(),
                CalamineWorkbook.from_filelike(file) as workbook,
            ):
                yield workbook
        except PasswordError:
            raise dataset.create_read_error("it is protected by a password") from None
        except (CalamineError, OSError) as error:
            is_too_large = str(error).startswith("Cell limit")
            cause = "a sheet spans too many cells, perhaps up to a stray one far from its table" if is_too_large else ""
            raise dataset.create_read_error(cause) from None
