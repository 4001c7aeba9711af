import io

import pytest
from openpyxl import load_workbook

from headscarp.reports.spreadsheets import serialize_xlsx
from headscarp.tables import Table


@pytest.mark.parametrize("label", ["granite, " * 4445, "🪨" * 20_000], ids=["ascii", "surrogate pairs"])
def test_text_too_long_for_a_cell_loses_nothing(label):
    table = Table(name="ratios", title="", columns=["label", "ratio"], rows=[[label, 1.5], ["marl", 2]])
    workbook = load_workbook(io.BytesIO(serialize_xlsx([table])))
    _, (excerpt, ratio), short_row = workbook["ratios"].values
    assert (ratio, short_row) == (1.5, ("marl", 2))
    assert excerpt.startswith(label[:100]) and excerpt.endswith("(text 1 of the sheet long_texts)")
    assert "".join(row[2] for row in list(workbook["long_texts"].values)[1:]) == label
