from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from headscarp.design import Design, Sampling
from headscarp.errors import InputError
from headscarp.inventory.study_domain import StudyDomain
from headscarp.validation.folds import make_folds
from tests.support.arrays import make_factor, make_features, make_raster
from tests.support.files import make_cell_box, make_cell_center

FACTORS = [make_factor(np.ones((150, 600)))]


def make_scattered_domain(seed, count=80):
    """Return a domain of overlapping rectangles that are large enough to cross the edges of spatial blocks."""
    rectangles = np.random.default_rng(seed).integers([0, 0, 1, 1], [140, 590, 10, 10], (count, 4))
    return StudyDomain(FACTORS, [make_features([make_cell_box(*rectangle) for rectangle in rectangles])])


def make_dated_domain(shapes, dates):
    return StudyDomain(
        FACTORS, [replace(make_features(shapes), dates=np.array(dates, "datetime64[D]"))], dated_only=True
    )


def get_cell_ids_with_label(samples, label):
    return samples.cell_ids[samples.labels == label]


@pytest.mark.parametrize("layout", ["scattered", "regions"])
@pytest.mark.parametrize("seed", range(4))
def test_spatial_folds_hold_out_each_whole_landslide_once_without_leakage(seed, layout):
    domain = make_scattered_domain(seed)
    landslides = domain.inventory.landslides
    fold_set = make_folds(domain, Design(seed=seed, layout=layout))
    *folds, final = fold_set.folds
    assert len(folds) == 5
    region_count = sum(
        ndimage.label(
            fold_set.partitioning.spatial_block_partitions.reshape(fold_set.partitioning.block_grid.shape) == partition
        )[1]
        for partition in range(5)
    )
    assert (region_count == 5) == (layout == "regions")
    assert final.held_out is None
    assert set(get_cell_ids_with_label(final.get_training_samples(), True)) == set(landslides.cell_ids)
    held_out = [np.isin(landslides.cell_ids, fold.held_out.cell_ids) for fold in folds]
    assert (np.sum(held_out, axis=0) == 1).all()
    for fold, entries in zip(folds, held_out, strict=True):
        feature_ids = set(landslides.feature_ids[entries])
        training = fold.get_training_samples()
        all_candidates = fold.get_training_samples(30_000)
        assert feature_ids and not feature_ids & set(landslides.feature_ids[~entries])
        assert fold.held_out.landslide_weight == pytest.approx(len(feature_ids))
        assert training.landslide_weight == pytest.approx(80 - len(feature_ids))
        assert not set(all_candidates.cell_ids) & set(fold.held_out.cell_ids)
        assert set(fold_set.partitioning.get_partitions(fold.held_out.cell_ids)) == {fold.held_out_partition}
        assert fold.held_out_partition not in fold_set.partitioning.get_partitions(all_candidates.cell_ids)
        assert 2 * training.labels.sum() == len(training.labels)
        assert not np.isin(get_cell_ids_with_label(all_candidates, False), landslides.cell_ids).any()
    assert (
        fold_set.partitioning.get_partitions(np.arange(150 * 512)).tolist()
        == fold_set.partitioning.get_raster_block_partitions(0).tolist()
    )


@pytest.mark.parametrize("seed", range(4))
def test_landslide_validation_splits_whole_landslides_70_30(seed):
    domain = make_scattered_domain(seed, 100)
    (fold,) = make_folds(domain, Design(validation="landslide", seed=seed)).folds
    assert fold.held_out.landslide_weight == pytest.approx(30, abs=1)
    assert fold.training_landslides.feature_count + fold.held_out.landslide_weight == pytest.approx(100)
    assert not set(fold.ratio_landslides.cell_ids) & set(fold.held_out.cell_ids)
    assert len(get_cell_ids_with_label(fold.held_out, False)) == 150 * 600 - len(domain.inventory.landslide_cell_ids)


def test_cell_validation_splits_both_labels_70_30():
    domain = make_scattered_domain(0)
    count = len(domain.inventory.landslide_cell_ids)
    (fold,) = make_folds(domain, Design(validation="cell")).folds
    assert np.bincount(fold.get_training_samples().labels).tolist() == [round(0.7 * count)] * 2
    assert len({*fold.get_training_samples().cell_ids, *fold.held_out.cell_ids}) == 2 * count
    assert not set(fold.get_training_samples(30_000).cell_ids) & set(fold.held_out.cell_ids)


