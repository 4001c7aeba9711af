"""Finding the attributes that may divide an inventory into landslides and non-landslides, by their structure.

A label differs from a description in how it is distributed, in any language. It has two values, or its groups were
stacked one after another, drawn in a fixed ratio, or named by negating one another, or one group lacks the measurements
of the others. Its groups share one area, which those of a district do not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from headscarp.arrays import Geometries, Integers, Mask
from headscarp.readers.location_accuracy import read_stated_errors
from headscarp.readers.records import Records, normalize_name
from headscarp.readers.vector.dates import is_date_attribute
from headscarp.readers.vector.groupings import MAX_GROUPS, Grouping, parse_amounts
from headscarp.readers.vector.label_terms import (
    interpret_labels,
    is_label_field_name,
    is_landslide_term,
    is_non_landslide_term,
)

_MAX_DESIGNED_GROUPS = 8
_MAX_BLANK_FRACTION = 0.1
_MIN_RECORDS_FOR_DESIGN = 10
_MAX_SAMPLE_TABLE_FIELDS = 3
_SAMPLE_SIZE = 2000
_ZERO_PATTERN = r"^0([.,]0*)?$"


@dataclass(frozen=True)
class _TableProfile:
    """The properties of a whole table that tell a table of samples from an agency's list of landslides."""

    geometries: Geometries
    sample_indices: Integers
    is_undated: bool
    """Whether no attribute dates every record. Stable points usually have no date."""
    is_bare: bool
    """Whether few attributes vary. A table of samples has little besides its labels."""
    categorical_count: int
    """The number of attributes that have a few values. An agency describes its landslides by several."""
    absence_masks: dict[str, Mask]
    """For each attribute of numbers or dates, which of the sampled records have no value or 0."""


def list_label_groupings(records: Records, reviewed_field: str | None) -> Iterator[Grouping]:
    """Yield each attribute of `records` whose groups may not all be landslides, other than `reviewed_field`."""
    arrays = records.columns.arrays
    sample_indices = np.random.default_rng(0).choice(len(records), min(len(records), _SAMPLE_SIZE), replace=False)
    sample_texts = {name: texts.take(sample_indices) for name, texts in arrays.items()}
    samples = {name: set(texts.to_pylist()) for name, texts in sample_texts.items()}
    date_fields = {name for name, sample in samples.items() if is_date_attribute(name, sample - {""})}
    table = _TableProfile(
        records.geometries,
        sample_indices,
        is_undated=not any("" not in samples[name] for name in date_fields),
        is_bare=sum(len(sample) > 1 for sample in samples.values()) <= _MAX_SAMPLE_TABLE_FIELDS,
        categorical_count=sum(
            1 < len(samples[name]) <= min(MAX_GROUPS, len(records) / 2) for name in samples.keys() - date_fields
        ),
        absence_masks={
            name: np.asarray(pc.match_substring_regex(texts, f"^$|{_ZERO_PATTERN}"))
            for name, texts in sample_texts.items()
            if all(value[0].isdigit() for value in samples[name] - {""})
        },
    )
    accuracy_field, _ = read_stated_errors(records) or (None, None)
    for name, sample in samples.items():
        if name in date_fields or name in (reviewed_field, accuracy_field):
            continue
        values = sorted(sample - {""})
        if name in records.group_fields:
            is_candidate = len(pc.unique(arrays[name])) > 1
        elif parse_amounts(values) is not None and not interpret_labels(values):
            is_candidate = _has_zero_group(name, arrays[name], table)
        elif len(values) <= MAX_GROUPS or len(Grouping.from_texts(name, sample_texts[name]).values) <= MAX_GROUPS:
            grouping = Grouping.from_texts(name, arrays[name])
            is_candidate = len(grouping.values) <= MAX_GROUPS and (
                _has_label_terms(grouping) or _has_label_structure(grouping, table)
            )
        else:
            is_candidate = False
        if is_candidate:
            yield Grouping.from_texts(name, arrays[name])


