from dataclasses import replace
from datetime import date

import numpy as np

from headscarp.design import Design
from headscarp.models.additive.frequency_ratio import RatioSumSettings
from headscarp.runs import run_model
from headscarp.runs.evaluation import compute_refit_scores
from headscarp.study import Study
from tests.support.arrays import make_factor, make_features
from tests.support.files import make_cell_center

ROCKS = np.indices((100, 100))[1] % 2
# The first 80 landslides lie on rock 1, and the last 30 on rock 0.
CELLS = np.random.default_rng(0).permutation(5000)[:110] * 2 + (np.arange(110) < 80)


def compute_scores(dates, output_directory, **design):
    landslides = make_features([make_cell_center(*divmod(cell, 100)) for cell in CELLS])
    landslides = replace(landslides, dates=np.array(dates, "datetime64[D]"))
    study = Study([make_factor(ROCKS, "categorical")], [landslides], design=Design(**design))
    outcome = run_model(study, RatioSumSettings(), 8, output_directory / "map.tif")
    return compute_refit_scores(outcome.cross_validator, study.with_cell_split, outcome.result.metrics)


def test_dated_inventory_gets_the_score_of_date_validation_and_a_warning(tmp_path):
    dates = ["NaT"] * 10 + ["2005-01-01"] * 70 + ["2012-06-01"] * 30
    metrics, notes = compute_scores(dates, tmp_path)
    later = metrics.later_landslides
    assert (later.split_date, later.training_count, later.held_out_count) == (date(2012, 6, 1), 70, 30)
    # Every later landslide ties with one half of the background, and is below the other half.
    assert round(later.auc, 2) == 0.25
    assert any("scores 0.25 on the 30 later ones" in note for note in notes)
    by_date, _ = compute_scores(dates, tmp_path, validation="date")
    assert by_date.later_landslides == later


def test_inventory_with_one_date_gets_no_later_score_and_no_note(tmp_path):
    metrics, notes = compute_scores(["2005-01-01"] * 110, tmp_path)
    assert (metrics.later_landslides, notes) == (None, [])


def test_too_few_later_landslides_give_a_note(tmp_path):
    metrics, notes = compute_scores(["2005-01-01"] * 108 + ["2012-06-01"] * 2, tmp_path)
    assert metrics.later_landslides is None
    assert notes[0].startswith("There is no score on later landslides.")
