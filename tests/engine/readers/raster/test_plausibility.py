"""A raster's values are checked against its role: elevations, directions, classes, colours and reflectances."""

import numpy as np
import pytest
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from tests.engine.readers.raster.landscapes import (
    compute_aspect,
    compute_hillshade,
    compute_slope,
    make_classes,
    make_terrain,
)
from tests.engine.readers.reading import read_all_layers, read_layer, read_question
from tests.support.files import DEFAULT_TRANSFORM, write_raster

TERRAIN = make_terrain(np.random.default_rng(0))
CLASSES = make_classes(np.random.default_rng(0))
COLORS = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255], [120, 200, 80], [0, 255, 255], [250, 220, 100]], np.uint8)


def select_answer(question, label):
    return next(choice.answer for choice in question.choices if choice.label.startswith(label))


@pytest.mark.parametrize("seed", range(30))
def test_clean_dem_raises_no_question(tmp_path, seed):
    rng = np.random.default_rng(seed)
    terrain = make_terrain(
        rng, tuple(rng.integers(60, 200, 2)), rng.choice([-30, 2, 40, 900, 7000]), rng.uniform(50, 500)
    )
    values = terrain.round().astype(np.int16) if seed % 2 else terrain
    assert_array_equal(read_layer(write_raster(tmp_path / "a.tif", values), "dem").data.read(), values)


@pytest.mark.parametrize(
    ("unit", "meters_per_unit"),
    [
        *[(unit, 0.01) for unit in ("centimetre", "cm", "Centimeters", "centímetros", "Zentimeter")],
        *[(unit, 0.3048) for unit in ("ft", "US survey foot", "feet")],
        *[(unit, 1) for unit in ("m", "metre", "m a.s.l.", "Meters")],
        ("km", 1000),
        ("decimeter", 0.1),
        ("millimetre", 0.001),
    ],
)
def test_declared_unit_is_converted(tmp_path, unit, meters_per_unit):
    path = write_raster(tmp_path / "a.tif", TERRAIN / meters_per_unit, attributes={"units": [unit]})
    assert_allclose(read_layer(path, "dem").data.read(), TERRAIN, rtol=1e-6)


@pytest.mark.parametrize(
    ("label", "meters_per_unit", "base", "unit"),
    [
        ("Feet", 0.3048, 2600, ""),
        ("Centi", 0.01, 0, ""),
        ("Deci", 0.1, 0, ""),
        ("Kilo", 1000, 0, ""),
        ("Feet", 0.3048, 0, "英尺"),
    ],
)
def test_impossible_range_or_slopes_or_unknown_unit_raises_question(tmp_path, label, meters_per_unit, base, unit):
    path = write_raster(tmp_path / "a.tif", (TERRAIN + base) / meters_per_unit, attributes={"units": [unit]})
    question = read_question(path, "dem")
    assert (question.code, question.likely) == ("unknown_elevation_unit", None)
    assert_allclose(read_layer(path, "dem", **select_answer(question, label)).data.read(), TERRAIN + base, rtol=1e-6)
    for choice in question.choices:
        read_layer(path, "dem", **choice.answer)


@pytest.mark.parametrize("seed", range(4))
def test_derived_raster_or_picture_as_dem_raises_question(tmp_path, seed):
    rng = np.random.default_rng(seed)
    terrain = make_terrain(rng)
    cases = {
        "hillshade": compute_hillshade(terrain).astype(np.uint8),
        "float hillshade": compute_hillshade(terrain).astype(np.float32),
        "stretch": ((terrain - 290) / 250 * 255).astype(np.uint8),
        "slope": compute_slope(terrain),
        "aspect": compute_aspect(terrain),
        "classes": make_classes(rng).astype(np.int16),
        "constant": np.full((100, 100), 500, np.int16),
        "rendering": np.stack([compute_hillshade(terrain) * weight for weight in (1, 0.8, 0.5)]).astype(np.uint8),
    }
    for description, values in cases.items():
        path = write_raster(tmp_path / "dem.tif", values)
        # Deep shadow at the border would first raise the question about the sea.
        (layer,) = read_all_layers(path, "dem", nodata="none")
        question = layer.audit.question
        assert (description, question and question.code) == (description, "not_elevations")
        assert question.likely is None
        assert read_layer(path, "dem", nodata="none", **question.choices[1].answer).counts["valid_cells"] == 10_000


