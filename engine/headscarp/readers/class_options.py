"""Apply the options that name a layer's classes, and put the classes of an existing map in order of susceptibility."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.formatting import format_quoted_names
from headscarp.grids.rasters import ComputedRaster, Raster
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer

# The words for each level from the lowest up, in English, Spanish, Portuguese, French, Italian, German and Chinese.
_LEVEL_WORDS = (
    "none|nil|null[ae]?|nul[ao]?|keine?|无",
    "very low|muy baj[ao]|muito baix[ao]|tres faible|molto bass[ao]|sehr (gering|niedrig)|极低",
    "low|baj[ao]|baix[ao]|faible|bass[ao]|gering|niedrig|低",
    "moderate|medium|medi[ao]|moderad[ao]|moyen(ne)?|moderee?|mittel|中等?",
    "high|alt[ao]|forte?|elevee?|elevat[ao]|hoch|高",
    "very high|muy alt[ao]|muito alt[ao]|tres (forte?|elevee?)|molto (alt|elevat)[ao]|sehr hoch|极高",
)
_SUBJECT_PATTERN = re.compile(r"\b(landslide|susceptibility|hazard|risk|zone|class)\b|易发区?|\d+")
_NUMBER_PATTERN = re.compile(r"[+-]?\d+(\.\d+)?")


def apply_class_options(layer: ImportedLayer) -> None:
    """Rename the classes of `layer` by its option `class_names`, and order them if it is an existing map."""
    if layer.options.class_names:
        _rename_classes(layer, layer.options.class_names)
    if layer.role != "existing_map":
        return
    if layer.labels:
        _order_classes(layer)
    elif layer.options.class_order:
        raise InputError("wrong_kind", f"class_order requires classes, but “{layer.name}” is {layer.kind}.")
    else:
        _audit_direction(layer)


def is_class_code(label: str) -> bool:
    """Return True if `label` is a number, which is the label of a class that has no name."""
    return bool(_NUMBER_PATTERN.fullmatch(label))


def _rename_classes(layer: ImportedLayer, class_names: dict[str, str]) -> None:
    if not layer.labels:
        raise InputError("wrong_kind", f"class_names requires classes, but “{layer.name}” has none.")
    if unknown_labels := [label for label in class_names if label not in layer.labels.values()]:
        layer.audit.dropped.append(f"It has no class {format_quoted_names(unknown_labels)} to name.")
    labels = {value: class_names.get(label, label) for value, label in layer.labels.items()}
    if len(set(labels.values())) < len(labels):
        raise InputError("repeated_class", f"class_names gives two classes of “{layer.name}” the same name.")
    layer.labels = labels


def _audit_direction(layer: ImportedLayer) -> None:
    if direction := layer.options.most_susceptible:
        layer.audit.read.append(f"The {direction} value is the most susceptible.")
    else:
        layer.audit.assumed.append(
            "The highest value is the most susceptible. If it is the lowest, set most_susceptible to lowest."
        )


def _order_classes(layer: ImportedLayer) -> None:
    """Replace each class's value by its rank from the least susceptible. Unranked classes become no data."""
    labels = list(layer.labels.values())
    order = layer.options.class_order or _infer_class_order(layer, labels)
    if len(set(order)) < len(order) or not set(order) <= set(labels):
        raise create_ambiguity_error(
            "unknown_class_order",
            f"“{layer.name}” has the classes {format_quoted_names(labels)}. List those that rate susceptibility, each "
            "once, from the least to the most susceptible.",
            "class_order",
        )
    if unranked_labels := [label for label in labels if label not in order]:
        layer.audit.dropped.append(f"Ground in {format_quoted_names(unranked_labels)} counts as not covered.")
    layer.audit.read.append(f"From the least to the most susceptible, its classes are {', '.join(order)}.")
    class_values = np.array(sorted(layer.labels))
    ranks = [order.index(label) if (label := layer.labels[value]) in order else np.nan for value in class_values]

    def convert_to_ranks(values: Floats) -> Floats:
        # NaN sorts after every class.
        return np.append(ranks, np.nan)[np.searchsorted(class_values, values)]

    data = layer.data
    if isinstance(data, Raster):
        layer.data = ComputedRaster(data.grid, lambda window: convert_to_ranks(data.read(window)))
    elif isinstance(data, Features):
        feature_ranks = convert_to_ranks(data.values)
        layer.data = replace(data, values=feature_ranks).select(~np.isnan(feature_ranks))
    layer.labels = {float(rank): label for rank, label in enumerate(order)}
    layer.value_range = 0, len(order) - 1


def _infer_class_order(layer: ImportedLayer, labels: Sequence[str]) -> list[str]:
    """Order `labels` by their words or their numbers, or ask. Alphabetical order would put "high" below "low"."""
    levels = {label: level for label in labels if (level := _find_level(label)) is not None}
    if len(labels) == 1 or len(set(levels.values())) == len(labels):
        return sorted(labels, key=lambda label: levels.get(label, 0))
    if all(map(is_class_code, labels)):
        _audit_direction(layer)
        return sorted(labels, key=float, reverse=layer.options.most_susceptible == "lowest")
    orders = [sorted(levels, key=levels.__getitem__)] if len(levels) > 1 else [list(labels), list(labels)[::-1]]
    raise create_ambiguity_error(
        "unknown_class_order",
        f"“{layer.name}” has the classes {format_quoted_names(labels)}. What is their order, from the least to the "
        "most susceptible? Leave out any that is not a rating, such as water.",
        "class_order",
        [(", ".join(order), order) for order in orders],
    )


def _find_level(label: str) -> int | None:
    text = "".join(char for char in unicodedata.normalize("NFKD", label.lower()) if not unicodedata.combining(char))
    words = " ".join(_SUBJECT_PATTERN.sub(" ", re.sub(r"[\W_]", " ", text)).split())
    return next((level for level, pattern in enumerate(_LEVEL_WORDS) if re.fullmatch(pattern, words)), None)
