"""Records: geometries with text attributes, the common output of all vector and table readers."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headscarp.arrays import Geometries, Integers, Mask
from headscarp.errors import InputError
from headscarp.features import TextArray
from headscarp.formatting import format_quoted_names
from headscarp.grids.crs import transform_geometries
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.text_table import TextTable

_INVISIBLE_CHARACTERS = "\u200b\ufeff"
_MISSING_VALUE_MARKERS = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "<Null>", "-", "–", "—", "?"}
)


@dataclass(frozen=True)
class Records:
    """Geometries in `crs`, which is None if the file declares none, with a column for each attribute."""

    geometries: Geometries
    crs: str | None
    attributes: TextTable
    """Each attribute's values as unchanged text."""
    location_fields: frozenset[str] = frozenset()
    """The attributes that hold a table's coordinates."""
    group_fields: frozenset[str] = frozenset()
    """The attributes that were added to name each record's sheet, layer or block."""

    def __len__(self) -> int:
        return len(self.geometries)

    @cached_property
    def columns(self) -> TextTable:
        """The attributes other than coordinates, trimmed. A missing value, such as N/A, is the empty string."""
        arrays = self.attributes.arrays
        return TextTable({name: normalize_texts(arrays[name]) for name in arrays if name not in self.location_fields})

    def select(self, selection: Mask | Integers) -> "Records":
        """Return the records that `selection`, a mask or an array of indices, selects."""
        if len(selection) == len(self) and selection.dtype == bool and selection.all():
            return self
        return replace(self, geometries=self.geometries[selection], attributes=self.attributes.select_rows(selection))

    def add_group_field(self, name: str, texts: pa.Array | Sequence[str]) -> "Records":
        """Return the records with one more attribute, whose `name` is prefixed if the file already uses it."""
        while name in self.attributes and name not in self.group_fields:
            name = f"_{name}"
        attributes = TextTable(self.attributes.arrays | {name: texts})
        return replace(self, attributes=attributes, group_fields=self.group_fields | {name})

    def get_column(self, name: str, option: str) -> TextArray:
        """Return the column that `resolve_field` finds for `name` and `option`."""
        return self.columns[self.resolve_field(name, option)]

    def resolve_field(self, name: str, option: str) -> str:
        """Return the key of the column `name`, by exact match or else by normalised name.

        If there is no unique match, `AmbiguousInputError` asks for another value of the layer option `option`.
        """
        if name in self.columns:
            return name
        matches = [column_name for column_name in self.columns if normalize_name(column_name) == normalize_name(name)]
        if len(matches) != 1:
            raise create_ambiguity_error(
                "unknown_field",
                f"There is no attribute “{name}”; there are {format_quoted_names(self.columns) or 'none'}. "
                "Which is meant?",
                option,
                [(column_name, column_name) for column_name in self.columns],
            )
        return matches[0]


def normalize_name(name: str) -> str:
    """Return `name` in lower case, without punctuation, whitespace or a unit in brackets."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.lower())


def format_cell(value: object) -> str:
    """Convert a file's `value` to text. A whole number has no decimals, and None and NaN become empty."""
    if isinstance(value, float) and not math.isinf(value):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value).replace("\0", "")


def normalize_texts(texts: pa.Array) -> pa.Array:
    """Return `texts` without surrounding whitespace, and with the empty string for each missing-value marker."""
    trimmed = pc.utf8_trim(pc.utf8_trim_whitespace(texts), _INVISIBLE_CHARACTERS)
    is_missing = pc.is_in(trimmed, pa.array(_MISSING_VALUE_MARKERS))
    return pc.if_else(is_missing, "", trimmed) if pc.any(is_missing).as_py() else trimmed


def normalize_cell(value: object) -> str:
    """Convert `value` to a trimmed string, so that 1, 1.0 and "1 " are equal. Missing values become empty."""
    text = format_cell(value).strip().strip(_INVISIBLE_CHARACTERS)
    return "" if text in _MISSING_VALUE_MARKERS else text


def format_column(values: Sequence[object]) -> list[str]:
    """Apply `format_cell` to each of `values`."""
    return list(map(format_cell, values))


def get_distinct_values(texts: TextArray) -> list[str]:
    """Return the sorted distinct values of `texts`, without the empty string."""
    return sorted(set(texts) - {""})


def concatenate_records(parts: Sequence[Records], titles: Sequence[str] = ()) -> Records:
    """Concatenate `parts` in the CRS of the first. A column that a part lacks is filled with empty strings.

    `titles`, if there are any, are those of the parts, and become the attribute `source`.
    """
    if len(parts) == 1:
        return parts[0]
    crs = parts[0].crs
    if len({not part.crs for part in parts}) > 1:
        raise InputError("unlike_layers", "Only some of the layers have a CRS. Upload each alone.")
    geometries = [
        transform_geometries(part.geometries, part.crs, crs) if part.crs and crs else part.geometries for part in parts
    ]
    columns = {
        name: np.concatenate([part.attributes.get(name, np.full(len(part), "", object)) for part in parts])
        for name in dict.fromkeys(name for part in parts for name in part.attributes)
    }
    records = Records(
        np.concatenate(geometries),
        crs,
        TextTable(columns),
        frozenset().union(*(part.location_fields for part in parts)),
        frozenset().union(*(part.group_fields for part in parts)),
    )
    if not titles:
        return records
    return records.add_group_field("source", np.repeat(np.array(titles, object), list(map(len, parts))).tolist())