@pytest.mark.parametrize("name_template", ["ASTGTMV003_{tile}_{content}.tif", "{content}-{tile}.tif"])
@pytest.mark.parametrize("contents", [("dem", "num"), ("高程", "质量")])
def test_dem_tiles_are_offered_apart_from_quality_files(tmp_path, name_template, contents):
    paths = [
        write_raster(
            tmp_path / name_template.format(tile=tile, content=content),
            values[:, start : start + 50],
            DEFAULT_TRANSFORM @ Affine.translation(start, 0),
        )
        for tile, start in (("west", 0), ("east", 50))
        for content, values in zip(contents, (TERRAIN, CLASSES.astype(np.uint8)), strict=True)
    ]
    assert_array_equal(read_layer(paths, "dem", **read_question(paths, "dem").likely).data.read(), TERRAIN)
    assert [layer.counts["valid_cells"] for layer in read_all_layers(paths, "factor")] == [10_000] * 2


@pytest.mark.parametrize("options", [{}, {"kind": "aspect"}])
@pytest.mark.parametrize("is_signed", [False, True])
@pytest.mark.parametrize("period", [360, 2 * np.pi])
def test_aspect_is_recognised_under_any_name_and_unit(tmp_path, period, is_signed, options):
    aspect = compute_aspect(TERRAIN)
    stored = (np.where(aspect > 180, aspect - 360, aspect) if is_signed else aspect) * period / 360
    layer = read_layer(write_raster(tmp_path / "esposizione.tif", stored.astype(np.float32)), **options)
    assert layer.kind == "aspect"
    assert_allclose(layer.data.read(), aspect, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("codes", "dtype"), [((1, 2, 3, 4, 5), np.float32), ((10, 20, 30, 40, 50), np.int16)])
def test_interpolated_classes_raise_question_and_are_restored(tmp_path, seed, codes, dtype):
    rng = np.random.default_rng(seed)
    classes = make_classes(rng, (600, 60) if seed == 0 else (100, 100), codes)
    blended = ndimage.shift(classes.astype(float), rng.uniform(0.1, 0.3, 2), order=1, mode="nearest")
    path = write_raster(tmp_path / "a.tif", (blended.round() if dtype == np.int16 else blended).astype(dtype))
    question = read_question(path)
    assert (question.code, question.choices[0].preview[:9]) == ("unknown_kind", "5 classes")
    layer = read_layer(path, **question.choices[0].answer)
    assert tuple(layer.labels) == codes
    # The shift is less than half a cell, so only cells at junctions of three classes may change.
    assert np.mean(layer.data.read() == classes) > 0.99


@pytest.mark.parametrize("nodata", [None, 0])
def test_coloured_map_becomes_one_categorical_factor(tmp_path, nodata):
    layer = read_layer(write_raster(tmp_path / "a.tif", np.moveaxis(COLORS[CLASSES], -1, 0), nodata=nodata))
    names = np.vectorize(layer.labels.get)(layer.data.read())
    assert layer.kind == "categorical"
    assert_array_equal(names, np.array(["", "#ff0000", "#0000ff", "#78c850", "#00ffff", "#fadc64"])[CLASSES])


def test_compressed_coloured_map_raises_question_and_gives_its_classes(tmp_path):
    classes = np.kron(CLASSES, np.ones((3, 3), int))
    path = write_raster(tmp_path / "a.tif", np.moveaxis(COLORS[classes], -1, 0), compress="jpeg")
    layer = read_layer(path, **read_question(path).choices[0].answer)
    _, pair_counts = np.unique(layer.data.read().astype(np.float64) * 10 + classes, return_counts=True)
    assert len(layer.labels) == 5
    assert np.sort(pair_counts)[-5:].sum() > 0.97 * classes.size


def test_white_margin_of_a_coloured_map_raises_question(tmp_path):
    picture = np.pad(np.moveaxis(COLORS[CLASSES], -1, 0), ((0, 0), (5, 5), (5, 5)), constant_values=255)
    path = write_raster(tmp_path / "a.tif", picture)
    layer = read_layer(path, **read_question(path).likely)
    assert (layer.counts["valid_cells"], len(layer.labels)) == (10_000, 5)