def _has_zero_group(name: str, texts: pa.Array, table: _TableProfile) -> bool:
    """Return True if the records whose amount in `texts` is 0 may be stable terrain, and not merely unmeasured."""
    is_zero = np.asarray(pc.match_substring_regex(texts, _ZERO_PATTERN))
    return int(is_zero.sum()) > 1 and bool(
        is_label_field_name(normalize_name(name))
        or _is_designed(is_zero.astype(np.int64))
        or (table.is_undated and table.is_bare and is_zero.mean() >= 0.1)
        or (table.is_undated and table.categorical_count <= 1 and is_zero.mean() >= 0.3)
        or _is_tessellation(table.geometries)
    )


def _has_label_terms(grouping: Grouping) -> bool:
    """Return True if the name or the values of `grouping` are known to be used for labels."""
    key = normalize_name(grouping.field)
    known_labels = [labels[0] if (labels := interpret_labels([value])) else None for value in grouping.values]
    # In a very small layer, record IDs that start at 0 resemble labels.
    is_id = re.fullmatch(r"(f|o|object)?id|index|number|no", key) and grouping.counts.max(initial=0) == 1
    is_binary = 0 in known_labels and 1 in known_labels and known_labels.count(None) <= 1
    is_flag = all(label is None or np.isnan(label) for label in known_labels) or 0 in known_labels
    return bool(
        any(map(is_non_landslide_term, grouping.values))
        or (is_binary and not is_id and not (None in known_labels and all(map(str.isdigit, grouping.values))))
        or (
            is_label_field_name(key)
            and len(grouping.values) < len(grouping.codes)
            and is_flag
            and bool(grouping.values)
        )
        or (is_label_field_name(key) and len(grouping.values) == 1 and grouping.codes.min() < 0)
    )


def _has_label_structure(grouping: Grouping, table: _TableProfile) -> bool:
    """Return True if the groups of `grouping`, an attribute of `table`, are distributed as labels are."""
    counts = grouping.counts
    record_count = len(grouping.codes)
    if len(counts) >= counts.sum() or any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", value) for value in grouping.values):
        return False
    if counts.sum() < (1 - _MAX_BLANK_FRACTION) * record_count:
        # A table of samples can mark only its landslides.
        is_only_grouping = table.is_undated and table.is_bare and table.categorical_count == 1
        is_frequent = min(counts.sum(), record_count - counts.sum()) >= max(_MIN_RECORDS_FOR_DESIGN, record_count / 5)
        return bool(is_only_grouping and is_frequent and len(counts) <= _MAX_DESIGNED_GROUPS)
    if len(counts) < 2 or all(map(is_landslide_term, grouping.values)):
        return False
    if grouping.is_filled_down or _has_negation(grouping.values) or _has_unmeasured_group(grouping, table):
        return True
    is_coded = counts.sum() == record_count and all(re.fullmatch(r"-?\d", value) for value in grouping.values)
    if not is_coded and _is_regional(grouping, table):
        return False
    if len(counts) == 2:
        return True
    if len(counts) > _MAX_DESIGNED_GROUPS or counts.min() < 2:
        return _is_designed((grouping.codes == counts.argmax()).astype(np.int64)) or _is_tessellation(table.geometries)
    # Stable points are about half of a sample or more, and have one label. Landslides can have several.
    has_majority = counts.sum() == record_count and counts.max() >= 0.45 * record_count
    is_prominent = has_majority or is_coded or (table.categorical_count == 1 and len(counts) <= 5)
    evidence = [table.is_undated, table.is_bare or table.categorical_count <= 2, bool(is_prominent)]
    return bool(
        sum(evidence) >= 2
        or _is_designed(grouping.codes[grouping.codes >= 0])
        or (is_coded and "0" in grouping.values)
        or _is_tessellation(table.geometries)
    )


