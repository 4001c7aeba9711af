"""The models' scores on the public areas."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold

from harness.areas import load_public_area, read_ecuador_points, read_factors
from headscarp.design import Design
from headscarp.models.registry import create_model, read_settings
from headscarp.presets import PRESETS
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study
from tests.engine.models.samples import make_training
from tests.support.files import require_public_data

RAW_LR = read_settings({"name": "lr", "encoding": "none"})


@pytest.fixture(scope="module")
def make_ecuador_study():
    """Return a factory for studies of Ecuador's five bands and 350 points, as in Geocomputation with R."""
    factors, points = read_factors(require_public_data("ecuador") / "ta.tif"), read_ecuador_points()
    return lambda **design: Study(
        factors, [points], load_public_area("ecuador").study_areas, Design(non_landslides="only", **design)
    )


@pytest.mark.parametrize(("design", "published"), [({"layout": "regions"}, 0.773), ({"validation": "cell"}, 0.810)])
def test_logistic_regression_on_ecuadors_points_gives_the_published_scores(make_ecuador_study, design, published):
    """The published spatial folds are five regions. Scattered spatial blocks are easier, and score about 0.80."""
    aucs = [
        CrossValidator(make_ecuador_study(**design, seed=seed), RAW_LR, 2).compute_validation_score().auc
        for seed in range(40)
    ]
    assert np.mean(aucs) == pytest.approx(published, abs=0.02)


def test_logistic_regression_gives_the_published_scores_on_scikit_learn_folds(make_ecuador_study):
    study = make_ecuador_study()
    validator = CrossValidator(study, RAW_LR, 2)
    full_training, coordinates = (
        validator.build_training_sets()[-1],
        np.column_stack(study.cells.get_coordinates(validator.training_samples[-1].cell_ids)),
    )

    def compute_auc(is_held_out):
        training = make_training(
            full_training.inputs[:, ~is_held_out], full_training.labels[~is_held_out], encoding=full_training.encoding
        )
        return roc_auc_score(
            full_training.labels[is_held_out],
            create_model(RAW_LR, 0).fit(training).predict(full_training.inputs[:, is_held_out]),
        )

    clusters = [KMeans(5, n_init=1, random_state=seed).fit_predict(coordinates) for seed in range(20)]
    splits = [
        is_held_out
        for seed in range(20)
        for _, is_held_out in KFold(5, shuffle=True, random_state=seed).split(coordinates)
    ]
    assert np.mean(
        [compute_auc(cluster_labels == fold) for cluster_labels in clusters for fold in range(5)]
    ) == pytest.approx(0.773, abs=0.02)
    assert np.mean(
        [compute_auc(np.isin(np.arange(len(coordinates)), is_held_out)) for is_held_out in splits]
    ) == pytest.approx(0.810, abs=0.02)


@pytest.mark.parametrize(("name", "seeds"), [("ecuador", 3), pytest.param("pakistan", 1, marks=pytest.mark.slow)])
def test_data_driven_models_score_within_tolerance_of_logistic_regression(name, seeds):
    require_public_data(name)
    area, aucs = load_public_area(name), {}
    for seed in range(seeds):
        study = Study(area.factors, [area.landslides], area.study_areas, Design(seed=seed), dem=area.dem)
        for model in ("lr", "rf", "svm", "bp", "dbn", "lrc_dbn", "fr", "icm", "rs_icm", "woe"):
            aucs[model] = (
                aucs.get(model, 0)
                + CrossValidator(study, read_settings({"name": model}), 8).compute_validation_score().auc / seeds
            )
    assert {model: auc for model, auc in aucs.items() if auc < aucs["lr"] - 0.03} == {}


@pytest.fixture(scope="module")
def pakistan(client):
    require_public_data("pakistan")
    return client.create_pakistan_project()


@pytest.mark.parametrize(
    ("preset", "runs"), [pytest.param("ruijin", 15, marks=pytest.mark.slow), ("zhidan", 4), ("changbai", 3)]
)
def test_each_preset_gives_its_papers_tables_on_pakistan(client, pakistan, preset, runs):
    study = client.run_study(pakistan, preset=preset, validation="paper")
    # None of Ruijin's tables comes from the analysis.
    if preset == "ruijin":
        client.request_json("DELETE", f"/jobs/{study['analysis_job_id']}")
    else:
        study = client.wait_for_analysis(study)
    # Slope alone scores 0.67 to 0.70.
    assert [run["metrics"]["auc"] > 0.72 for run in study["runs"]] == [True] * runs
    assert [name for name in PRESETS[preset].tables if not client.get_table_rows(study, name)] == []
    assert any("from 2006" in note for note in study["notes"])
