import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from numpy.testing import assert_allclose, assert_array_equal
from pyproj import Geod

from headscarp.design import Design, Sampling
from headscarp.errors import InputError
from headscarp.models.additive.frequency_ratio import RatioSumSettings
from headscarp.models.forest.model import ForestSettings
from headscarp.progress import Progress
from headscarp.runs import run_model
from headscarp.study import Study
from tests.support.arrays import CELL_AREA_KM2, make_factor, make_features, make_random_boxes, make_random_factors
from tests.support.files import DEFAULT_TRANSFORM, make_cell_box, make_cell_center

FR, RF = RatioSumSettings(), ForestSettings(trees=20)


@pytest.fixture
def run_study(tmp_path):
    def run_and_read_map(study, model=FR, intervals=8):
        result = run_model(study, model, intervals, tmp_path / "map.tif").result
        with rasterio.open(tmp_path / "map.tif") as dataset:
            return result, dataset.read(1)

    return run_and_read_map


def test_ratios_map_and_class_table_match_hand_calculation(run_study, tmp_path):
    """Rocks cover 1/6, 2/6 and 3/6 of the ground, and hold 3/4, 1/4 and none of the landslides."""
    rocks = np.tile(np.repeat([7.0, 8, 9, np.nan], [100, 200, 300, 30]), (600, 1))
    landslides = [make_cell_center(row, column) for row in range(5, 600, 60) for column in (10, 50, 90, 200)]
    result, index = run_study(Study([make_factor(rocks, "categorical")], [make_features(landslides)]))

    assert_allclose([row.ratio for row in result.frequency_ratios[0].rows], [4.5, 0.75, 0], rtol=1e-5)
    assert_allclose(index, np.select([rocks == 7, rocks == 8, rocks == 9], [4.5, 0.75, 0], np.nan), rtol=1e-5)
    assert [class_area.name for class_area in result.class_areas] == ["low", "moderate", "high"]
    assert_allclose(
        [class_area.area_km2 for class_area in result.class_areas],
        np.array([3, 2, 1]) * 60_000 * CELL_AREA_KM2,
        rtol=1e-5,
    )
    assert_allclose([class_area.landslide_share for class_area in result.class_areas], [0, 0.25, 0.75], atol=1e-6)
    with rasterio.open(tmp_path / "map.tif") as dataset:
        assert dataset.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert (dataset.transform, dataset.crs.to_epsg(), dataset.overviews(1)) == (DEFAULT_TRANSFORM, 32633, [2])
        assert set(np.unique(dataset.read(1, out_shape=(300, 315))[:, :290])) == set(np.unique(index[:, :600]))


def test_geographic_grid_uses_geodesic_areas(run_study):
    georeferencing = {"transform": Affine(0.01, 0, 10, 0, -0.4, 80), "crs": "EPSG:4326"}
    halves = make_factor(np.repeat([1.0, 2.0], 50)[:, None] * np.ones(20), "categorical", **georeferencing)
    landslides = [shapely.Point(10.005 + 0.01 * n, 50.1) for n in range(20)]
    result, _ = run_study(
        Study([halves], [make_features(landslides, crs="EPSG:4326")], design=Design(validation="cell"))
    )
    boxes = [shapely.box(10, south, 10.2, south + 20) for south in (60, 40)]
    north, south = (Geod(ellps="WGS84").geometry_area_perimeter(box)[0] / 1e6 for box in boxes)
    assert_allclose([class_area.area_km2 for class_area in result.class_areas], [north, south], rtol=1e-3)
    assert result.frequency_ratios[0].rows[1].ratio == pytest.approx((north + south) / south, rel=1e-3)


