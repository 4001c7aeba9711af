"""The choices of a question about labels, and the matching of an answer's values, for vectors and rasters alike."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from headscarp.formatting import format_count, format_quoted_names
from headscarp.readers.audit import Choice, LabelCandidate

_MAX_VALUES_FOR_ALL_SUBSETS = 4


def normalize_label(value: str) -> str:
    """Return the key under which spellings of the label `value` are equal, such as 1 and 1.0, or Stable and stable."""
    number_match = re.fullmatch(r"([+-]?\d{1,30})(?:[.,](\d*?)0*)?", value)
    if number_match:
        return f"{number_match[1]}.{number_match[2]}" if number_match[2] else str(int(number_match[1]))
    return re.sub(r"[\s_.-]", "", value.casefold()) or value


def match_label_values(requested: str | Sequence[str], values: Sequence[str]) -> list[str]:
    """Return those of `values` that `requested` names, or an empty list if any requested label is not among them.

    `requested` is an option such as `landslide_value`. A string that matches no value is split at its commas.
    """
    keys = [normalize_label(value) for value in values]
    if isinstance(requested, str):
        requested = [requested] if normalize_label(requested) in keys else requested.split(",")
    requested_keys = {normalize_label(label.strip()) for label in requested}
    if not requested_keys <= set(keys):
        return []
    return [value for value, key in zip(values, keys, strict=True) if key in requested_keys]


def format_label_counts(landslide_count: int, non_landslide_count: int, unit: str = "") -> str:
    """Format the two counts of an inventory. `unit`, such as " cell", follows each noun."""
    return (
        f"{format_count(landslide_count, f'landslide{unit}')} and "
        f"{format_count(non_landslide_count, f'non-landslide{unit}')}"
    )


def list_label_choices(candidate: LabelCandidate, unit: str = "") -> list[Choice]:
    """Return a choice, with its preview, for each usual way to divide the groups of `candidate` into two classes.

    `unit` is passed to `format_label_counts`. Any other subset of the values is also a valid answer.
    """
    counts = {group.value: group.count for group in candidate.groups}
    field_option = {"field": candidate.field} if candidate.field else {}
    choices = []
    for subset in dict.fromkeys(_list_subsets(tuple(counts))):
        landslide_count = sum(counts[value] for value in subset)
        subject = f" in “{candidate.field}”" if candidate.field else ""
        choices.append(
            Choice(
                label=f"{format_quoted_names(subset)}{subject} mark{'s' * (len(subset) == 1)} landslides",
                answer=field_option | {"landslide_value": subset[0] if len(subset) == 1 else list(subset)},
                preview=format_label_counts(landslide_count, sum(counts.values()) - landslide_count, unit),
            )
        )
    return choices


def _list_subsets(values: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yield every proper subset of a few `values`. Of more, yield each value and each value's complement."""
    yield from combinations(values, 1)
    sizes = range(2, len(values)) if len(values) <= _MAX_VALUES_FOR_ALL_SUBSETS else [len(values) - 1]
    for size in sizes:
        yield from combinations(values, size)