def test_date_validation_trains_on_earlier_landslides_and_scores_only_new_cells():
    shapes = [make_cell_center(10, 10 * n) for n in range(20)] + [
        make_cell_center(10, 0),
        make_cell_box(10, 10, 2, 1),
        make_cell_center(99, 99),
    ]
    dates = [f"{2000 + n}-06-01" for n in range(20)] + ["2030-01-01", "2030-01-01", "NaT"]
    for order in (slice(None), slice(None, None, -1)):
        domain = make_dated_domain(shapes[order], dates[order])
        assert domain.inventory.count_by_status(landslides=True) == {"used": 21, "duplicate": 1, "no_date": 1}
        (fold,) = make_folds(domain, Design(validation="date", split_date="2012-06-01")).folds
        assert get_cell_ids_with_label(fold.get_training_samples(), True).tolist() == [
            10 * 512 + 10 * n for n in range(12)
        ]
        assert set(get_cell_ids_with_label(fold.held_out, True)) == {
            11 * 512 + 10,
            *(10 * 512 + 10 * n for n in range(12, 20)),
        }
        assert 99 * 512 + 99 not in {*fold.held_out.cell_ids, *fold.non_landslide_candidates}
    assert 99 * 512 + 99 not in make_folds(domain, Design(validation="cell")).folds[0].non_landslide_candidates
    assert str(make_folds(domain, Design(validation="date")).split_date) == "2015-06-01"
    with pytest.raises(InputError, match="from 2000-06-01 to 2030-01-01"):
        make_folds(domain, Design(validation="date", split_date="2002-01-01"))
    with pytest.raises(InputError, match="No usable landslide has a date"):
        make_dated_domain(shapes, ["NaT"] * 23)


@pytest.mark.parametrize("validation", ["spatial", "landslide", "cell"])
def test_supplied_non_landslides_replace_sampled_background_if_used_alone(validation):
    cells = np.random.default_rng(0).integers(0, [150, 600], (120, 2))
    domain = StudyDomain(FACTORS, [make_features([make_cell_center(*cell) for cell in cells], np.arange(120) % 2)])
    for fold in make_folds(domain, Design(validation=validation, non_landslides="only")).folds:
        training = set(get_cell_ids_with_label(fold.get_training_samples(30_000), False))
        tested = set(get_cell_ids_with_label(fold.held_out, False)) if fold.held_out else set()
        assert not training & tested
        assert training | tested == set(domain.inventory.non_landslides.cell_ids)


@pytest.mark.parametrize("validation", ["spatial", "landslide"])
def test_supplied_non_landslide_polygon_is_never_split(validation):
    shapes = [make_cell_center(3, 20 * n) for n in range(30)] + [
        make_cell_box(20, 60 * n + 10, 100, 45) for n in range(10)
    ]
    domain = StudyDomain(FACTORS, [make_features(shapes, np.arange(40) < 30)])
    non_landslides = domain.inventory.non_landslides
    for fold in make_folds(domain, Design(validation=validation, non_landslides="only")).folds[:5]:
        training_ids, test_ids = (
            set(non_landslides.feature_ids[np.isin(non_landslides.cell_ids, samples.cell_ids)])
            for samples in (fold.get_training_samples(), fold.held_out)
        )
        assert test_ids and not training_ids & test_ids


@pytest.mark.parametrize("validation", ["spatial", "landslide", "cell"])
def test_too_few_landslides_error_reports_count(validation):
    domain = StudyDomain(FACTORS, [make_features([make_cell_center(30 * n, 100 * n) for n in range(4)])])
    with pytest.raises(InputError, match=r"\b4 (usable landslides|landslide cells)"):
        make_folds(domain, Design(validation=validation))


