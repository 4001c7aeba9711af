"""A study: factors and an inventory on one grid, with the samples and folds that all of its runs share."""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from headscarp.design import Design, ValidationMethod
from headscarp.encoding.binning import FactorBins, FactorStatistics, compute_factor_bins, compute_factor_statistics
from headscarp.encoding.input_cache import InputCache
from headscarp.encoding.sources import BinCodeSource
from headscarp.errors import InputError
from headscarp.execution.threads import map_in_threads
from headscarp.factors import Factor, check_setting_factor_names
from headscarp.features import Features
from headscarp.grids.grid import Grid
from headscarp.grids.rasters import Raster
from headscarp.inventory.study_domain import StudyDomain
from headscarp.progress import SILENT, Progress
from headscarp.results import Score, StudySummary, Usage
from headscarp.study.slope import MIN_SLOPE_DEGREES, find_slope
from headscarp.study.unsurveyed import infer_unsurveyed_ground
from headscarp.study.warnings import (
    get_coverage_warnings,
    get_inventory_bias_warnings,
    get_inventory_warnings,
    get_sampling_warnings,
    get_unsurveyed_warnings,
)
from headscarp.units.delineation import delineate_slope_units
from headscarp.units.slope_units import rasterize_unit_polygons
from headscarp.validation.area_histogram import AreaHistogram
from headscarp.validation.folds import make_folds
from headscarp.validation.metrics import FoldPredictions, compute_mean_auc, compute_score
from headscarp.validation.samples import HeldOutSet

_DEFAULT_DESIGN = Design()
_NO_SLOPE_WARNING = "With no slope in degrees, it is not known how far flat ground inflates the scores. Add a DEM."


@dataclass(frozen=True)
class BinnedFactors:
    """A study's factors at one interval count: their bins, each mapped cell's bin codes, and the area per bin."""

    factor_intervals: list[FactorBins]
    codes: InputCache
    area_histogram: AreaHistogram


