"""Dates that cannot be those of landslides, and the numbers in polygons."""

from datetime import date, timedelta

import numpy as np
import pytest

from tests.engine.readers.reading import read_layer, read_question
from tests.engine.readers.samples import make_lonlat_points, write_table
from tests.support.files import make_cell_box, write_vector

POINTS = make_lonlat_points(40)
BOXES = [make_cell_box(0, column) for column in range(40)]


@pytest.mark.parametrize("template", ["%d/%m/%y", "%m-%d-%y", "%d-%b-%y", "%Y年%m月%d日"])
def test_years_are_never_read_as_future_ones(tmp_path, template):
    dates = [date.today() - timedelta(days) for days in np.random.default_rng(0).integers(2, 36_000, 40).tolist()]
    path = write_table(tmp_path / "a.csv", POINTS, date=[day.strftime(template) for day in dates])
    assert read_layer(path, "inventory").data.dates.tolist() == dates


@pytest.mark.parametrize("placeholder", ["1899-12-30", "30/12/1899", "1900-01-00", "1970-01-01", "9999-12-31", "0"])
def test_placeholder_leaves_record_undated(tmp_path, placeholder):
    dates = [date(year, 7, 15) for year in range(1990, 2020)]
    path = write_table(tmp_path / "a.csv", POINTS, date=[placeholder] * 10 + dates)
    assert read_layer(path, "inventory").data.dates.tolist() == [None] * 10 + dates


@pytest.mark.parametrize("mark", ".,")
def test_number_that_may_group_thousands_raises_question(tmp_path, mark):
    path = write_vector(tmp_path / "a.gpkg", BOXES[:3], rain=[f"1{mark}250", f"1{mark}400", "980"])
    decimal, thousands = (choice.answer for choice in read_question(path).choices)
    assert read_layer(path, kind="continuous", **decimal).data.values.tolist() == [1.25, 1.4, 980]
    assert read_layer(path, kind="continuous", **thousands).data.values.tolist() == [1250, 1400, 980]


@pytest.mark.parametrize("seed", range(5))
def test_whole_measurements_raise_question_and_codes_and_fractions_do_not(tmp_path, seed):
    rng = np.random.default_rng(seed)
    columns = {
        "rain": rng.integers(800, 2000, 40),
        "cover": rng.choice([111, 211, 311, 312, 512], 40),
        "depth": rng.uniform(1, 9, 40).round(3),
    }
    path = write_vector(tmp_path / "a.gpkg", BOXES, **columns)
    answer = read_question(path, field="rain").choices[0].answer
    assert read_layer(path, field="rain", **answer).data.values.tolist() == columns["rain"].tolist()
    assert [read_layer(path, field=name).kind for name in ("cover", "depth")] == ["categorical", "continuous"]
