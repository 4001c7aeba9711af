import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from headscarp.design import Design
from headscarp.study import Study
from headscarp.study.empty_discs import EmptyDiscs
from tests.support.arrays import make_factor, make_features
from tests.support.files import make_cell_box, make_cell_center

ROWS, COLUMNS = np.indices((150, 150))
SLOPES = np.random.default_rng(0).uniform(10, 40, ROWS.shape)
SURVEYED_SHAPES = {
    "strip": np.abs(ROWS - COLUMNS) < 17,
    "half": COLUMNS < 75,
    "disc": np.hypot(ROWS - 75, COLUMNS - 75) < 40,
    "road": np.abs(ROWS - 75 - 25 * np.sin(COLUMNS / 15)) < 10,
    "sheets": (ROWS // 50 + COLUMNS // 50) % 2 == 1,
}


def make_study(is_surveyed, slopes=SLOPES, count=300, seed=0, extra_factors=(), **options):
    """Draw `count` landslides where `is_surveyed`, with a density that grows with `slopes` above 5°."""
    weights = (is_surveyed * np.maximum(slopes - 5, 0) ** 2).ravel()
    cells = np.random.default_rng(seed).choice(weights.size, count, replace=False, p=weights / weights.sum())
    landslides = make_features([make_cell_center(*divmod(cell, 150)) for cell in cells])
    return Study([make_factor(slopes, name="slope"), *extra_factors], [landslides], **options)


@pytest.mark.parametrize("seed", range(3))
def test_empty_discs_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    is_occupied = rng.random((14, 23)) < 0.03
    values = rng.random(is_occupied.shape)
    nodes = np.argwhere(np.ones_like(is_occupied))
    squared_distances = ((nodes[:, None] - nodes) ** 2).sum(axis=2)[~is_occupied.ravel()]
    is_inside = squared_distances < squared_distances[:, is_occupied.ravel()].min(axis=1, keepdims=True)
    is_selected = rng.random(len(is_inside)) < 0.02
    discs = EmptyDiscs(is_occupied, np.ones_like(is_occupied))
    assert_allclose(discs.sum_values(values), is_inside @ values.ravel())
    assert_array_equal(discs.compute_union(is_selected).ravel(), is_inside[is_selected].any(axis=0))


@pytest.mark.parametrize("shape", SURVEYED_SHAPES)
def test_ground_outside_partial_survey_is_inferred_and_never_sampled(shape):
    is_surveyed = SURVEYED_SHAPES[shape]
    study = make_study(is_surveyed)
    is_inferred = study.domain.inferred_unsurveyed.read() > 0
    assert is_inferred[~is_surveyed].mean() > 0.92
    assert is_inferred[is_surveyed].mean() < 0.4
    for fold in study.fold_set.folds:
        for samples in filter(None, (fold.get_training_samples(30_000), fold.held_out)):
            assert not is_inferred[study.cells.get_coordinates(samples.cell_ids)].any()
    summary = study.summary()
    assert summary.inferred_unsurveyed_cells == summary.unsurveyed_cells == is_inferred.sum()
    assert any(f"{is_inferred.mean():.0%} of the area appears unsurveyed" in note for note in summary.notes)


@pytest.mark.parametrize("count", [30, 100, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_complete_inventory_has_no_unsurveyed_ground(seed, count):
    assert make_study(True, count=count, seed=seed).domain.inferred_unsurveyed is None


def test_plain_without_landslides_is_not_unsurveyed():
    assert make_study(True, np.where(COLUMNS < 50, SLOPES, SLOPES / 20)).domain.inferred_unsurveyed is None


def test_stable_rock_without_landslides_is_not_unsurveyed():
    rock = make_factor(COLUMNS < 60, "categorical", "rock")
    assert make_study(COLUMNS < 60, extra_factors=[rock]).domain.inferred_unsurveyed is None


def test_plain_beside_unsurveyed_slopes_stays_in_the_background():
    study = make_study(COLUMNS < 60, np.where(ROWS < 100, SLOPES, SLOPES / 20))
    is_inferred = study.domain.inferred_unsurveyed.read() > 0
    assert is_inferred[:95, 65:].all()
    assert not is_inferred[108:].any()


@pytest.mark.parametrize(
    "options",
    [{"design": Design(infer_unsurveyed=False)}, {"surveyed_areas": [make_features([make_cell_box(0, 0, 150, 150)])]}],
)
def test_setting_or_surveyed_area_prevents_inference(options):
    assert make_study(SURVEYED_SHAPES["half"], **options).summary().unsurveyed_cells == 0