class Study:
    """The mapped cells, inventory and folds that runs share, so that their scores can be compared."""

    def __init__(
        self,
        factors: Sequence[Factor],
        inventories: Sequence[Features],
        study_areas: Sequence[Features] = (),
        design: Design = _DEFAULT_DESIGN,
        progress: Progress = SILENT,
        *,
        dem: Raster | None = None,
        surveyed_areas: Sequence[Features] = (),
        slope_units: Sequence[Features] = (),
    ) -> None:
        """Assign `inventories` to the cells of `factors`, drop duplicate factors, and build the folds of `design`.

        `factors` and `dem` must be on one grid. They are read several times, so pass a computed raster through
        `headscarp.grids.rasters.save` first. The polygons of `study_areas` limit the map, and those of
        `surveyed_areas` limit training and validation. If `design.units` is "slope_units", the polygons of
        `slope_units` are the units, or else they are delineated from `dem`. Raises `InputError` if the inputs cannot be
        split into folds.
        """
        _check_edge_factors(design, factors)
        self.design = design
        self.dem = dem
        self._study_areas = study_areas
        unit_labels = None
        if design.units == "slope_units":
            grid = factors[0].raster.grid
            unit_labels = _build_unit_labels(slope_units, dem, grid, design, progress.begin_stage(0, 0.3))
            progress = progress.begin_stage(0.3, 1)
        self.domain = StudyDomain(
            factors,
            inventories,
            study_areas,
            surveyed_areas,
            design.requires_dates,
            progress.begin_stage(0, 0.6),
            unit_labels=unit_labels,
        )
        self.cells = self.domain.cells
        self.inventory = self.domain.inventory
        self._set_factors(factors, progress.begin_stage(0.6, 0.9, "Sampling the factors"))
        self.slope = find_slope(self.factor_statistics, dem)
        if design.infer_unsurveyed and not surveyed_areas:
            unsurveyed = infer_unsurveyed_ground(self.cells, self.inventory, self.factor_statistics, self.slope_degrees)
            self.domain = self.domain.with_unsurveyed(unsurveyed)
        if units := self.domain.units:
            unit_progress = progress.begin_stage(0.9, 1, "Averaging the factors by slope unit")
            self._set_factors([units.aggregate_factor(factor) for factor in factors], unit_progress)
            if self.slope:
                slope_factor = units.aggregate_factor(Factor(self.slope.name, "continuous", self.slope.raster))
                self.slope = replace(self.slope, raster=slope_factor.raster)
        self.fold_set = make_folds(self.domain, design, self.slope_degrees)
        self._binned_factors_cache: dict[int, BinnedFactors] = {}
        self._binning_lock = threading.Lock()
        self._factor_bins_cache: dict[int, list[FactorBins]] = {}

    @property
    def slope_degrees(self) -> Raster | None:
        """The slope of each mapping unit in degrees, if the study has one."""
        return self.slope.raster if self.slope and self.slope.is_in_degrees else None

    def with_cell_split(self) -> "Study":
        """Return a copy of the study that uses cell validation, as the Ruijin and Zhidan papers do."""
        return self._with_validation("cell", self.domain)

    def with_date_split(self) -> "Study":
        """Return a copy of the study that trains on about 70% of its dated landslides, and scores the later ones."""
        return self._with_validation("date", self.domain.with_dated_landslides())

    def _with_validation(self, validation: ValidationMethod, domain: StudyDomain) -> "Study":
        study = copy(self)
        study.design = self.design.model_copy(update={"validation": validation, "split_date": None})
        study.domain = domain
        study.inventory = domain.inventory
        study.fold_set = make_folds(domain, study.design, self.slope_degrees)
        # These depend on the folds. The factor bins do not, so the copy shares their cache.
        study._binned_factors_cache = {}
        for property_name in ("held_out", "factor_aucs"):
            vars(study).pop(property_name, None)
        return study

    def _set_factors(self, factors: Sequence[Factor], progress: Progress) -> None:
        all_statistics = compute_factor_statistics(factors, self.cells, progress)
        distinct_statistics, self._duplicate_notes = _drop_duplicate_factors(all_statistics, self.design)
        self.factor_statistics = distinct_statistics
        """The statistics of the distinct factors, in the order in which models read them."""
        self.factors = [
            factor for factor in factors if any(statistics.factor is factor for statistics in distinct_statistics)
        ]
        """The distinct factors, in input order. On slope units, each has one value per unit."""

    @cached_property
    def held_out(self) -> list[HeldOutSet]:
        """The held-out set of each scored fold. The scored folds come first in `fold_set.folds`."""
        fold_samples = [fold.held_out for fold in self.fold_set.folds if fold.held_out]
        cell_ids = np.concatenate([samples.cell_ids for samples in fold_samples])
        fold_ends = np.cumsum([len(samples.cell_ids) for samples in fold_samples])
        block_ids = np.split(self.fold_set.partitioning.get_spatial_block_ids(cell_ids), fold_ends)
        slopes = np.split(self.cells.read_values(self.slope.raster, cell_ids), fold_ends) if self.slope else None
        return [
            HeldOutSet(samples, block_ids[fold_index], slopes[fold_index] if slopes else None)
            for fold_index, samples in enumerate(fold_samples)
        ]

    @cached_property
    def factor_aucs(self) -> dict[str, float]:
        """The held-out AUC of each continuous factor used alone as the index, in whichever direction scores higher."""
        fold_samples = [held_out.subsample for held_out in self.held_out]
        coordinates = self.cells.get_coordinates(np.concatenate([samples.cell_ids for samples in fold_samples]))
        fold_ends = np.cumsum([len(samples.cell_ids) for samples in fold_samples])

        def score_factor(factor: Factor) -> tuple[str, float]:
            fold_values = np.split(factor.raster.read_cells(*coordinates), fold_ends[:-1])
            auc = compute_mean_auc(list(map(FoldPredictions, fold_samples, fold_values)))
            return factor.name, max(auc, 1 - auc)

        return dict(map_in_threads(score_factor, [factor for factor in self.factors if factor.kind == "continuous"]))

    def compute_score(self, folds: Sequence[FoldPredictions]) -> Score:
        """Compute the mean AUC and its interval from `folds`, the predictions for each set in `held_out`."""
        return compute_score(folds, [held_out.spatial_block_ids for held_out in self.held_out], self.design.seed)

    def compute_score_on_slopes(self, folds: Sequence[FoldPredictions]) -> Score | None:
        """Compute the score of `folds` on the samples whose slope is at least `MIN_SLOPE_DEGREES`.

        Returns None if the study has no slope in degrees, or if no fold has both labels on such slopes.
        """
        if not self.slope_degrees:
            return None
        steep_folds = []
        block_ids = []
        for fold, held_out in zip(folds, self.held_out, strict=True):
            is_steep = np.asarray(held_out.slopes) >= MIN_SLOPE_DEGREES
            if len(np.unique(fold.samples.labels[is_steep])) == 2:
                steep_folds.append(fold.select_samples(is_steep))
                block_ids.append(held_out.spatial_block_ids[is_steep])
        return compute_score(steep_folds, block_ids, self.design.seed) if steep_folds else None

    def summary(self) -> StudySummary:
        """Summarize the cells and records that the study uses, the score of slope alone, and the warnings."""
        slope_folds = [
            FoldPredictions(held_out.samples, held_out.slopes)
            for held_out in self.held_out
            if held_out.slopes is not None
        ]
        unsurveyed_count = self.cells.count - self.domain.surveyed_count
        return StudySummary(
            factors=[factor.name for factor in self.factors],
            mapped_cells=self.cells.count,
            unsurveyed_cells=unsurveyed_count,
            inferred_unsurveyed_cells=unsurveyed_count if self.domain.inferred_unsurveyed else 0,
            unit_count=self.domain.units.count if self.domain.units else None,
            landslides=Usage.from_status_counts(self.inventory.count_by_status(landslides=True)),
            non_landslides=Usage.from_status_counts(self.inventory.count_by_status(landslides=False)),
            split_date=self.fold_set.split_date,
            slope_from=self.slope.name if self.slope else None,
            slope_alone=self.compute_score(slope_folds) if slope_folds else None,
            slope_alone_on_slopes=self.compute_score_on_slopes(slope_folds) if slope_folds else None,
            notes=[
                *self._duplicate_notes,
                *get_coverage_warnings(self.cells, self._study_areas),
                *get_inventory_warnings(self.inventory, self.design),
                *get_unsurveyed_warnings(self.domain),
                *get_inventory_bias_warnings(self.domain, self.factor_statistics, self.fold_set.background_sample),
                *get_sampling_warnings(self.design, self.inventory, self.fold_set),
                *([] if self.slope_degrees else [_NO_SLOPE_WARNING]),
            ],
        )

    def get_binned_factors(self, interval_count: int, progress: Progress = SILENT) -> BinnedFactors:
        """Return the factors with each continuous one cut into `interval_count` intervals.

        Only the latest count is cached, because each takes one byte of disk per factor and mapped cell.
        """
        with self._binning_lock:
            if interval_count not in self._binned_factors_cache:
                factor_bins = self.get_factor_bins(interval_count)
                codes = InputCache(BinCodeSource(factor_bins), self.cells, progress.begin_stage(0.3, 0.7))
                histogram = AreaHistogram(codes, self.domain, self.fold_set.partitioning, progress.begin_stage(0.7, 1))
                self._binned_factors_cache = {interval_count: BinnedFactors(factor_bins, codes, histogram)}
            return self._binned_factors_cache[interval_count]

    def get_factor_bins(self, interval_count: int) -> list[FactorBins]:
        """Return the bins of each of `factor_statistics`, with `interval_count` intervals for a continuous factor."""

        def bin_factor(statistics: FactorStatistics) -> FactorBins:
            user_edges = self.design.edges.get(statistics.factor.name, ())
            return compute_factor_bins(statistics, interval_count, self.design.breaks, user_edges)

        if interval_count not in self._factor_bins_cache:
            self._factor_bins_cache[interval_count] = list(map_in_threads(bin_factor, self.factor_statistics))
        return self._factor_bins_cache[interval_count]


