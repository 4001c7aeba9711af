import numpy as np
import pytest
from numpy.testing import assert_allclose

from headscarp.design import Classing
from headscarp.errors import InputError
from headscarp.inventory.study_domain import StudyDomain
from headscarp.maps.classification import choose_class_edges, compute_class_areas
from headscarp.maps.distribution import compute_distribution
from headscarp.results import RateCurves
from tests.support.arrays import make_factor, make_features
from tests.support.files import make_cell_box, make_cell_center

VALUES = (np.arange(40_000) / 40_000).reshape(200, 200) ** 2
INDEX = make_factor(VALUES)
LANDSLIDES = [make_features([make_cell_center(row, 0) for row in (10, 150, 190, 195)])]
# The top fraction s of the area contains √s of the held-out landslides.
STEPS = np.linspace(0, 1, 201)
RATES = RateCurves(area_share=STEPS**2, success_rate=STEPS, prediction_rate=STEPS)


def classify_index(index=INDEX, surveyed=(), **classing):
    domain = StudyDomain([index], LANDSLIDES, surveyed_areas=surveyed)
    distribution = compute_distribution(index.raster, domain.cells)
    edges = choose_class_edges(index.raster, domain, Classing(**classing), distribution, RATES)
    return compute_class_areas(index.raster, domain, edges, distribution, RATES)


def get_column(classes, name):
    return [getattr(class_area, name) for class_area in classes]


def test_quantile_equal_and_edges_methods_give_expected_classes():
    assert_allclose(get_column(classify_index(method="quantile", count=4), "area_share"), [0.25] * 4, atol=1e-4)
    assert_allclose(get_column(classify_index(method="equal", count=4), "upper"), [0.25, 0.5, 0.75, 1], atol=1e-4)
    actual = classify_index(method="edges", edges=[0.25, 0.81, 7])
    assert get_column(actual, "name") == ["low", "moderate", "high", "very high"]
    assert_allclose(get_column(actual, "area_share"), [0.5, 0.4, 0.1, 0], atol=1e-4)
    assert_allclose(get_column(actual, "landslide_share"), [0.25, 0.25, 0.5, 0], atol=1e-4)
    assert_allclose(get_column(actual, "held_out_share"), np.diff(np.sqrt([0, 0, 0.1, 0.5, 1]))[::-1], atol=1e-3)
    assert classify_index(count=10)[-1].name == "class 10 of 10"


def test_landslide_shares_method_captures_requested_fractions():
    actual = classify_index(method="landslide_shares", landslide_shares=[0.5, 0.9])
    assert_allclose(get_column(actual, "held_out_share"), [0.1, 0.4, 0.5], atol=1e-3)
    assert_allclose(get_column(actual, "area_share"), [0.19, 0.56, 0.25], atol=1e-3)


def test_held_out_shares_use_surveyed_area_and_areas_use_whole_map():
    actual = classify_index(
        surveyed=[make_features([make_cell_box(100, 0, 100, 200)])], method="landslide_shares", landslide_shares=[0.5]
    )
    assert_allclose([actual[1].area_share, actual[1].held_out_share], [0.125, 0.5], atol=1e-3)


def test_tied_values_stay_in_one_class_and_out_of_range_edges_raise():
    tied = make_factor(np.maximum(VALUES, 0.49))
    assert_allclose(get_column(classify_index(tied, method="quantile"), "area_share"), [0.7, 0.1, 0.2], atol=1e-3)
    with pytest.raises(InputError, match=r"runs from 0\.49 to 0\.9999"):
        classify_index(tied, method="edges", edges=[20, 40])


def test_distribution_matches_numpy():
    values = np.random.default_rng(0).normal(1000, 2, (600, 20)).astype(np.float32)
    index = make_factor(values)
    actual = compute_distribution(index.raster, StudyDomain([index], LANDSLIDES).cells)
    counts, edges = np.histogram(values.astype(float), 20)
    assert_allclose([actual.mean, actual.standard_deviation], [values.mean(dtype=float), values.std(dtype=float)], 1e-5)
    assert_allclose(actual.histogram_shares, counts / values.size, atol=1e-5)
    assert_allclose(actual.histogram_edges, edges)
