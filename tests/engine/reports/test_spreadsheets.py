import csv
import io

import openpyxl
import pytest

from headscarp.errors import LimitError
from headscarp.reports.spreadsheets import serialize_csv, serialize_xlsx
from headscarp.tables import Table

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", " =1", "\t=1", "{=1}", "＝1"]
TEXTS = ["Löss; =1", 'a "b", c', "岩石", "https://example.org", "007", "-122.30", "#N/A", "bell\a"]
TABLE = Table.from_rows(
    "rocks", "Rocks", ["=name", "value"], [[text, -1.5] for text in FORMULAS + TEXTS] + [["x", float("nan")]]
)


def test_xlsx_preserves_text_and_number_types():
    sheet = openpyxl.load_workbook(io.BytesIO(serialize_xlsx([TABLE])))["rocks"]
    names, values = sheet.columns
    assert [cell.value for cell in names] == ["=name", *FORMULAS, *TEXTS[:-1], "bell_x0007_", "x"]
    assert {(cell.data_type, cell.hyperlink) for cell in names} == {("s", None)}
    assert [cell.value for cell in values] == ["value", *[-1.5] * 16, None]


def test_csv_escapes_formulas_and_preserves_other_text():
    data = serialize_csv(TABLE)
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert data.startswith(b"\xef\xbb\xbf")
    assert [row[0] for row in rows[:7]] == [f"'{text}" for text in ["=name", *FORMULAS[:6]]]
    assert [row[0] for row in rows[9:-1]] == TEXTS
    assert [row[1] for row in rows] == ["value", *["-1.5"] * 16, ""]


def test_oversized_workbook_raises_before_remaining_tables_are_built():
    large = Table.model_construct(name="large", title="", columns=["a"] * 1000, rows=[[0] * 1000] * 1001)
    tables = iter([large, large, TABLE])
    with pytest.raises(LimitError, match="CSV"):
        serialize_xlsx(tables)
    assert list(tables) == [TABLE]
