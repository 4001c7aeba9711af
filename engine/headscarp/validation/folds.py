"""Split a study's inventory into folds: the cells that each model trains on, and those that it is scored on."""

import math
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np

from headscarp.arrays import Floats, Integers, Mask
from headscarp.design import Design, Sampling
from headscarp.errors import InputError
from headscarp.grids.rasters import Raster
from headscarp.inventory.assignment import Footprints, find_central_cells
from headscarp.inventory.study_domain import StudyDomain
from headscarp.units.cells import CELL_SAMPLE_SIZE
from headscarp.validation.samples import Samples
from headscarp.validation.sampling import NonLandslideSampler, make_no_stable_ground_error
from headscarp.validation.spatial_blocks import (
    FOLD_COUNT,
    SpatialPartitioning,
    label_overlapping_features,
    make_single_partition,
    make_spatial_partitions,
)

_RATE_CURVE_SAMPLE_SIZE = 25_000
_TRAINING_FRACTION = 0.7
_MIN_CELL_COUNT = 10
_MIN_LANDSLIDE_COUNT = 5


@dataclass(frozen=True)
class Fold:
    """The training data of one model, and the samples that it is scored on."""

    training_landslides: Footprints
    """The training landslides, of which the largest may have only a sample of their cells."""
    all_landslides: Footprints
    is_ratio_entry: Mask
    """Selects `ratio_landslides` from `all_landslides`, which the folds share to save memory."""
    non_landslide_candidates: Integers
    """The ids of the non-landslide cells that are available for training, in random order."""
    non_landslide_count: int
    """The number of candidates that the sampling settings ask for."""
    held_out: Samples | None = None
    """None for the final fold of spatial validation, which trains on everything."""
    held_out_partition: int | None = None
    added_non_landslides: Integers = field(default_factory=lambda: np.empty(0, np.int64))
    """The ids of the supplied non-landslide cells that add to the candidates, taken from each feature in turn."""
    added_feature_count: int = 0

    @property
    def ratio_landslides(self) -> Footprints:
        """The landslides that frequency ratios are computed from. Only cell validation includes held-out ones."""
        return self.all_landslides.select_entries(self.is_ratio_entry)

    def get_training_samples(self, min_non_landslide_count: int = 0) -> Samples:
        """Return the training samples, with at least `min_non_landslide_count` non-landslides if that many exist.

        Each landslide cell appears once, with its summed weight in the landslides that cover it. Added
        non-landslides are in the same proportion to the others as their features are to the landslides, up to 1.
        """
        landslide_ids, inverse = np.unique(self.training_landslides.cell_ids, return_inverse=True)
        landslide_weights = np.bincount(inverse, self.training_landslides.weights).astype(float)
        non_landslide_ids = self.non_landslide_candidates[: max(self.non_landslide_count, min_non_landslide_count)]
        added_ratio = min(1, self.added_feature_count / max(1, self.training_landslides.feature_count))
        added_count = max(self.added_feature_count, math.ceil(added_ratio * len(non_landslide_ids)))
        non_landslide_ids = np.concatenate([non_landslide_ids, self.added_non_landslides[:added_count]])
        return Samples.from_cell_ids(landslide_ids, non_landslide_ids, landslide_weights)


@dataclass(frozen=True)
class FoldSet:
    """All folds of a study, with the partitioning and the background sample that they share."""

    partitioning: SpatialPartitioning
    folds: tuple[Fold, ...]
    """The model of the last fold predicts the map."""
    background_sample: Integers
    """The ids of a uniform sample of the surveyed cells, for the success-rate and prediction-rate curves."""
    background_areas: Floats
    """The areas of those cells, in square metres."""
    split_date: date | None


