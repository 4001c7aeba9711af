"""Score a map that was made elsewhere on a study's held-out samples, and compare it with the study's runs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headscarp.arrays import Floats
from headscarp.grids.rasters import Raster
from headscarp.results import Score
from headscarp.study import Study
from headscarp.validation.metrics import (
    FoldPredictions,
    bootstrap_aucs,
    compute_confidence_interval,
    compute_mean_auc,
    compute_score,
)

_MIN_UNREMARKED_COVERAGE = 0.95


class PairedDifference(NamedTuple):
    """A run's AUC, that AUC minus an existing map's on the same samples, and the 95% interval of the difference."""

    run_auc: float
    difference: float
    interval: tuple[float, float] | None


class ExistingMapEvaluator:
    """The values of `index`, in which higher is more susceptible, at the held-out samples of `study`.

    Samples where `index` has no data are left out, for the map and for any run that is compared with it. With
    `has_one_class`, the map only outlines hazardous ground, so the rest counts as a lower class.
    """

    def __init__(self, study: Study, index: Raster, *, has_one_class: bool = False) -> None:
        self._study = study
        self._has_one_class = has_one_class
        fold_values = [study.cells.read_values(index, held_out.samples.cell_ids) for held_out in study.held_out]
        values = np.concatenate(fold_values)
        is_covered = ~np.isnan(values)
        gap_value = np.nextafter(values[is_covered].min(), -np.inf) if is_covered.any() else 0
        self._folds = [
            FoldPredictions(held_out.samples, np.where(np.isnan(fold), gap_value, fold))
            for held_out, fold in zip(study.held_out, fold_values, strict=True)
        ]
        masks = [~np.isnan(fold) | has_one_class for fold in fold_values]
        self._masks = {
            fold_index: mask
            for fold_index, mask in enumerate(masks)
            if len(np.unique(self._folds[fold_index].samples.labels[mask])) == 2
        }
        self._block_ids = [study.held_out[index].spatial_block_ids[mask] for index, mask in self._masks.items()]
        labels = np.concatenate([fold.samples.labels for fold in self._folds])
        weights = np.concatenate([fold.samples.weights for fold in self._folds])
        self.landslide_coverage = float(np.average(is_covered[labels], weights=weights[labels]))
        self.area_coverage = float(np.average(is_covered[~labels], weights=weights[~labels]))
        self._has_gaps = not is_covered.all()

    def compute_score(self) -> Score | None:
        """Compute the score on the covered samples, or return None if no fold has both labels among them."""
        if not self._masks:
            return None
        return compute_score(self._select_covered(self._folds), self._block_ids, self._study.design.seed)

    def compute_score_with_gaps(self) -> Score | None:
        """Compute the score on all samples with the uncovered ones ranked lowest, or return None if there are none."""
        return self._study.compute_score(self._folds) if self._has_gaps else None

    def compare_with_run(self, run_folds: Sequence[FoldPredictions]) -> PairedDifference | None:
        """Compare a run's held-out predictions `run_folds` with the map's, resample by resample."""
        if not self._masks:
            return None
        run, existing = self._select_covered(run_folds), self._select_covered(self._folds)
        seed = self._study.design.seed
        differences: Floats = bootstrap_aucs(run, self._block_ids, seed) - bootstrap_aucs(
            existing, self._block_ids, seed
        )
        run_auc = compute_mean_auc(run)
        return PairedDifference(run_auc, run_auc - compute_mean_auc(existing), compute_confidence_interval(differences))

    def get_warnings(self, score: Score | None) -> list[str]:
        """Return the warnings about `score`, which `compute_score` returned."""
        if not score:
            return ["The map covers too few of the study's landslides to be scored. Check its extent and CRS."]
        notes = []
        if self._has_one_class:
            notes.append("The map has one class, so the ground outside it counts as less susceptible.")
        elif min(self.landslide_coverage, self.area_coverage) < _MIN_UNREMARKED_COVERAGE:
            notes.append(
                f"The map covers {self.area_coverage:.0%} of the area and {self.landslide_coverage:.0%} of the "
                "landslides. Its score, and each run's score beside it, is for that part alone."
            )
        if score.auc < 0.5:
            notes.append(
                f"The map ranks ground worse than chance, and would score {1 - score.auc:.2f} in reverse. If its scale "
                "runs the other way, change the layer's most_susceptible or class_order."
            )
        return notes

    def _select_covered(self, folds: Sequence[FoldPredictions]) -> list[FoldPredictions]:
        return [folds[index].select_samples(mask) for index, mask in self._masks.items()]
