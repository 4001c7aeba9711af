"""Inference of whether a raster is a continuous factor, a categorical factor or an aspect."""

import re

import numpy as np

from headscarp.factors import ELEVATION_NAME_PATTERN
from headscarp.formatting import format_count
from headscarp.grids.rasters import FactorKind
from headscarp.limits import MAX_CLASSES
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.raster.aspect import is_aspect
from headscarp.readers.raster.blended_classes import count_blended_classes
from headscarp.readers.raster.statistics import Band, sample_cell_pairs

# Names decide only for whole numbers in patches, which can be classes or coarse measurements.
_CLASS_NAME_PATTERN = re.compile(
    r"geol|litho|rock|formation|unit|land.?(cover|use)|lulc|corine|soil.?type|class", re.IGNORECASE
)
_MEASUREMENT_NAME_PATTERN = re.compile(
    r"slope|rain|precip|dist|depth|thick|temp|ndvi|densit|relief|percent", re.IGNORECASE
)


def infer_factor_kind(layer: ImportedLayer, band: Band) -> tuple[FactorKind, str]:
    """Infer the kind of the factor `layer` from its `band`, and return it with the reason for the audit.

    `AmbiguousInputError` is raised if the evidence is inconclusive.
    """
    name, distinct_values, is_integral = layer.name, band.distinct_values, band.is_integral
    if class_count := count_blended_classes(band):
        raise create_ambiguity_error(
            "unknown_kind",
            f"“{name}” has flat patches of whole numbers, with intermediate values along their edges. Is it a map of "
            "classes that resampling has blended, or does it hold measurements?",
            "kind",
            [
                ("Classes", "categorical", f"{format_count(class_count, 'class')}, each edge cell in an adjacent one"),
                _create_measurements_choice(band),
            ],
        )
    if is_integral and band.has_few_values:
        # With few integers, one frequency ratio per value is sound whether they are classes or measurements.
        return "categorical", f"it holds only {len(band.values)} whole numbers"
    if is_aspect(layer, band):
        return "aspect", "its values are directions that wrap around after a full turn"
    if (
        not is_integral
        or distinct_values is None
        or ELEVATION_NAME_PATTERN.search(name)
        or _MEASUREMENT_NAME_PATTERN.search(name)
    ):
        return "continuous", "its values vary as a measurement does"
    equal_fraction, rank_step = _measure_texture(band)
    has_class_name = bool(_CLASS_NAME_PATTERN.search(name))
    is_few = len(distinct_values) <= MAX_CLASSES
    # Two random codes differ in rank by 29% of their number. The cells of a coarse measurement differ by up to 15%.
    has_jumps = rank_step > len(distinct_values) / 6
    if equal_fraction > 0.5 and (has_jumps or has_class_name) and is_few:
        return (
            "categorical",
            f"its whole numbers form patches, {'with jumps between them' if has_jumps else 'and of its name'}",
        )
    has_steps = rank_step > max(2, len(distinct_values) / 25)
    if equal_fraction <= 0.5 or not (has_steps or has_class_name or (equal_fraction > 0.8 and is_few)):
        return "continuous", "its values vary as a measurement does"
    choices = [_create_measurements_choice(band)]
    if is_few:
        choices.append(("Classes", "categorical", format_count(len(distinct_values), "class")))
    raise create_ambiguity_error(
        "unknown_kind",
        f"The {len(distinct_values):,} whole numbers of “{name}” form patches. Are they measurements, or the codes of "
        f"classes? A factor can have {MAX_CLASSES} classes.",
        "kind",
        choices,
    )


def _create_measurements_choice(band: Band) -> tuple[str, str, str]:
    return "Measurements", "continuous", "Values from {:.6g} to {:.6g}".format(*band.value_range)


def _measure_texture(band: Band) -> tuple[float, float]:
    """Return the fraction of adjacent cells that are equal, and the median difference in rank of the others."""
    first, second = (np.searchsorted(band.values, values) for values in sample_cell_pairs(band.read_sample_blocks()))
    changes = np.abs(first - second)[first != second]
    if not len(changes):
        return 1, 0
    return 1 - len(changes) / len(first), float(np.median(changes))