def make_folds(domain: StudyDomain, design: Design, slope: Raster | None = None) -> FoldSet:
    """Split the inventory of `domain` by the validation method, sampling settings and seed of `design`.

    `slope`, in degrees, is required only if `design.sampling.max_slope` is set. Raises `InputError` if the inventory
    is too small for the split.
    """
    splitter = _FoldSplitter(domain, design, slope)
    split_date = None
    match design.validation:
        case "spatial":
            folds = splitter.split_spatially()
        case "landslide":
            folds = splitter.split_by_landslide()
        case "cell":
            folds = splitter.split_by_cell()
        case "date":
            split_date = design.split_date or _choose_split_date(domain)
            folds = splitter.split_by_date(split_date)
    background_ids = domain.sample_surveyed_cells(_RATE_CURVE_SAMPLE_SIZE, splitter.rng)
    background_areas = domain.get_cell_areas(background_ids)
    return FoldSet(splitter.partitioning, tuple(folds), background_ids, background_areas, split_date)


def _choose_split_date(domain: StudyDomain) -> date:
    """Return the inventory date before which the fraction of landslides is nearest to the training fraction."""
    dates, counts = np.unique(domain.inventory.dates, return_counts=True)
    earlier_fractions = (np.cumsum(counts) - counts) / counts.sum()
    return dates[np.abs(earlier_fractions - _TRAINING_FRACTION).argmin()].item()


