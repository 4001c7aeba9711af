"""Selection and parsing of the attribute that gives a polygon factor its values."""

import re
from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.formatting import format_count, format_quoted_names
from headscarp.grids.rasters import FactorKind
from headscarp.limits import MAX_CLASSES, check_limit
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.records import Records, get_distinct_values, normalize_name
from headscarp.readers.tabular.number_parsing import create_decimal_mark_error, parse_number

_MIN_NUMERIC_FRACTION = 0.8
_MAX_EVIDENT_CLASSES = 50
_METADATA_FIELD_PATTERN = re.compile(r"(f|o|g|object)?id|shape(area|len\w*)|area|perimeter")


def read_polygon_values(layer: ImportedLayer, records: Records) -> Floats:
    """Return the factor value of each of `records`, or NaN, and set the kind, labels and value range of `layer`.

    A continuous attribute gives its numbers. A categorical attribute gives the rank of each class.
    """
    name = layer.options.field or _find_value_field(layer, records)
    texts = records.get_column(name, "field")
    values = get_distinct_values(texts)
    if not values:
        raise InputError("empty_layer", f"The attribute “{name}” is empty in every polygon. Choose another.")
    numbers = parse_attribute_numbers(layer, name, values)
    nodata_values = layer.options.nodata_values if layer.options.nodata is not None else [-9999]
    values = [value for value in values if numbers.get(value) not in nodata_values]
    numbers = {value: numbers[value] for value in values if value in numbers}
    layer.kind = layer.options.kind or _infer_kind(layer, name, values, numbers, len(texts))
    if layer.kind == "categorical":
        values.sort(key=lambda value: numbers.get(value, np.inf))
        check_limit(len(values), MAX_CLASSES, f"classes in “{name}”", "Choose an attribute with fewer.")
        layer.labels = {float(rank): value for rank, value in enumerate(values)}
        values_by_text = {value: rank for rank, value in layer.labels.items()}
    elif len(numbers) < _MIN_NUMERIC_FRACTION * len(values):
        words = [value for value in values if value not in numbers]
        raise InputError(
            "wrong_kind", f"“{name}” holds text, such as {format_quoted_names(words[:3])}. Make it categorical."
        )
    else:
        values_by_text = numbers
    if values_by_text:
        layer.value_range = min(values_by_text.values()), max(values_by_text.values())
    layer.audit.read.append(f"Values are in “{name}”. Where polygons overlap, the smallest gives the value.")
    return np.array([values_by_text.get(text, np.nan) for text in texts], np.float64)


def parse_attribute_numbers(layer: ImportedLayer, name: str, values: Sequence[str]) -> dict[str, float]:
    """Return the number of each of `values`, the distinct texts of the attribute `name`, that is one.

    A code such as 10N is text here, not a coordinate. If the decimal mark is ambiguous, and `layer` does not have the
    option `decimal`, `AmbiguousInputError` is raised.
    """
    values = [value for value in values if re.fullmatch(r"[-−+\d\s.,']+([eE][+-]?\d+)?", value)]
    readings = {
        mark: {value: number for value in values if (number := parse_number(value, mark)) is not None}
        for mark in layer.options.decimal or ".,"
    }
    if len(readings) == 2 and readings["."].keys() == readings[","].keys():
        ambiguous = [value for value, number in readings["."].items() if number != readings[","][value]]
        # A number that a program wrote has a point and no trailing zero, and does not lie among hundreds.
        is_typed = any("," in value or value.endswith("0") for value in ambiguous)
        has_hundreds = any(abs(readings["."][value]) >= 100 for value in readings["."].keys() - set(ambiguous))
        if ambiguous and (is_typed or has_hundreds):
            raise create_decimal_mark_error(f"values of “{name}”", ambiguous[0])
    return max(readings.values(), key=len)


def _infer_kind(
    layer: ImportedLayer, name: str, values: list[str], numbers: dict[str, float], polygon_count: int
) -> FactorKind:
    """Return the kind of the attribute `name`, whose distinct `values` include `numbers`, or ask for it.

    Codes are consecutive, or are each shared by several polygons. Whole numbers that are neither may be measurements.
    """
    is_integral = all(number.is_integer() for number in numbers.values())
    kind: FactorKind
    if not numbers or len(numbers) < _MIN_NUMERIC_FRACTION * len(values):
        kind, description = "categorical", "text"
    elif len(numbers) == len(values) and (not is_integral or len(values) > MAX_CLASSES):
        kind, description = "continuous", format_count(len(values), "number")
    else:
        lowest, highest = min(numbers.values()), max(numbers.values())
        is_few = len(values) <= _MAX_EVIDENT_CLASSES
        is_consecutive = highest - lowest < 2 * len(values) and lowest <= 1
        is_shared = polygon_count >= 2 * len(values) or (len(values) <= 12 and highest <= 100)
        is_padded = any(re.match(r"0\d", value) for value in values)
        if not (is_integral and (is_padded or (is_few and (is_consecutive or is_shared)))):
            raise create_ambiguity_error(
                "unknown_kind",
                f"“{name}” holds {format_count(len(numbers), 'number')} from {lowest:g} to {highest:g}, in "
                f"{format_count(polygon_count, 'polygon')}. Are they measurements, or the codes of classes?",
                "kind",
                [
                    ("Measurements", "continuous", f"Values from {lowest:g} to {highest:g}"),
                    *[("Classes", "categorical", format_count(len(values), "class"))] * (len(values) <= MAX_CLASSES),
                ],
            )
        kind, description = "categorical", format_count(len(values), "whole number")
    layer.audit.assumed.append(f"It is {kind}, because “{name}” holds {description}.")
    return kind


def _find_value_field(layer: ImportedLayer, records: Records) -> str:
    if not records.columns:
        raise InputError("no_attributes", f"“{layer.name}” has no attribute to take a factor's values from.")
    distinct_counts = {name: len(get_distinct_values(texts)) for name, texts in records.columns.items()}
    varying = [
        name
        for name, count in distinct_counts.items()
        if count > 1 and not _METADATA_FIELD_PATTERN.fullmatch(normalize_name(name))
    ]
    if len(varying) == 1:
        layer.audit.assumed.append(f"“{varying[0]}” is the value, as no other attribute could be.")
        return varying[0]
    samples = {name: format_quoted_names(get_distinct_values(texts)[:3]) for name, texts in records.columns.items()}
    namesakes = [name for name in varying if normalize_name(name) == normalize_name(layer.name)]
    raise create_ambiguity_error(
        "unknown_field",
        f"Which attribute of “{layer.name}” holds the factor's value?",
        "field",
        [
            (f"{name} ({format_count(distinct_counts[name], 'value')})", name, f"Such as {samples[name]}")
            for name in sorted(distinct_counts, key=lambda name: (name not in varying, distinct_counts[name]))
            if distinct_counts[name]
        ],
        likely=next(iter(namesakes), None) or _find_only_classification(records, varying),
    )


def _find_only_classification(records: Records, names: list[str]) -> str | None:
    """Return the wordiest of the attributes `names` if they are codes and titles of the same classes, or else None."""
    columns = {name: records.columns[name] for name in names}
    class_count = len(set(zip(*columns.values(), strict=True)))
    if not names or class_count == len(records) or any(len(set(texts)) != class_count for texts in columns.values()):
        return None
    wordiest = max(names, key=lambda name: sum(map(str.isalpha, "".join(set(columns[name])))))
    return (
        wordiest if all(any(map(str.isalpha, texts[0])) or texts[0].isdigit() for texts in columns.values()) else None
    )
