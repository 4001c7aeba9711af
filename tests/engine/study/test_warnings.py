"""Each warning appears for data that have the corresponding bias, and none appears for unbiased data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from headscarp.design import Design
from headscarp.models.additive.information_content import InformationSettings
from headscarp.runs import run_model
from headscarp.study import Study
from tests.support.arrays import make_factor, make_features, make_random_factors
from tests.support.files import make_cell_box, make_cell_center

ROWS, COLUMNS = np.indices((200, 200))
FIELD = make_random_factors(0, 1)[0].raster.read()
SLOPE = (25 + 6 * FIELD / FIELD.std()).clip(6, 60)
ROADS = make_factor(10.0 * (COLUMNS % 50), name="distance to roads")


def sample_landslides(probability, count=150):
    cell_ids = np.random.default_rng(0).choice(
        probability.size, count, replace=False, p=(probability / probability.sum()).ravel()
    )
    return make_features([make_cell_center(*divmod(cell, 200)) for cell in cell_ids])


UNBIASED_INVENTORY = sample_landslides(np.exp(SLOPE.astype(float) / 5))


@pytest.fixture
def get_notes(tmp_path):
    def run_and_get_notes(inventory=UNBIASED_INVENTORY, slope=SLOPE, *other_factors, **options):
        study = Study([make_factor(slope, name="slope"), ROADS, *other_factors], [inventory], **options)
        return study.summary().notes + run_model(study, InformationSettings(), 8, tmp_path / "map.tif").result.notes

    return run_and_get_notes


def test_unbiased_data_give_no_warning(get_notes):
    years = np.datetime64("2001-03-01") + np.arange(150) * np.timedelta64(30, "D")
    assert get_notes(replace(UNBIASED_INVENTORY, dates=years)) == []


def test_landslides_near_roads_give_warning(get_notes):
    (note,) = get_notes(sample_landslides(np.exp(SLOPE / 5.0 - COLUMNS % 50 / 4)))
    assert "of the ground with the least “distance to roads”" in note


def test_landslides_in_one_road_distance_class_give_warning(get_notes):
    road_classes = make_factor(5.0 - ROWS % 50 // 10, "categorical", "Dist_From_Road")
    (note,) = get_notes(sample_landslides(np.exp(SLOPE / 5.0 - ROWS % 50 / 4)), SLOPE, road_classes)
    assert "the 20% of the ground that is one class of “Dist_From_Road”" in note


@pytest.mark.parametrize(
    ("name", "scale", "is_slope", "is_in_degrees"),
    [
        ("Slope gradient", 1, True, True),
        ("slope_percent", 1, True, False),
        ("slope", 0.0175, True, False),
        ("slope_class", 1, True, False),
        ("slope_std", 1, False, False),
        ("distance to slope break", 1, False, False),
    ],
)
def test_slope_factor_is_recognized_by_name_and_range(name, scale, is_slope, is_in_degrees):
    summary = Study([make_factor(SLOPE * scale, name=name)], [UNBIASED_INVENTORY]).summary()
    assert (summary.slope_from == name, bool(summary.slope_alone)) == (is_slope, is_slope)
    assert (bool(summary.slope_alone_on_slopes), summary.notes == []) == (is_in_degrees, is_in_degrees)


def test_clustered_landslides_give_warning_unless_area_is_surveyed(get_notes):
    clustered = sample_landslides(np.exp(SLOPE.astype(float) / 3) * (ROWS < 90) * (COLUMNS < 90))
    assert any(
        "lie in one part of the area" in note for note in get_notes(clustered, design=Design(infer_unsurveyed=False))
    )
    assert get_notes(clustered, surveyed_areas=[make_features([make_cell_box(0, 0, 90, 90)])]) == []


@pytest.mark.parametrize(
    ("day", "expected_text"), [("2005-10-08", "that begin on 2005-10-08"), ("2006-01-01", "from 2006.")]
)
def test_single_event_inventory_gives_warning(get_notes, day, expected_text):
    dates = np.datetime64(day) + np.maximum(np.arange(150) - 119, 0) * np.timedelta64(200, "D")
    (note,) = get_notes(replace(UNBIASED_INVENTORY, dates=dates))
    assert note.startswith("80% of the dated landslides") and expected_text in note


def test_flat_terrain_that_inflates_auc_gives_warning(get_notes):
    slope = np.where(ROWS // 20 % 2, SLOPE, 1)
    (note,) = get_notes(sample_landslides(1.0 * (slope > 5)), slope)
    assert note.startswith("Flat ground")
    assert float(note[-5:-1]) == pytest.approx(0.5, abs=0.08)


def test_factor_that_leaks_labels_gives_warning(get_notes):
    is_landslide = np.zeros((200, 200), bool)
    for point in UNBIASED_INVENTORY.geometries:
        is_landslide[int((5_000_000 - point.y) // 10), int((point.x - 500_000) // 10)] = True
    (note,) = get_notes(
        UNBIASED_INVENTORY, SLOPE, make_factor(ndimage.distance_transform_edt(~is_landslide), name="bare soil")
    )
    assert note.startswith("“bare soil” alone nearly gives the landslides away")
    rocks = replace(make_factor(1.0 * (is_landslide & (ROWS < 80)), "categorical", "rock"), labels={1: "debris"})
    assert "its “debris” is mostly landslide" in get_notes(UNBIASED_INVENTORY, SLOPE, rocks)[0]


def test_chance_level_score_gives_warning(get_notes):
    assert get_notes(sample_landslides(np.ones((200, 200)))) == [
        "This score cannot be told from chance, so the map should not be relied on."
    ]