class _FoldSplitter:
    """Builds the folds of one study. All draws come from `rng`, so their order determines the result."""

    def __init__(self, domain: StudyDomain, design: Design, slope: Raster | None) -> None:
        self.rng = np.random.default_rng(design.seed)
        self._domain = domain
        self._landslides = domain.inventory.landslides
        supplied = domain.inventory.non_landslides
        self._non_landslides = supplied if design.non_landslides == "only" else None
        self._added_non_landslides = supplied if design.non_landslides == "add" else None
        if len(domain.inventory.landslide_cell_ids) == domain.surveyed_count:
            raise make_no_stable_ground_error(Sampling())
        if design.validation == "spatial":
            self.partitioning = make_spatial_partitions(domain, self._non_landslides, design.layout, self.rng)
        else:
            self.partitioning = make_single_partition(domain, self._non_landslides)
        # The background is drawn first, so that the sampling settings cannot change what a model is scored against.
        sampled_ids = domain.sample_surveyed_cells(CELL_SAMPLE_SIZE, self.rng)
        self._background_ids = sampled_ids[~np.isin(sampled_ids, domain.inventory.landslide_cell_ids)]
        self._sampler = NonLandslideSampler(domain, self.partitioning, design.sampling, slope, self.rng.spawn(1)[0])
        # Spawning draws nothing from `rng`, so neither of these changes the folds or the background.
        thinning_rng, self._added_rng = self.rng.spawn(2)
        self._is_sampled = self._landslides.sample_entries(design.max_landslide_cells, thinning_rng)
        all_landslide_ids = domain.inventory.landslide_cell_ids
        self._undated_ids = all_landslide_ids[~np.isin(all_landslide_ids, self._landslides.cell_ids)]

    def split_spatially(self) -> list[Fold]:
        """Hold out each partition in turn, and add a final fold that trains on all of them."""
        negative_ids = self._non_landslides.cell_ids if self._non_landslides else self._background_ids
        landslide_partitions = self.partitioning.get_partitions(self._landslides.cell_ids)
        negative_partitions = self.partitioning.get_partitions(negative_ids)
        # A landslide can extend into a slope unit of another partition. Its cells there are then neither scored nor
        # trained on when either partition is held out.
        unit_partitions = landslide_partitions
        if self._domain.units:
            unit_block_ids = self.partitioning.block_grid.get_spatial_block_ids(self._landslides.cell_ids)
            unit_partitions = self.partitioning.spatial_block_partitions[unit_block_ids]
        # No cell is in the partition FOLD_COUNT, so the last fold holds nothing out.
        return [
            self._build_fold(
                (landslide_partitions == partition) | (unit_partitions == partition),
                negative_partitions == partition,
                partition,
                is_scored=(landslide_partitions == partition) & (unit_partitions == partition),
            )
            for partition in range(FOLD_COUNT + 1)
        ]

    def split_by_landslide(self) -> list[Fold]:
        """Split whole landslides 70/30 at random, as the Changbai paper does."""
        landslides, units = self._landslides, self._domain.units
        if not units:
            return [self._build_fold(self._hold_out_features(landslides, "landslides"), self._hold_out_negatives())]
        # Landslides whose centers share a slope unit stay together, and no unit is both trained on and scored.
        center_anchor_ids = units.get_anchor_ids(find_central_cells(landslides, self._domain.cells))
        by_unit = Footprints(landslides.feature_ids, center_anchor_ids[landslides.feature_ids])
        is_held_out = self._hold_out_features(by_unit, "slope units with landslides")
        is_in_held_out_unit = np.isin(units.get_anchor_ids(landslides.cell_ids), by_unit.cell_ids[is_held_out])
        is_scored = is_held_out & is_in_held_out_unit
        return [self._build_fold(is_held_out | is_in_held_out_unit, self._hold_out_negatives(), is_scored=is_scored)]

    def split_by_date(self, split_date: date) -> list[Fold]:
        """Train on the landslides before `split_date`, and score the later ones."""
        dates = self._domain.inventory.dates
        is_later = dates[self._landslides.feature_ids] >= np.datetime64(split_date)
        # A later landslide on a training landslide's cell is not scored, because the model has seen that cell's label.
        is_new = is_later & ~np.isin(self._landslides.cell_ids, self._landslides.cell_ids[~is_later])
        earlier_count = self._landslides.select_entries(~is_later).feature_count
        new_count = self._landslides.select_entries(is_new).feature_count
        if min(earlier_count, new_count) < _MIN_LANDSLIDE_COUNT:
            raise InputError(
                "too_few_landslides",
                f"{earlier_count:,} landslides date from before {split_date} and {new_count:,} new ones from then on, "
                f"and each side needs {_MIN_LANDSLIDE_COUNT}. Their dates run from {dates.min()} to {dates.max()}: "
                "choose another split_date, or another validation.",
            )
        return [self._build_fold(is_later, self._hold_out_negatives(), is_scored=is_new)]

    def split_by_cell(self) -> list[Fold]:
        """Split cells 70/30 at random, with ratios from all landslides, as the Ruijin and Zhidan papers do."""
        sampled = self._landslides.select_entries(self._is_sampled)
        landslide_ids = self.rng.permutation(np.unique(sampled.cell_ids))
        if self._non_landslides:
            candidate_ids = self.rng.permutation(np.unique(self._non_landslides.cell_ids))
            negative_count = len(candidate_ids)
        else:
            requested_count = self._sampler.get_requested_count(len(landslide_ids))
            candidate_ids = self._sample_non_landslides(self._landslides.cell_ids, requested_count)
            negative_count = min(len(candidate_ids), requested_count)
        if min(len(landslide_ids), negative_count) < _MIN_CELL_COUNT:
            raise InputError(
                "too_few_landslides",
                f"There are {len(landslide_ids):,} landslide cells and {negative_count:,} others, and a 70/30 "
                f"split needs {_MIN_CELL_COUNT} of each. Add to the inventory.",
            )
        test_ids = landslide_ids[round(_TRAINING_FRACTION * len(landslide_ids)) :]
        training_negative_count = round(_TRAINING_FRACTION * negative_count)
        test_negatives = slice(training_negative_count, negative_count)
        fold = Fold(
            training_landslides=sampled.select_entries(~np.isin(sampled.cell_ids, test_ids)),
            all_landslides=self._landslides,
            is_ratio_entry=np.ones(len(self._is_sampled), bool),
            non_landslide_candidates=np.delete(candidate_ids, test_negatives),
            non_landslide_count=training_negative_count,
            held_out=Samples.from_cell_ids(test_ids, candidate_ids[test_negatives]),
        )
        return [self._add_non_landslides(fold)]

    def _build_fold(
        self, is_held_out: Mask, is_negative_held_out: Mask, partition: int | None = None, is_scored: Mask | None = None
    ) -> Fold:
        """Build the fold that excludes the landslide entries in `is_held_out` from training.

        `is_negative_held_out` selects among the supplied non-landslides, or among the background cells if there are
        none. `is_scored` selects the landslide entries to score, and defaults to `is_held_out`.
        """
        training = self._select_sampled(~is_held_out)
        if self._non_landslides:
            candidate_ids = self.rng.permutation(np.unique(self._non_landslides.cell_ids[~is_negative_held_out]))
            requested_count = len(candidate_ids)
        else:
            requested_count = self._sampler.get_requested_count(len(np.unique(training.cell_ids)))
            candidate_ids = self._sample_non_landslides(
                self._landslides.cell_ids[~is_held_out], requested_count, partition
            )
        held_out = None
        if is_held_out.any():
            scored = self._select_sampled(is_held_out if is_scored is None else is_scored)
            held_out = self._build_held_out_samples(scored, is_negative_held_out)
        held_out_partition = partition if held_out else None
        return self._add_non_landslides(
            Fold(training, self._landslides, ~is_held_out, candidate_ids, requested_count, held_out, held_out_partition)
        )

    def _select_sampled(self, is_selected: Mask) -> Footprints:
        """Return the sampled landslide entries among `is_selected`, or all of those of a landslide that has none."""
        feature_ids = self._landslides.feature_ids
        has_sample = np.bincount(feature_ids, is_selected & self._is_sampled) > 0
        return self._landslides.select_entries(is_selected & (self._is_sampled | ~has_sample[feature_ids]))

    def _add_non_landslides(self, fold: Fold) -> Fold:
        """Return `fold` with the supplied non-landslides that are outside its held-out partition, if they are added."""
        if not (supplied := self._added_non_landslides):
            return fold
        added = supplied.select_entries(self.partitioning.get_partitions(supplied.cell_ids) != fold.held_out_partition)
        order = np.argsort(added.draw_entry_ranks(self._added_rng), kind="stable")
        return replace(fold, added_non_landslides=added.cell_ids[order], added_feature_count=added.feature_count)

    def _build_held_out_samples(self, landslides: Footprints, is_negative_held_out: Mask) -> Samples:
        if self._non_landslides:
            negative_ids = self._non_landslides.cell_ids[is_negative_held_out]
            negative_weights = self._non_landslides.weights[is_negative_held_out]
        else:
            negative_ids = self._background_ids[is_negative_held_out]
            areas = self._domain.get_cell_areas(negative_ids)
            # The background has the same total weight as the landslides, like the papers' balanced test sets.
            negative_weights = areas * landslides.feature_count / areas.sum()
        if not negative_ids.size:
            raise make_no_stable_ground_error(Sampling())
        return Samples.from_cell_ids(landslides.cell_ids, negative_ids, landslides.weights, negative_weights)

    def _sample_non_landslides(
        self, training_ids: Integers, requested_count: int, held_out_partition: int | None = None
    ) -> Integers:
        sampled_ids = self._sampler.sample_cells(training_ids, requested_count, held_out_partition)
        return sampled_ids[~np.isin(sampled_ids, self._undated_ids)]

    def _hold_out_negatives(self) -> Mask:
        """Select 30% of the supplied non-landslides for scoring, or the whole background if there are none."""
        if self._non_landslides:
            return self._hold_out_features(self._non_landslides, "non-landslides")
        return np.ones(len(self._background_ids), bool)

    def _hold_out_features(self, footprints: Footprints, noun: str) -> Mask:
        """Select the entries of a random 30% of the features. Overlapping features are selected together."""
        group_labels = label_overlapping_features(footprints)
        group_count = int(group_labels.max()) + 1
        if group_count < _MIN_LANDSLIDE_COUNT:
            raise InputError(
                "too_few_landslides",
                f"There are {group_count:,} usable {noun} that do not overlap, and a 70/30 split needs "
                f"{_MIN_LANDSLIDE_COUNT}. Add to the inventory.",
            )
        group_sizes = np.bincount(group_labels[footprints.first_entry_indices])
        order = self.rng.permutation(group_count)
        size_errors = np.abs(np.cumsum(group_sizes[order])[:-1] - _TRAINING_FRACTION * group_sizes.sum())
        training_group_count = 1 + size_errors.argmin()
        return np.isin(group_labels, order[training_group_count:])
