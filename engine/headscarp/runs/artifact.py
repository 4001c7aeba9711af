"""A fitted model and everything that it needs to predict from factors again, saved as plain arrays."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from headscarp.arrays import Floats, Inputs, NamedArrays
from headscarp.diagnostics.applicability import ApplicabilityDomain
from headscarp.encoding.binning import FactorBins, get_class_label
from headscarp.encoding.sources import BinCodeSource, FeatureSource, RawValueSource, SourceData
from headscarp.encoding.unit_means import UnitMeanSource, average_source_by_unit
from headscarp.errors import InputError
from headscarp.factors import Factor
from headscarp.grids.grid import Window
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.models.additive.base import Additive
from headscarp.models.base import Model, ModelSettings
from headscarp.models.registry import create_model
from headscarp.models.serialization import (
    add_key_prefix,
    extract_prefixed_arrays,
    hash_arrays,
    load_arrays,
    restore_model,
    save_arrays,
    serialize_model,
)
from headscarp.runs.cross_validation import CrossValidator
from headscarp.study import Study
from headscarp.units.cells import MappedCells
from headscarp.units.slope_units import SlopeUnits, UnitRaster

_REFERENCE_CELL_COUNT = 64
_DOMAINS_BY_STUDY: WeakKeyDictionary[Study, dict[str, ApplicabilityDomain]] = WeakKeyDictionary()


@dataclass(frozen=True)
class ModelArtifact:
    """A run's final model, with its bins, its feature source and its applicability domain."""

    model: Model[Any]
    factor_intervals: Sequence[FactorBins]
    source: FeatureSource
    reference_inputs: Inputs
    """The inputs of a few cells from all over the surveyed area, which are the baseline for Shapley values."""
    applicability_domain: ApplicabilityDomain
    unit_factor_values: NamedArrays = field(default_factory=dict)
    """For a model on slope units, each factor's value by unit id, under the factor's position in `factor_intervals`."""

    @classmethod
    def from_cross_validator(cls, validator: CrossValidator, model: Model[Any]) -> "ModelArtifact":
        """Create the artifact of `model`, which must be the model of the last fold of `validator`."""
        reference_ids = validator.study.fold_set.background_sample[:_REFERENCE_CELL_COUNT]
        return cls(
            model,
            validator.binned_factors.factor_intervals,
            validator.inputs.source,
            validator.inputs.read_cells(reference_ids),
            compute_applicability_domain(validator),
            _get_unit_factor_values([bins.factor for bins in validator.binned_factors.factor_intervals]),
        )

    def save(self, path: Path) -> None:
        """Write the artifact to `path` as an `.npz` file without pickled objects."""
        intervals = [
            {
                "factor": bins.factor.name,
                "kind": bins.factor.kind,
                "edges": bins.edges.tolist(),
                "labels": bins.labels,
                "bounds": bins.bounds,
            }
            for bins in self.factor_intervals
        ]
        arrays = {"intervals": np.array(json.dumps(intervals)), "reference": self.reference_inputs}
        arrays |= add_key_prefix("model", serialize_model(self.model))
        arrays |= add_key_prefix("source", self.source.saved_state)
        arrays |= add_key_prefix("domain", vars(self.applicability_domain))
        arrays |= add_key_prefix("unit_factors", self.unit_factor_values)
        if isinstance(self.source, UnitMeanSource):
            arrays["unit_inputs"] = self.source.unit_inputs
        save_arrays(path, arrays)

    @classmethod
    def load(
        cls,
        path: Path,
        settings: ModelSettings,
        factors: Sequence[Factor],
        dem: Raster | None,
        cells: MappedCells | None = None,
        unit_labels: Raster | None = None,
    ) -> "ModelArtifact":
        """Read the artifact at `path`, whose model has these `settings`, and bind it to `factors` and `dem`.

        `factors` must include, by name, those that the model was fitted on. If any of them has changed, pass their
        mapped `cells`, so that the feature source can check its coverage. A model on slope units also needs
        `unit_labels`, the raster of its run's `slope_units.tif`, and raises `InputError` without it.
        """
        arrays = load_arrays(path)
        factors_by_name = {factor.name: factor for factor in factors}
        saved_bins = json.loads(arrays["intervals"].item())
        factors = [factors_by_name[saved["factor"]] for saved in saved_bins]
        units = None
        if saved_unit_values := extract_prefixed_arrays("unit_factors", arrays):
            if not unit_labels:
                raise InputError("no_slope_units", "The model was trained on slope units, so unit_labels is required.")
            units = SlopeUnits(unit_labels, cells) if cells else None
            factors = [
                units.aggregate_factor(factor)
                if units
                else replace(factor, raster=UnitRaster(unit_labels, saved_unit_values[str(position)]))
                for position, factor in enumerate(factors)
            ]
        factor_bins = list(map(_restore_bins, saved_bins, factors))
        model = restore_model(create_model(settings, 0), extract_prefixed_arrays("model", arrays))
        source_data = SourceData(factor_bins, dem, cells, extract_prefixed_arrays("source", arrays))
        domain = ApplicabilityDomain(**extract_prefixed_arrays("domain", arrays))
        source = model.create_source(settings, source_data)
        if units:
            source = average_source_by_unit(source, units)
        elif unit_labels and "unit_inputs" in arrays:
            source = UnitMeanSource(source, unit_labels, arrays["unit_inputs"])
        return cls(model, factor_bins, source, arrays["reference"], domain, _get_unit_factor_values(factors))