def test_fold_ratios_use_only_training_area_and_unseen_class_is_neutral():
    rocks = np.random.default_rng(0).integers(0, 3, (200, 200)).astype(float)
    rocks[0, 0] = 3
    study = Study(
        [make_factor(rocks, "categorical")], [make_features([*make_random_boxes(0, size=6), make_cell_center(0, 0)])]
    )
    partitioning = study.fold_set.partitioning
    landslide_cell_ids = study.inventory.landslide_cell_ids
    ratios = [
        study.get_binned_factors(8).area_histogram.compute_bin_counts(fold, "area")[0].frequency_ratios
        for fold in study.fold_set.folds
    ]
    partitions = partitioning.get_partitions(np.arange(rocks.size))
    is_landslide = np.isin(np.arange(rocks.size), landslide_cell_ids)
    for partition in range(5):
        rock, landslide = rocks.ravel()[partitions != partition], is_landslide[partitions != partition]
        expected = [landslide[rock == code].mean() / landslide.mean() if code in rock else 1 for code in range(4)]
        assert_allclose(ratios[partition], expected, rtol=1e-5)
    assert ratios[partitions[0]][3] == 1


def test_random_landslides_score_as_chance_except_with_cell_validation(run_study):
    def compute_mean_auc(model, repeats=4, **design):
        studies = [
            Study(make_random_factors(n, 6), [make_features(make_random_boxes(n, 40, 7))], design=Design(**design))
            for n in range(repeats)
        ]
        return np.mean([run_study(study, model, 20)[0].metrics.auc for study in studies])

    # The mean over 160 landslides has a standard error of about 0.025.
    assert compute_mean_auc(RF) == pytest.approx(0.5, abs=0.07)
    assert compute_mean_auc(FR) == pytest.approx(0.5, abs=0.07)
    assert compute_mean_auc(RF, 12, validation="landslide", sampling=Sampling(buffer=100)) == pytest.approx(
        0.5, abs=0.07
    )
    assert compute_mean_auc(RF, validation="cell") > 0.8


def test_count_method_weights_large_and_small_landslides_equally(run_study):
    halves = make_factor(np.tile(np.repeat([1.0, 2.0], 100), (200, 1)), "categorical")
    landslides = [make_cell_box(row, 20, 3, 3) for row in range(0, 200, 20)] + [
        make_cell_center(row, 150) for row in range(0, 200, 10)
    ]
    for counting, fractions in (("area", [90 / 110, 20 / 110]), ("count", [1 / 3, 2 / 3])):
        rows = (
            run_study(Study([halves], [make_features(landslides)], design=Design(counting=counting)))[0]
            .frequency_ratios[0]
            .rows
        )
        assert_allclose([row.ratio for row in rows], 2 * np.array(fractions), rtol=1e-4)
        assert_allclose([row.information for row in rows], np.log(2 * np.array(fractions)), atol=1e-4)
        assert_allclose([row.landslide_count for row in rows], [10, 20])


def test_factors_are_binned_by_breaks_method_and_user_edges(run_study):
    values = np.arange(40_000.0).reshape(200, 200)
    factors = [make_factor(values**2, name="square"), make_factor(values.T, name="line")]
    landslides = [make_features(make_random_boxes(0))]

    def get_area_fractions(**design):
        tables = run_study(Study(factors, landslides, design=Design(**design)), FR, 4)[0].frequency_ratios
        return [[row.area_share for row in table.rows] for table in tables]

    assert_allclose(get_area_fractions(breaks="quantile"), np.full((2, 4), 0.25), atol=1e-4)
    square, line = get_area_fractions(breaks="equal", edges={"line": [3999, 9999]})
    assert_allclose(square, np.diff(np.sqrt([0, 0.25, 0.5, 0.75, 1])), atol=1e-4)
    assert_allclose(line, [0.1, 0.15, 0.75], atol=1e-6)
    factors.append(make_factor(values.T, name="twin"))
    assert [len(fractions) for fractions in get_area_fractions(edges={"twin": [3999]})] == [4, 4, 2]
    with pytest.raises(InputError, match="names “lime”, but the study's factors are “square”, “line”"):
        get_area_fractions(edges={"lime": [1]})


