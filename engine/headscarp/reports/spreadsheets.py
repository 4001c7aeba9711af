"""Serialize tables as CSV and XLSX, so that no text from users or their files is evaluated as a formula."""

import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from headscarp.limits import check_limit
from headscarp.tables import CellValue, Table

# Every table has at least two columns, so this limit also keeps a sheet within Excel's 1,048,576 rows.
_MAX_WORKBOOK_CELLS = 2_000_000
# Excel counts UTF-16 code units, of which a character takes up to two.
_MAX_CELL_LENGTH = 32_767
_PART_LENGTH = _MAX_CELL_LENGTH // 2
_EXCERPT_LENGTH = 200
_CACHED_CELL_COUNT = 4096
_OVERFLOW_SHEET = "long_texts"
_COLUMN_WIDTH_SAMPLE_ROWS = 200
# Spreadsheet programs treat these prefixes as the start of a formula, even inside quotes. A negative number is none.
_FORMULA_PATTERN = re.compile(r"(?!-[0-9]+(\.[0-9]+)?\Z)\s*[=+\-@＝＋－＠]|[\t\r]")


def serialize_csv(table: Table) -> bytes:
    """Encode `table` as UTF-8 CSV, with the byte order mark that Excel needs to detect the encoding.

    Text that would be read as a formula is prefixed with an apostrophe.
    """
    # Most values repeat, and the `csv` module would scan each copy of a text character by character.
    format_cell = lru_cache(_CACHED_CELL_COUNT, typed=True)(_format_csv_cell)
    rows: list[Sequence[CellValue]] = [table.columns, *table.rows]
    lines = (",".join(map(format_cell, row)) + "\r\n" for row in rows)
    return "".join(lines).encode("utf-8-sig")


def _format_csv_cell(cell: CellValue) -> str:
    if isinstance(cell, int | float):
        return str(cell)
    text = f"'{cell}" if cell and _FORMULA_PATTERN.match(cell) else cell or ""
    # Quoting prevents a semicolon in text from starting a new cell in locales where it is the list separator.
    return '"' + text.replace('"', '""') + '"'


def serialize_xlsx(tables: Iterable[Table]) -> bytes:
    """Encode `tables` as an XLSX workbook with one sheet per table.

    Raises `LimitError`, without consuming the rest of `tables`, as soon as they exceed two million cells.
    """
    from xlsxwriter import Workbook

    accepted_tables = []
    cell_count = 0
    for table in tables:
        accepted_tables.append(table)
        cell_count += len(table.rows) * len(table.columns)
        check_limit(
            cell_count, _MAX_WORKBOOK_CELLS, "or more cells for one workbook", "Download the tables one by one, as CSV."
        )
    accepted_tables = _move_long_texts(accepted_tables)
    output = io.BytesIO()
    with Workbook(output, {"constant_memory": True}) as workbook:
        header_format = workbook.add_format({"bold": True})
        for table in accepted_tables:
            sheet = workbook.add_worksheet(table.name)
            # The default handler would convert some text to a formula or a hyperlink.
            sheet.add_write_handler(str, lambda worksheet, *arguments: worksheet.write_string(*arguments))
            sheet.freeze_panes(1, 0)
            for column_index in range(len(table.columns)):
                sheet.set_column(column_index, column_index, _choose_column_width(table, column_index))
            sheet.write_row(0, 0, table.columns, header_format)
            for row_index, row in enumerate(table.rows, 1):
                sheet.write_row(row_index, 0, row)
    return output.getvalue()


def _move_long_texts(tables: list[Table]) -> list[Table]:
    """Shorten each text that is too long for a cell, and append a table that holds those texts whole, in parts."""
    text_numbers: dict[str, int] = {}

    def shorten_text(text: str) -> str:
        if not _is_too_long(text):
            return text
        number = text_numbers.setdefault(text, len(text_numbers) + 1)
        return f"{text[:_EXCERPT_LENGTH]}… (text {number} of the sheet {_OVERFLOW_SHEET})"

    def shorten_row(row: list[CellValue]) -> list[CellValue]:
        return [shorten_text(cell) if isinstance(cell, str) else cell for cell in row]

    shortened = [
        table.model_copy(
            update={"columns": list(map(shorten_text, table.columns)), "rows": list(map(shorten_row, table.rows))}
        )
        for table in tables
    ]
    rows = [
        (number, part, text[start : start + _PART_LENGTH])
        for text, number in text_numbers.items()
        for part, start in enumerate(range(0, len(text), _PART_LENGTH), 1)
    ]
    overflow = Table.from_rows(_OVERFLOW_SHEET, "Long texts", ["text", "part", "characters"], rows)
    return [*shortened, overflow] if rows else shortened


def _is_too_long(text: str) -> bool:
    return len(text) > _PART_LENGTH and len(text.encode("utf-16-le", "replace")) // 2 > _MAX_CELL_LENGTH


def _choose_column_width(table: Table, column_index: int) -> int:
    """Return a width, from 12 to 60 characters, that fits the column's name and its first text cells."""
    cells = [row[column_index] for row in table.rows[:_COLUMN_WIDTH_SAMPLE_ROWS]]
    texts = [table.columns[column_index], *(cell for cell in cells if isinstance(cell, str))]
    return min(max(10, *map(len, texts)) + 2, 60)