def test_stack_of_three_class_rasters_is_not_a_picture(tmp_path):
    stack = np.array([make_classes(np.random.default_rng(seed)) for seed in range(3)], np.uint8)
    assert_array_equal([layer.data.read() for layer in read_all_layers(write_raster(tmp_path / "a.tif", stack))], stack)


RED = make_terrain(np.random.default_rng(1), low=0.02, relief=0.15)
NIR = make_terrain(np.random.default_rng(2), low=0.2, relief=0.25)


@pytest.mark.parametrize(
    ("prefix", "label", "scale", "offset"),
    [
        ("LC08_L2SP_121042_SR_", "Landsat Collection 2", 2.75e-5, -0.2),
        ("clipped_", "Landsat Collection 2", 2.75e-5, -0.2),
        ("clipped_", "Landsat 8", 2e-5, -0.1),
        ("clipped_", "Sentinel-2", 1e-4, -0.1),
    ],
)
def test_digital_numbers_with_an_offset_raise_question(tmp_path, prefix, label, scale, offset):
    paths = [
        write_raster(
            tmp_path / f"{prefix}B{number}.TIF", np.pad((values - offset) / scale, 4).round().astype(np.uint16)
        )
        for number, values in ((4, RED), (5, NIR))
    ]
    question = read_question(paths, "imagery", bands="red,nir")
    answer = {"nodata": "none"}
    if question.code == "possible_nodata":
        answer = question.likely
        question = read_question(paths, "imagery", bands="red,nir", **answer)
    assert question.likely == (select_answer(question, label) if "L2SP" in prefix else None)
    layer = read_layer(paths, "imagery", bands="red,nir", **answer, **select_answer(question, label))
    assert_allclose(layer.data.read(), np.pad((NIR - RED) / (NIR + RED), 4, constant_values=np.nan), atol=1e-3)


@pytest.mark.parametrize("factor", [1, 255, 10_000])
def test_reflectances_raise_a_question_only_if_bands_are_exchanged(tmp_path, factor):
    path = write_raster(tmp_path / "a.tif", np.stack([RED, NIR]) * factor)
    expected = read_layer(path, "imagery", bands="red,nir").data.read()
    assert_allclose(expected, (NIR - RED) / (NIR + RED), atol=1e-6)
    answer = read_question(path, "imagery", bands="nir,red").choices[0].answer
    assert_array_equal(read_layer(path, "imagery", **answer).data.read(), expected)


@pytest.mark.parametrize(("low", "relief"), [(2, 15), (120, 25), (-9, 16)])
def test_plain_in_whole_metres_raises_no_question(tmp_path, low, relief):
    values = (low + (TERRAIN - 290) / 250 * relief).round().astype(np.int16)
    assert_array_equal(read_layer(write_raster(tmp_path / "a.tif", values), "dem").data.read(), values)


def test_coarse_measurement_in_whole_numbers_raises_question(tmp_path):
    values = np.kron(make_terrain(np.random.default_rng(0), (15, 15), 1200, 600).round(), np.ones((10, 10)))
    assert read_question(write_raster(tmp_path / "lluvia.tif", values)).code == "unknown_kind"


def test_negative_code_among_measurements_raises_question(tmp_path):
    slope = compute_slope(TERRAIN)
    slope[40:47] = -1
    path = write_raster(tmp_path / "a.tif", slope)
    assert read_layer(path, **read_question(path).likely).counts["valid_cells"] == 9_300


def test_classes_with_cubic_overshoot_raise_question_and_are_restored(tmp_path):
    blended = CLASSES.astype(np.float32)
    for axis in (0, 1):
        # These are the weights of cubic convolution for a shift of a quarter of a cell.
        blended = ndimage.correlate1d(blended, np.array([0, -9, 111, 29, -3]) / 128, axis, mode="nearest")
    path = write_raster(tmp_path / "a.tif", blended)
    layer = read_layer(path, **read_question(path).choices[0].answer)
    assert tuple(layer.labels) == (1, 2, 3, 4, 5)
    assert np.mean(layer.data.read() == CLASSES) > 0.97