def test_surveyed_area_limits_training_and_scoring_but_not_the_map(run_study, tmp_path):
    """The eastern half, which is entirely the second rock, was not surveyed."""
    rocks = np.where(np.arange(200) < 100, np.arange(200)[:, None] // 100 + 1, 2).astype(float)
    landslides = [make_cell_center(row, column) for row in range(5, 200, 10) for column in (10, 50, 90)] + [
        make_cell_center(3, 150)
    ]
    inputs = [make_factor(rocks, "categorical"), *make_random_factors(0, 1)], [make_features(landslides)]
    study = Study(*inputs, surveyed_areas=[make_features([make_cell_box(0, 0, 200, 100)])])
    result, index = run_study(study)

    assert not np.isnan(index).any()
    summary = study.summary()
    assert (summary.landslides.reasons, summary.unsurveyed_cells) == ({"outside_surveyed_area": 1}, 200 * 100)
    assert_allclose([row.ratio for row in result.frequency_ratios[0].rows], [1, 1], rtol=1e-4)
    used_cell_ids = [
        samples.cell_ids
        for fold in study.fold_set.folds
        for samples in (fold.get_training_samples(30_000), fold.held_out)
        if samples
    ]
    assert (np.concatenate([*used_cell_ids, study.fold_set.background_sample]) % 200 < 100).all()
    assert run_study(Study(*inputs, design=Design(infer_unsurveyed=False)))[0].frequency_ratios[0].rows[0].ratio > 1.9
    with pytest.raises(InputError, match="surveyed area holds no mapped cell"):
        Study(*inputs, surveyed_areas=[make_features([make_cell_box(300, 0, 10, 10)])])


def test_map_depends_on_seed_but_not_on_input_order(run_study):
    factors, landslides = make_random_factors(0, 4), make_random_boxes(0)
    result, index = run_study(Study(factors, [make_features(landslides)], design=Design(seed=3)), RF)
    reordered_result, reordered_index = run_study(
        Study(
            factors[::-1], [make_features(landslides[30:][::-1]), make_features(landslides[:30])], design=Design(seed=3)
        ),
        RF,
    )
    assert_array_equal(reordered_index, index)
    assert reordered_result.metrics == result.metrics
    assert reordered_result.frequency_ratios == result.frequency_ratios[::-1]
    assert (run_study(Study(factors, [make_features(landslides)], design=Design(seed=4)), RF)[1] != index).mean() > 0.5


def test_map_excludes_nodata_and_cells_outside_study_area(run_study):
    first, second = make_random_factors(0, 2)
    incomplete = make_factor(np.where(np.arange(200) < 150, second.raster.read(), np.nan), name="rain")
    duplicate = make_factor(first.raster.read(), name="twin")
    study = Study(
        [first, incomplete, duplicate],
        [make_features(make_random_boxes(0))],
        [make_features([make_cell_box(0, 0, 120, 200)])],
    )
    assert_array_equal(~np.isnan(run_study(study)[1]), (np.arange(200)[:, None] < 120) & (np.arange(200) < 150))
    summary = study.summary()
    assert (summary.mapped_cells, summary.factors) == (120 * 150, ["field 0", "rain"])
    assert summary.landslides.used + summary.landslides.dropped == 60
    duplicate_note, coverage_note, *_ = summary.notes
    assert duplicate_note.startswith("“twin” repeats “field 0”")
    assert coverage_note.endswith("“rain” covers 75%.")


def test_summary_warns_of_low_coverage_and_small_inventory():
    incomplete = [
        make_factor(np.where(np.arange(200) // 16 == n, np.nan, factor.raster.read()))
        for n, factor in enumerate(make_random_factors(0, 4))
    ]
    landslides = [make_cell_center(20 * n, 100 + 9 * n) for n in range(10)]
    notes = (
        Study(incomplete, [make_features(landslides)], [make_features([make_cell_box(0, 0, 200, 400)])]).summary().notes
    )
    assert [note[:25] for note in notes] == [
        "Only 74% of the area is m",
        "The factors cover only 46",
        "Only 10 landslides could ",
        "With no slope in degrees,",
    ]


def test_constant_factors_raise_input_error(run_study):
    with pytest.raises(InputError, match="every cell the same index"):
        run_study(Study([make_factor(np.ones((200, 200)))], [make_features(make_random_boxes(0))]))


def test_progress_increases_monotonically_to_completion(tmp_path):
    fractions = []
    study = Study(make_random_factors(0, 2), [make_features(make_random_boxes(0))])
    run_model(study, RF, 8, tmp_path / "a.tif", Progress(lambda fraction, _: fractions.append(fraction)))
    assert (np.diff(fractions) > -1e-9).all()
    assert fractions[-1] == pytest.approx(1)