@pytest.mark.parametrize("validation", ["spatial", "landslide"])
def test_sampling_settings_change_training_but_not_held_out_samples(validation):
    domain, slope = make_scattered_domain(0, 30), make_raster(np.tile(np.linspace(0, 40, 600), (150, 1)))
    design = Design(validation=validation, sampling=Sampling(ratio=2.5, buffer=95, max_slope=20))
    default_fold = make_folds(domain, Design(validation=validation)).folds[0]
    fold = make_folds(domain, design, slope).folds[0]
    landslides, non_landslides, held_out = (
        np.column_stack(domain.cells.get_coordinates(cell_ids))
        for cell_ids in (
            get_cell_ids_with_label(fold.get_training_samples(), True),
            get_cell_ids_with_label(fold.get_training_samples(), False),
            get_cell_ids_with_label(fold.held_out, True),
        )
    )
    assert len(non_landslides) == round(2.5 * len(landslides))
    assert 95 < 10 / 0.9996 * cdist(landslides, non_landslides).min() < 105
    assert 290 < non_landslides[:, 1].max() < 300
    # Held-out landslides have no buffer, which would leak their locations.
    assert validation == "spatial" or cdist(held_out, non_landslides).min() < 3
    assert (fold.held_out.cell_ids.tolist(), fold.held_out.weights.tolist()) == (
        default_fold.held_out.cell_ids.tolist(),
        default_fold.held_out.weights.tolist(),
    )


def test_unsatisfiable_sampling_error_names_the_remedy():
    with pytest.raises(InputError, match=r"Shorten sampling\.buffer"):
        make_folds(make_scattered_domain(0), Design(sampling=Sampling(buffer=9000)))
    with pytest.raises(InputError, match="needs a DEM"):
        make_folds(make_scattered_domain(0), Design(sampling=Sampling(max_slope=2)))


@pytest.mark.parametrize("validation", ["spatial", "landslide", "cell"])
def test_supplied_polygons_add_to_training_background_and_change_no_scored_sample(validation):
    landslides = make_features([make_cell_center(3 + n % 5 * 7, 10 * n) for n in range(60)])
    stable = make_features([make_cell_box(100, 50 * n, 20, 20) for n in range(12)], 0)
    domain = StudyDomain(FACTORS, [landslides, stable])
    plain_folds = make_folds(StudyDomain(FACTORS, [landslides]), Design(validation=validation)).folds
    fold_set = make_folds(domain, Design(validation=validation))
    for plain, fold in zip(plain_folds, fold_set.folds, strict=True):
        plain_ids, actual_ids = (each.get_training_samples().cell_ids for each in (plain, fold))
        added_ids = actual_ids[len(plain_ids) :]
        assert np.array_equal(actual_ids[: len(plain_ids)], plain_ids)
        assert np.isin(added_ids, domain.inventory.non_landslides.cell_ids).all()
        assert fold.held_out_partition not in fold_set.partitioning.get_partitions(added_ids).tolist()
        assert not fold.held_out or np.array_equal(fold.held_out.cell_ids, plain.held_out.cell_ids)
    # In the map's model, each polygon counts as much as one landslide.
    assert sorted(domain.cells.get_coordinates(added_ids)[1] // 50) == list(range(12))


@pytest.mark.parametrize("validation", ["spatial", "landslide", "cell"])
def test_large_landslides_are_sampled_but_keep_their_weight_and_their_area(validation):
    shapes = [make_cell_box(10, 30 * n, 60, 25) for n in range(20)] + [make_cell_center(120, 30 * n) for n in range(20)]
    domain = StudyDomain(FACTORS, [make_features(shapes)])
    fold = make_folds(domain, Design(validation=validation, max_landslide_cells=2020)).folds[-1]
    samples = fold.get_training_samples()
    assert np.count_nonzero(samples.labels) <= 2020
    assert not np.isin(get_cell_ids_with_label(samples, False), fold.ratio_landslides.cell_ids).any()
    assert set(np.bincount(fold.ratio_landslides.feature_ids)) - {0} == {1, 1500}
    if validation == "spatial":
        assert set(np.bincount(fold.training_landslides.feature_ids)) == {1, 100}
        assert samples.landslide_weight == pytest.approx(40)


@pytest.mark.parametrize("max_landslide_cells", [100_000, 2000], ids=["a large pool", "thinned landslides"])
def test_removing_a_landslide_changes_few_other_training_cells(max_landslide_cells):
    factors = [make_factor(np.ones((600, 600)))]
    shapes = [make_cell_box(30 * (n // 20), 30 * (n % 20), 12, 12) for n in range(300)]
    design = Design(max_landslide_cells=max_landslide_cells)
    before, after = (
        make_folds(StudyDomain(factors, [make_features(selected)]), design).folds[-1].get_training_samples(30_000)
        for selected in (shapes, shapes[1:])
    )
    for label in True, False:
        assert np.isin(get_cell_ids_with_label(after, label), get_cell_ids_with_label(before, label)).mean() > 0.99