def compute_applicability_domain(validator: CrossValidator) -> ApplicabilityDomain:
    """Compute the applicability domain of the training cells of the final model of `validator`."""
    source = RawValueSource(validator.binned_factors.factor_intervals)
    cell_ids = validator.training_samples[-1].cell_ids
    if issubclass(validator.model_class, Additive):
        # These models count the whole area, not samples of it.
        cell_ids = np.concatenate([cell_ids, validator.study.fold_set.background_sample])
    # The factors' domain depends on the cells, and not on the model or the interval count, so runs can share it.
    domains = _DOMAINS_BY_STUDY.setdefault(validator.study, {})
    if (key := hash_arrays({"cell_ids": cell_ids})) not in domains:
        values = source.read_cells(*validator.study.cells.get_coordinates(cell_ids))
        domains[key] = ApplicabilityDomain.from_training_values(values, source.sizes)
    if isinstance(validator.inputs.source, BinCodeSource):
        return domains[key]
    return domains[key].with_context(validator.inputs.read_cells(cell_ids))


def _get_unit_factor_values(factors: Sequence[Factor]) -> NamedArrays:
    rasters = [factor.raster for factor in factors]
    return {str(position): raster.values for position, raster in enumerate(rasters) if isinstance(raster, UnitRaster)}


def _restore_bins(saved: Mapping[str, Any], factor: Factor) -> FactorBins:
    if factor.kind != saved["kind"]:
        raise InputError(
            "other_kind", f"The model learned “{factor.name}” as {saved['kind']}, but its new layer is {factor.kind}."
        )
    if factor.kind == "categorical":
        labels_by_value = {value: label for label, (value, _) in zip(saved["labels"], saved["bounds"], strict=True)}
        factor = _recode_classes(factor, labels_by_value)
    return FactorBins(factor, np.array(saved["edges"]), tuple(saved["labels"]), tuple(map(tuple, saved["bounds"])))


def _recode_classes(factor: Factor, labels_by_value: Mapping[float, str]) -> Factor:
    """Give each class of `factor` the value that its label had in training, since files may number them differently.

    An unknown class gets an unused value and not NaN, because it still counts in the neighbourhoods of other cells.
    """
    values_by_label = {label: value for value, label in labels_by_value.items()}
    unknown_value = 2 * max(map(abs, labels_by_value)) + 1

    def recode_value(value: float) -> float:
        label = get_class_label(factor, value)
        return value if labels_by_value.get(value) == label else values_by_label.get(label, unknown_value)

    def read_window(window: Window) -> Floats:
        values = factor.raster.read(window)
        distinct = np.unique(values[~np.isnan(values)])
        recoded = np.array(list(map(recode_value, distinct.tolist())))
        if (recoded == distinct).all():
            return values
        # NaN sorts after every class.
        return np.append(recoded, np.nan)[np.searchsorted(distinct, values)]

    return replace(factor, raster=ComputedRaster(factor.raster.grid, read_window), labels=labels_by_value)
