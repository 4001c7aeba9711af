"""Fills are found by their shape and distribution, and clean layers raise no question."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from tests.engine.readers.raster.landscapes import make_classes, make_clean_factors, make_terrain
from tests.engine.readers.reading import read_all_layers, read_layer, read_question
from tests.support.files import write_raster

ROWS, COLUMNS = np.indices((100, 100))
MARGINS = {
    "two sides": (ROWS < 10) | (COLUMNS < 10),
    "one side": COLUMNS >= 85,
    "rotated footprint": np.abs(ROWS - 50) + np.abs(COLUMNS - 50) > 70,
    "clipped to a circle": np.hypot(ROWS - 50, COLUMNS - 50) > 48,
}


@pytest.mark.parametrize("seed", range(12))
def test_clean_factors_raise_no_question_and_keep_their_values(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shape = (540, 130) if seed == 0 else tuple(rng.integers(60, 160, 2))
    for description, (values, kind) in make_clean_factors(rng, shape).items():
        (layer,) = read_all_layers(write_raster(tmp_path / "layer.tif", values.astype(np.float32)))
        assert (description, layer.audit.question, layer.audit.repaired) == (description, None, [])
        assert (description, layer.kind) == (description, kind or layer.kind)
        assert_array_equal(layer.data.read(), values.astype(np.float32))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("margin", MARGINS)
@pytest.mark.parametrize(("content", "fill"), [("classes", 0), ("classes", 15), ("classes", 47), ("index", 0)])
def test_fill_on_any_part_of_the_border_raises_question(tmp_path, seed, margin, content, fill):
    rng = np.random.default_rng(seed)
    values = make_classes(rng) if content == "classes" else make_terrain(rng, low=-0.1, relief=0.9)
    is_fill = np.rot90(MARGINS[margin], seed)
    path = write_raster(tmp_path / "a.tif", np.where(is_fill, fill, values).astype(np.float32))
    question = read_question(path)
    assert (question.code, question.choices[0].answer) == ("possible_nodata", {"nodata": fill})
    assert question.choices[0].preview.startswith(f"{np.count_nonzero(~is_fill):,} cells")
    assert_array_equal(read_layer(path, nodata=fill).data.read(), np.where(is_fill, np.nan, values))


@pytest.mark.parametrize(("content", "fill"), [("classes", -1), ("classes", 99), ("classes", 255), ("index", 0)])
def test_interior_fill_raises_question(tmp_path, content, fill):
    rng = np.random.default_rng(0)
    values = make_classes(rng) if content == "classes" else make_terrain(rng, low=-0.1, relief=0.9)
    values[40:55, 30:50] = fill
    path = write_raster(tmp_path / "a.tif", values.astype(np.float32))
    assert read_layer(path, **read_question(path).choices[0].answer).counts["valid_cells"] == 9700


def test_two_fills_are_answered_together(tmp_path):
    values = np.where(MARGINS["two sides"], 0, make_classes(np.random.default_rng(0))).astype(np.uint8)
    values[50:55, 50:54] = 255
    path = write_raster(tmp_path / "a.tif", values)
    layer = read_layer(path, **read_question(path).likely)
    assert (layer.counts["valid_cells"], list(layer.labels)) == (8080, [1, 2, 3, 4, 5])


def test_flat_sea_in_a_dem_raises_question(tmp_path):
    terrain = (make_terrain(np.random.default_rng(0), low=0, relief=100) + 5 * (COLUMNS - 30)).clip(0)
    path = write_raster(tmp_path / "a.tif", terrain.astype(np.float32))
    assert "sea" in read_question(path, "dem").text
    assert read_layer(path, "dem", **read_question(path, "dem").likely).counts["valid_cells"] == np.sum(terrain > 0)


@pytest.mark.parametrize("is_tagged", [True, False])
@pytest.mark.parametrize(("seed", "fill"), list(enumerate([-9999, -32768, 65535, -9999, -999])))
def test_cells_blended_with_nodata_are_removed(tmp_path, seed, fill, is_tagged):
    rng = np.random.default_rng(seed)
    shape = (600, 100) if seed == 3 else (100, 100)
    rows, columns = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    terrain, is_fill = make_terrain(rng, shape), np.hypot(rows - 0.5, columns - 0.5) > 0.45
    shift = rng.uniform(0.3, 0.7, 2)
    values = ndimage.shift(np.where(is_fill, fill, terrain), shift, order=1, mode="nearest")
    is_clean = ndimage.shift(is_fill * 1.0, shift, order=1, mode="nearest") == 0
    layer = read_layer(write_raster(tmp_path / "a.tif", values, nodata=fill if is_tagged else None), "dem")
    assert_array_equal(layer.data.read(), np.where(is_clean, values, np.nan))
    assert "blends" in layer.audit.repaired[-1]


@pytest.mark.parametrize("nodata", [0, -9999])
def test_cliffs_beside_nodata_are_kept(tmp_path, nodata):
    terrain = make_terrain(np.random.default_rng(0), low=400) - 390 * (COLUMNS < 22)
    # A valley reaches the sea between the cliffs.
    terrain = terrain * (0.02 + np.abs(ROWS - 50) / 50)
    values = np.where(COLUMNS < 20, nodata, terrain).astype(np.float32)
    assert read_layer(write_raster(tmp_path / "a.tif", values, nodata=nodata), "dem").counts["valid_cells"] == 8000


@pytest.mark.parametrize("role", ["dem", "factor"])
@pytest.mark.parametrize("sign", [-1, 1])
def test_stray_values_raise_question(tmp_path, role, sign):
    rng = np.random.default_rng(0)
    terrain = make_terrain(rng)
    is_stray = rng.random(terrain.shape) < 0.003
    values = np.where(is_stray, sign * rng.uniform(5000, 8000, terrain.shape), terrain).astype(np.float32)
    path = write_raster(tmp_path / "a.tif", values)
    remove, keep = read_question(path, role).choices
    assert_array_equal(read_layer(path, role, **remove.answer).data.read(), np.where(is_stray, np.nan, terrain))
    assert_array_equal(read_layer(path, role, **keep.answer).data.read(), values)
