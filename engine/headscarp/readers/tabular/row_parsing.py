"""Conversion of a table's rows to records, skipping titles, empty rows, summaries and notes."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headscarp.arrays import Integers
from headscarp.errors import InputError
from headscarp.readers.datasets import Dataset
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import INVENTORY_ROLES
from headscarp.readers.records import Records, normalize_name, normalize_texts
from headscarp.readers.tabular.layout import TableLayout, find_table_layout
from headscarp.readers.tabular.locations import read_locations
from headscarp.readers.tabular.rows import TableRows
from headscarp.readers.text_table import TextTable

_SUMMARY_LABELS = frozenset(
    {"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "count"}
    | {"min", "max", "minimum", "maximum", "median", "std", "stdev", "stddev", "sd"}
)
_MAX_LISTED_ROWS = 20
_FOOTER_ROWS = 8
_MIN_ROWS_BESIDE_GAP = 10


@dataclass(frozen=True)
class _Body:
    """The indices of the rows that are records, and the text of each note or heading by the index of its row."""

    indices: Integers
    headings: dict[int, str]
    """A repeated header has an empty text."""


def parse_table_records(layer: ImportedLayer, dataset: Dataset, rows: TableRows) -> Records:
    """Convert the `rows` of `dataset` to records, with the options of `layer`, and add to its audit.

    The geometries come from a column of shapes or from coordinate columns. The named columns become attributes.
    """
    leading_rows = rows.get_leading_rows()
    if not any(map(any, leading_rows)):
        raise InputError("empty_layer", f"“{dataset.name}” is empty.")
    layout = find_table_layout(dataset.name, leading_rows, layer.options)
    body = _select_data_rows(layer, dataset, rows, layout)
    geometries, crs = read_locations(layer, dataset, rows, body.indices, layout)
    names = layout.names
    columns = {
        name: rows.get_column(index, body.indices)
        for index, name in enumerate(names)
        if [index] != layout.x or layout.x != layout.y
    }
    attributes = {
        name: texts
        for name, texts in columns.items()
        if layout.header[names.index(name)] or pc.any(pc.not_equal(texts, "")).as_py()
    }
    records = Records(geometries, crs, TextTable(attributes), frozenset(names[index] for index in layout.x + layout.y))
    if layer.role in INVENTORY_ROLES:
        title = next(
            (_get_only_cell(row) for row in leading_rows[: layout.first_row_index][::-1] if _get_only_cell(row)), ""
        )
        if (block_names := _name_blocks(body, title)) is not None:
            return records.add_group_field("block", block_names)
    return records


def _select_data_rows(layer: ImportedLayer, dataset: Dataset, rows: TableRows, layout: TableLayout) -> _Body:
    """Separate the records below the header from the other rows, which are added to the audit of `layer`."""
    header = layout.header
    indices = np.arange(layout.first_row_index, len(rows))
    x_column, y_column = layout.x[0], layout.y[0]
    is_record = (
        (rows.widths[indices] == len(header))
        & np.asarray(pc.match_substring_regex(rows.get_column(x_column, indices), r"^[^#]*\d"))
        & np.asarray(pc.not_equal(rows.get_column(y_column, indices), ""))
        & np.asarray(pc.not_equal(rows.get_column(x_column, indices), header[x_column]))
    )
    # A summary row is near the end, and can have numbers in the coordinate columns.
    footer_start = np.flatnonzero(is_record)[-_FOOTER_ROWS:][:1]
    is_record[footer_start[0] if len(footer_start) else 0 :] = False
    footer_index = indices[footer_start[0]] if len(footer_start) else 0
    first_record = next((row for row in rows.get_rows(indices[:_FOOTER_ROWS]) if sum(map(bool, row)) > 1), [])

    def is_unique(text: str) -> bool:
        return pc.sum(pc.equal(normalize_texts(rows.cells), text)).as_py() == 1

    headings = {}
    skipped_row_numbers = []
    irregular_indices = indices[~is_record]
    for index, row in zip(irregular_indices.tolist(), rows.get_rows(irregular_indices), strict=True):
        nonempty_cells = [cell for cell in row if cell]
        if not nonempty_cells:
            continue
        record = row[: len(header)] + [""] * (len(header) - len(row))
        coordinate_cells = [record[x_column], record[y_column]]
        has_coordinates = any(_has_digit(cell) and not cell.startswith("#") for cell in coordinate_cells)
        is_header = record == header or coordinate_cells == [header[x_column], header[y_column]]
        is_note = _is_note(row, first_record, layout)
        is_units_row = index == layout.first_row_index and all(coordinate_cells) and not has_coordinates
        # A record can also begin with "Average", but then other records do too.
        is_summary = normalize_name(nonempty_cells[0]) in _SUMMARY_LABELS and (
            not has_coordinates or (index >= footer_index and is_unique(nonempty_cells[0]))
        )
        is_comment = nonempty_cells[0].startswith("#") and not has_coordinates
        if is_header or is_note or is_units_row or is_summary or is_comment:
            skipped_row_numbers.append(index + 1)
            if is_header or is_note or is_comment:
                headings[index] = "" if is_header else nonempty_cells[0]
        elif dataset.format.family == "text" and any(row[len(header) :]):
            raise InputError(
                "ragged_table",
                f"Row {index + 1} of “{dataset.name}” has {len(row)} cells, and the header has {len(header)}. "
                "Put quotation marks around cells that hold the separator, such as numbers with decimal commas.",
            )
        else:
            is_record[index - layout.first_row_index] = True
    if skipped_row_numbers:
        listed = ", ".join(map(str, skipped_row_numbers[:_MAX_LISTED_ROWS]))
        if len(skipped_row_numbers) > _MAX_LISTED_ROWS:
            listed += " and more"
        layer.audit.dropped.append(f"These rows were taken for notes, units, totals or headings: {listed}.")
    return _Body(indices[is_record], headings)


def _is_note(row: list[str], first_record: list[str], layout: TableLayout) -> bool:
    """Return True if `row` has one cell, which is a phrase, or a word in a column where `first_record` has digits."""
    text = _get_only_cell(row)
    if not text or layout.x == layout.y:
        return False
    column = row.index(text)
    is_numeric_column = column in layout.x + layout.y or _has_digit("".join(first_record[column : column + 1]))
    return " " in text or (is_numeric_column and not _has_digit(text))


def _get_only_cell(row: list[str]) -> str:
    cells = [cell for cell in row if cell]
    return cells[0] if len(cells) == 1 else ""


def _has_digit(text: str) -> bool:
    return bool(re.search(r"\d", text))


def _name_blocks(body: _Body, title: str) -> pa.Array | None:
    """Return the name of each record's block, or None if the records are not divided. `title` is above the header.

    Headings divide the records. So do a repeated header and a single gap, between blocks of several records.
    """
    indices = body.indices
    gaps = np.flatnonzero(np.diff(indices) > 1) + 1
    heading_indices = np.array(sorted(body.headings), np.int64)
    headings_by_start: dict[int, str] = {}
    for start, index in zip(np.searchsorted(indices, heading_indices).tolist(), heading_indices.tolist(), strict=True):
        if start < len(indices):
            headings_by_start[start] = body.headings[index] or headings_by_start.get(start, "")
    if len(gaps) == 1:
        headings_by_start.setdefault(int(gaps[0]), "")
    headings_by_start = {0: title} | {
        start: heading
        for start, heading in headings_by_start.items()
        if heading or _MIN_ROWS_BESIDE_GAP <= start <= len(indices) - _MIN_ROWS_BESIDE_GAP
    }
    if len(headings_by_start) == 1:
        return None
    starts = sorted(headings_by_start)
    ends = [*starts[1:], len(indices)]
    block_names = [
        headings_by_start[start][:100] or f"rows {indices[start] + 1} to {indices[end - 1] + 1}"
        for start, end in zip(starts, ends, strict=True)
    ]
    return pa.array(block_names).take(np.repeat(np.arange(len(starts)), np.subtract(ends, starts)))
