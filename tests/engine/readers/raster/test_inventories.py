"""The structure of a raster's codes decides which cells are landslides, or raises a question."""

import numpy as np
import pytest

from headscarp.errors import InputError
from tests.engine.readers.reading import read_layer, read_question
from tests.support.files import make_cell_box, write_raster

NODATA = -9999


def write_inventory(path, seed, background, landslides, stable=None, outside=None):
    """Write 40 separate landslide cells, and return their boxes. The other arguments are codes."""
    rows, columns = 2 * np.array(np.divmod(np.random.default_rng(seed).permutation(1600)[:80], 40))
    values = np.full((100, 100), background, np.int16)
    values[rows[:40], columns[:40]] = landslides
    if stable is not None:
        values[rows[40:], columns[40:]] = stable
    if outside is not None:
        values[85:] = outside
    write_raster(path, values, nodata=NODATA)
    return {make_cell_box(row, column).bounds for row, column in zip(rows[:40], columns[:40], strict=True)}


def read_bounds(path, **options):
    return {shape.bounds for shape in read_layer(path, "inventory", **options).data.geometries}


@pytest.mark.parametrize(
    ("background", "landslides"),
    [
        (0, 1),
        (0, 255),
        (NODATA, 1),
        (NODATA, 0),
        (NODATA, np.arange(40)),
        (0, np.arange(1, 41)),
        (NODATA, 7 * np.arange(40)),
    ],
)
def test_unambiguous_codes_raise_no_question(tmp_path, background, landslides):
    expected = write_inventory(tmp_path / "a.tif", 0, background, landslides)
    assert read_bounds(tmp_path / "a.tif") == expected


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("layout", ["inverted", "stable samples", "outside", "samples on nodata"])
def test_any_assignment_of_codes_leads_to_the_landslides(tmp_path, seed, layout):
    background, code, other = [(0, 1, 2), (1, 2, 0), (1, 0, 2), (2, 1, 0), (3, 5, 4), (2, 0, 1)][seed]
    if layout == "inverted" and background == 0:
        background, code = code, background
    if layout == "samples on nodata" and {code, other} == {0, 1}:
        code, other = code + 1, other + 1
    extra = {"inverted": {}, "outside": {"outside": other}}.get(layout, {"stable": other})
    path = tmp_path / "a.tif"
    expected = write_inventory(path, seed, NODATA if layout == "samples on nodata" else background, code, **extra)
    question = read_question(path, "inventory")
    answer = {"landslide_value": str(code)}
    assert question.likely in (None, answer)
    assert next(choice.preview for choice in question.choices if choice.answer == answer).startswith("40 patches")
    assert read_bounds(path, **answer) == expected


def test_samples_of_0_and_1_raise_no_question(tmp_path):
    expected = write_inventory(tmp_path / "a.tif", 0, NODATA, 1, stable=0)
    assert read_bounds(tmp_path / "a.tif") == expected


def test_several_codes_can_be_landslides(tmp_path):
    expected = write_inventory(tmp_path / "a.tif", 0, 0, np.resize([1, 3], 40), stable=2)
    assert read_bounds(tmp_path / "a.tif", landslide_value=["1", "3"]) == expected


@pytest.mark.parametrize("outside", [None, NODATA])
def test_study_area_of_zeros_marks_nothing(tmp_path, outside):
    write_inventory(tmp_path / "a.tif", 0, 0, 0, outside=outside)
    with pytest.raises(InputError, match="marks nothing"):
        read_layer(tmp_path / "a.tif", "inventory")
