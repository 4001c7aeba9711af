from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from headscarp.analysis.temporal_evaluation import evaluate_on_new_inventory
from headscarp.errors import InputError
from headscarp.inventory.study_domain import StudyDomain
from headscarp.results import ClassArea
from tests.support.arrays import make_factor, make_features
from tests.support.files import make_cell_box, make_cell_center


def test_only_new_landslides_are_scored():
    values = np.tile(np.arange(100.0) / 100, (100, 1))
    index = make_factor(values)
    zero_areas = {"area_km2": 0, "area_share": 0, "landslide_share": 0}
    classes = [
        ClassArea(name="low", lower=0, upper=0.795, **zero_areas),
        ClassArea(name="high", lower=0.795, upper=1, **zero_areas),
    ]
    known_domain = StudyDomain([index], [make_features([make_cell_box(0, 95, 2, 2)])])
    cells = [(10, 90), (30, 85), (50, 99), (70, 40)]
    shapes = [
        *(make_cell_center(*cell) for cell in cells),
        make_cell_box(2, 97, 3, 3),
        make_cell_center(90, 5),
        make_cell_center(90, 500),
    ]
    dates = np.array(["2020"] * 5 + ["2010", "2020"], "datetime64[D]")
    new_domain = StudyDomain([index], [replace(make_features(shapes), dates=dates)], dated_only=True)

    evaluation = evaluate_on_new_inventory(index.raster, classes, known_domain, new_domain, date(2015, 1, 1))
    assert (evaluation.landslides.used, evaluation.landslides.reasons) == (
        4,
        {"outside_grid": 1, "already_known": 1, "too_early": 1},
    )
    is_landslide = np.zeros((100, 100), bool)
    is_landslide[tuple(np.transpose(cells))] = True
    assert evaluation.auc == pytest.approx(roc_auc_score(is_landslide.ravel(), values.ravel()), abs=2e-3)
    assert (evaluation.auc_interval, evaluation.notes[0][:22]) == (None, "Only 4 new landslides ")
    assert_allclose([evaluation.missed_by_top_fifth, evaluation.classes[1].area_share], [0.25, 0.2], atol=1e-4)
    assert evaluation.classes[1].landslide_share == 0.75
    with pytest.raises(InputError, match="1 lie on or beside"):
        evaluate_on_new_inventory(index.raster, classes, known_domain, known_domain, None)
