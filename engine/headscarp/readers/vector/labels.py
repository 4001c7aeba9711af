"""Reading of the attribute that distinguishes an inventory's landslides from its non-landslides."""

import numpy as np

from headscarp.arrays import Floats
from headscarp.formatting import format_count, format_quoted_names
from headscarp.readers.audit import AmbiguousInputError, Choice, LabelCandidate, Question, ValueGroup
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.label_choices import format_label_counts, list_label_choices, match_label_values
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.records import Records, normalize_name
from headscarp.readers.vector.groupings import EMPTY_LABEL, MAX_GROUPS, Grouping
from headscarp.readers.vector.label_detection import list_label_groupings
from headscarp.readers.vector.label_terms import (
    interpret_labels,
    is_label_field_name,
    is_landslide_noun,
    is_non_landslide_term,
)

_MAX_CANDIDATES = 6


def read_labels(layer: ImportedLayer, records: Records) -> Floats:
    """Return a label for each of `records`: 1 for a landslide, 0 for a non-landslide, or NaN if it is unknown.

    The attribute is the `field` option of `layer`, or is detected. Without one, the layer's role gives every label.
    """
    field = layer.options.field
    if field and field != NONE_OPTION:
        field = records.resolve_field(field, "field")
        grouping: Grouping | None = Grouping.from_texts(field, records.columns.arrays[field])
    else:
        grouping = None if field else _find_label_grouping(layer, records)
    if not grouping:
        return np.full(len(records), float(layer.role == "inventory"))
    requests = (layer.options.landslide_value or (), layer.options.non_landslide_value or ())
    if any(EMPTY_LABEL in request for request in requests):
        grouping = grouping.with_empty_group()
    value_labels = _label_values(layer, grouping)
    if value_labels is None:
        text = f"“{grouping.field}” holds {format_quoted_names(grouping.values)}. Which of those mark landslides?"
        raise _create_label_error(layer, "unknown_label", text, [grouping])
    if grouping.is_filled_down:
        layer.audit.assumed.append(f"Each label in “{grouping.field}” applies to the records below it, up to the next.")
    negative_values = [value for value, label in zip(grouping.values, value_labels, strict=True) if label == 0]
    layer.audit.read.append(
        f"Labels are in “{grouping.field}”. Those of non-landslides: {format_quoted_names(negative_values) or 'none'}."
    )
    labels = np.array([*value_labels, np.nan])[grouping.codes]
    # A layer of non-landslides never adds landslides.
    return labels if layer.role == "inventory" else np.where(labels == 0, 0, np.nan)


def _label_values(layer: ImportedLayer, grouping: Grouping) -> list[float] | None:
    """Return the label of each value of `grouping` under the options of `layer`, or None if they do not decide it."""
    requests = {1.0: layer.options.landslide_value, 0.0: layer.options.non_landslide_value}
    matches = {label: match_label_values(request, grouping.values) for label, request in requests.items() if request}
    if not matches:
        return grouping.interpret_values()
    labels_by_value = {value: label for label, values in matches.items() for value in values}
    if not all(matches.values()) or len(labels_by_value) < sum(map(len, matches.values())):
        return None
    default_label = np.nan if len(matches) == 2 else 1 - next(iter(matches))
    return [labels_by_value.get(value, default_label) for value in grouping.values]


def _find_label_grouping(layer: ImportedLayer, records: Records) -> Grouping | None:
    """Return the label attribute, or None if there is none.

    Ignoring a label attribute would turn non-landslides into landslides, so any uncertain candidate raises
    `AmbiguousInputError`.
    """
    options = layer.options
    filter_field = options.filter_field and records.resolve_field(options.filter_field, "filter_field")
    groupings = list(list_label_groupings(records, filter_field))
    if layer.role != "inventory":
        groupings = [grouping for grouping in groupings if set(grouping.interpret_values() or [1]) != {0}]
    if options.landslide_value or options.non_landslide_value:
        certain = [grouping for grouping in groupings if _label_values(layer, grouping)]
    else:
        certain = [
            grouping
            for grouping in groupings
            if is_label_field_name(normalize_name(grouping.field))
            and {0, 1} <= set(interpret_labels(grouping.values) or ())
        ]
    if len(certain) == 1:
        layer.audit.assumed.append(f"“{certain[0].field}” tells landslides from non-landslides.")
        return certain[0]
    if not groupings:
        return None
    groupings.sort(key=lambda grouping: (not _is_self_explanatory(grouping), len(grouping.values) != 2))
    groupings = groupings[:_MAX_CANDIDATES]
    subject = format_quoted_names(grouping.field for grouping in groupings)
    if len(groupings) == 1 and len(groupings[0].values) <= MAX_GROUPS:
        subject += f" holds {format_quoted_names(groupings[0].values)}, which"
    text = f"In “{layer.name}”, {subject} could tell landslides from non-landslides. Which records are landslides?"
    raise _create_label_error(layer, "possible_label", text, groupings)


def _is_self_explanatory(grouping: Grouping) -> bool:
    """Return True if the values name both landslides and non-landslides, so that the attribute's name is irrelevant."""
    values = grouping.values
    # "Stable" can also describe a landslide, unless another value is the noun itself.
    return (
        bool(interpret_labels(values))
        and any(map(is_non_landslide_term, values))
        and any(map(is_landslide_noun, values))
    )


def _create_label_error(layer: ImportedLayer, code: str, text: str, groupings: list[Grouping]) -> AmbiguousInputError:
    """Create the question whose choices are the divisions of each of `groupings`, and no division at all."""
    # An answer must replace the labels that an earlier answer set.
    reset = {name: None for name in ("landslide_value", "non_landslide_value") if getattr(layer.options, name)}
    choices = []
    candidates = []
    for grouping in groupings:
        counts = grouping.counts
        value_labels = grouping.interpret_values()
        if value_labels and 0 in value_labels:
            labels = np.array(value_labels)
            stable_values = format_quoted_names(np.array(grouping.values, object)[labels == 0])
            choices.append(
                Choice(
                    label=f"{stable_values} in “{grouping.field}” marks non-landslides",
                    answer={"field": grouping.field},
                    preview=format_label_counts(int(counts[labels == 1].sum()), int(counts[labels == 0].sum())),
                )
            )
        empty_count = len(grouping.codes) - int(counts.sum())
        if empty_count and not (value_labels and 0 in value_labels):
            choices.append(
                Choice(
                    label=f"An empty “{grouping.field}” marks non-landslides",
                    answer={"field": grouping.field, "non_landslide_value": EMPTY_LABEL},
                    preview=format_label_counts(int(counts.sum()), empty_count),
                )
            )
        if len(counts) <= MAX_GROUPS:
            groups = [
                ValueGroup(value=value, count=count)
                for value, count in zip(grouping.values, counts.tolist(), strict=True)
            ]
            candidates.append(LabelCandidate(field=grouping.field, groups=groups))
            choices += list_label_choices(candidates[-1])
    noun = "landslide" if layer.role == "inventory" else "non-landslide"
    choices.append(
        Choice(
            label=f"Every record is a {noun}",
            answer={"field": NONE_OPTION},
            preview=format_count(len(groupings[0].codes), noun),
        )
    )
    for choice in choices:
        choice.answer = reset | choice.answer
    is_evident = [_is_self_explanatory(grouping) for grouping in groupings] == [True] + [False] * (len(groupings) - 1)
    return AmbiguousInputError(
        Question(
            code=code,
            text=text,
            options=["field", "landslide_value"],
            choices=choices,
            likely=choices[0].answer if is_evident else None,
            label_candidates=candidates,
        )
    )
