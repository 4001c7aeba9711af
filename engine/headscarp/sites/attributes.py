"""Interpret the attributes of checked sites: their columns in the results, the sites' names, and numbers to sum."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from headscarp.arrays import Floats
from headscarp.errors import InputError
from headscarp.features import Features, TextArray
from headscarp.formatting import format_quoted_names
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.tabular.number_parsing import parse_number
from headscarp.readers.vector.names import build_site_names
from headscarp.tables import Table

_COLLISION_PREFIX = "input_"
_SAMPLE_SIZE = 200
_MIN_NUMERIC_FRACTION = 0.5
# This matches the words of a title whose numbers identify, date or locate a record, so that their sum means nothing.
_NON_QUANTITY_PATTERN = re.compile(
    r"(.* )?([fgo]?id|objectid|code|apn|pin|zip|postcode|lat|latitude|lon|lng|longitude|easting|northing|date)"
    r"|x|y|z|year( .*)?"
)


class Quantity(NamedTuple):
    """A numeric attribute."""

    values: Floats
    """0 where the text is blank or not a number."""
    unread_count: int
    """The number of texts that are neither blank nor numbers."""


def rename_sites(sites: Features, field: str) -> Features:
    """Return `sites` named by their attribute `field`, or numbered if it is `none`."""
    if field != NONE_OPTION and field not in sites.attributes:
        names_text = format_quoted_names(list(sites.attributes)) or "none"
        raise InputError("unknown_field", f"The sites have no attribute “{field}”. They have {names_text}.")
    return replace(sites, names=build_site_names(sites.attributes.get(field, [""] * len(sites))))


def find_naming_attribute(sites: Features) -> str | None:
    """Return the attribute that the names of `sites` were taken from, or None if there is none."""
    for title, texts in sites.attributes.items():
        pairs = zip(texts, sites.names or (), strict=False)
        if any(texts) and all(name in (text[:200], text.strip()[:200]) for text, name in pairs if text.strip()):
            return title
    return None


def append_attributes(table: Table, attributes: Mapping[str, TextArray]) -> dict[str, str]:
    """Append `attributes` to `table`, which has a row for each site, and return the column of each attribute.

    A result column keeps its name. An attribute with the same name and different values gets the prefix `input_`.
    """
    column_names = {}
    appended_values = []
    for title, texts in attributes.items():
        name, values = title, texts.tolist()
        if title not in table.columns or table.get_column(title) != values:
            while name in table.columns or (name != title and name in attributes):
                name = _COLLISION_PREFIX + name
            table.columns.append(name)
            appended_values.append(values)
        column_names[title] = name
    for row, *values in zip(table.rows, *appended_values, strict=True):
        row.extend(values)
    return column_names


def read_quantities(sites: Features, decimal_mark: str | None = None) -> dict[str, Quantity]:
    """Parse each attribute of `sites` that holds mostly numbers, unless it identifies, dates or locates them.

    If `decimal_mark` is None, each attribute is read with a decimal point, unless a comma fits more of its values.
    """
    naming_attribute = find_naming_attribute(sites)
    quantities = {}
    for title, texts in sites.attributes.items():
        words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title))).lower()
        if title == naming_attribute or _NON_QUANTITY_PATTERN.fullmatch(words):
            continue
        filled_texts = texts[texts != ""]
        sample = filled_texts[:: len(filled_texts) // _SAMPLE_SIZE + 1].tolist()
        has_leading_zeros = any(re.match(r"0\d", text) for text in sample)
        counts = {mark: np.isfinite(_parse_numbers(sample, mark)).sum() for mark in decimal_mark or ".,"}
        mark = max(counts, key=counts.__getitem__)
        if sample and not has_leading_zeros and counts[mark] >= _MIN_NUMERIC_FRACTION * len(sample):
            values = _parse_numbers(texts.tolist(), mark)
            is_number = np.isfinite(values)
            quantities[title] = Quantity(np.where(is_number, values, 0), len(filled_texts) - int(is_number.sum()))
    return quantities


def _parse_numbers(texts: Sequence[str], decimal_mark: str) -> Floats:
    """Return the number in each of `texts`, or NaN. An angle, such as 12N, is not a number."""
    numbers = {text: parse_number(text.strip(), decimal_mark) for text in set(texts) if text.strip()[-1:].isdigit()}
    return np.array(list(map(numbers.get, texts)), float)