def _build_unit_labels(
    polygons: Sequence[Features], dem: Raster | None, grid: Grid, design: Design, progress: Progress
) -> Raster:
    """Return the id of each cell's slope unit, from the user's `polygons` if there are any, and else from `dem`."""
    if polygons:
        if design.slope_unit_hectares:
            raise InputError(
                "invalid_request",
                f"slope_unit_hectares={design.slope_unit_hectares:g} applies only to units from the DEM, but the study "
                "has a layer of slope units. Leave out the setting or the layer.",
            )
        return rasterize_unit_polygons(polygons, grid)
    if not dem:
        raise InputError(
            "no_slope_units", 'units="slope_units" needs a DEM, or polygons with the role slope_units. Add either.'
        )
    return delineate_slope_units(dem, design.slope_unit_hectares, progress)


def _drop_duplicate_factors(
    all_statistics: Sequence[FactorStatistics], design: Design
) -> tuple[list[FactorStatistics], list[str]]:
    """Return the factors with distinct values or edges, sorted by fingerprint, and a note on each duplicate.

    Neither result depends on the order of `all_statistics`.
    """
    distinct: dict[tuple[bytes, tuple[float, ...]], FactorStatistics] = {}
    notes = []
    for statistics in sorted(all_statistics, key=lambda statistics: statistics.factor.name):
        name = statistics.factor.name
        original = distinct.setdefault((statistics.fingerprint, design.edges.get(name, ())), statistics)
        if original is not statistics:
            notes.append(f"“{name}” repeats “{original.factor.name}”, and was left out.")
    return [distinct[key] for key in sorted(distinct)], notes


def _check_edge_factors(design: Design, factors: Sequence[Factor]) -> None:
    """Raise `InputError` unless every key of `design.edges` names a continuous factor."""
    check_setting_factor_names(design.edges, [factor.name for factor in factors], "edges")
    for factor in factors:
        if factor.name in design.edges and factor.kind != "continuous":
            raise InputError("not_continuous", f"“{factor.name}” is not continuous, so it cannot be given edges.")