def _has_negation(values: list[str]) -> bool:
    """Return True if one of `values` also occurs with a short affix, as in "Non frana", "Heyelan yok" and "非滑坡".

    An affix that modifies several values, as in "Very low" and "Very high", is not a negation.
    """
    keys = [re.sub(r"[\s_.-]+", " ", value.casefold()) for value in values if not re.search(r"\d", value)]
    negated_keys = set()
    for key, other_key in permutations(keys, 2):
        stem = re.escape(key)
        affix = rf"\w{{1,{min(3, len(key))}}}"
        pattern = rf"\w{{1,5}} {stem}|{stem} \w{{1,5}}|{affix}{stem}|{stem}(?![a-z]){affix}"
        if re.fullmatch(pattern, other_key):
            negated_keys.add(key)
    return len(negated_keys) == 1


def _has_unmeasured_group(grouping: Grouping, table: _TableProfile) -> bool:
    """Return True if a group lacks a measurement, such as a date or an area, that nearly all the other records have."""
    codes = grouping.codes[table.sample_indices]
    groups = [codes == code for code in np.flatnonzero(np.bincount(codes + 1)[1:] >= 5)]
    return any(
        is_absent[is_member].all() and is_absent[~is_member].sum() < _MAX_BLANK_FRACTION * (~is_member).sum()
        for name, is_absent in table.absence_masks.items()
        if name != grouping.field
        for is_member in groups
    )


def _is_regional(grouping: Grouping, table: _TableProfile) -> bool:
    """Return True if each group lies mostly outside the convex hulls of the others, as districts do."""
    counts = grouping.counts
    # Stable points can be drawn from one plain, so a table that resembles one of samples is never exempt.
    if _has_sampling_ratio(counts) or (table.is_undated and (table.is_bare or len(counts) == 2)):
        return False
    geometries = table.geometries[table.sample_indices]
    points, indices = shapely.get_coordinates(shapely.centroid(geometries), return_index=True)
    if not len(points):
        return False
    codes = grouping.codes[table.sample_indices][indices]
    overlaps = np.zeros(len(points), bool)
    for code in range(len(counts)):
        hull = shapely.convex_hull(shapely.multipoints(points[codes == code]))
        overlaps |= shapely.intersects_xy(hull, *points.T) & (codes != code)
    is_scattered = shapely.convex_hull(shapely.multipoints(points)).area > 1e-6 * np.ptp(points, axis=0).prod()
    return bool(is_scattered and (np.bincount(codes + 1, overlaps) <= np.bincount(codes + 1) / 2)[1:].all())


def _has_sampling_ratio(counts: Integers) -> bool:
    """Return True if the largest of `counts` is once or twice the sum of the others."""
    rest_count = counts.sum() - counts.max()
    return counts.max() in (rest_count, 2 * rest_count)


def _is_designed(codes: Integers) -> bool:
    """Return True if the groups in `codes` were stacked, or if the largest is once or twice the size of the rest."""
    counts = np.bincount(codes)
    if np.count_nonzero(counts) < 2 or counts.max() < _MIN_RECORDS_FOR_DESIGN:
        return False
    rest_count = len(codes) - counts.max()
    is_stacked = np.count_nonzero(np.diff(codes)) == np.count_nonzero(counts) - 1 and counts.max() >= len(codes) / 5
    return bool(rest_count >= 5 and (is_stacked or _has_sampling_ratio(counts)))


def _is_tessellation(geometries: Geometries) -> bool:
    """Return True if `geometries` are mapping units, which cover most of their convex hull as landslides do not."""
    area = np.nansum(shapely.area(geometries))
    if not area or len(geometries) < _MIN_RECORDS_FOR_DESIGN:
        return False
    corners = shapely.bounds(geometries).reshape(-1, 2)
    return bool(area > shapely.convex_hull(shapely.multipoints(corners[np.isfinite(corners[:, 0])])).area / 2)
