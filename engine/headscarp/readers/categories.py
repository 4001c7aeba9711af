"""The attributes that divide an inventory into types of landslide, and the selection of some types."""

from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc

from headscarp.arrays import Mask
from headscarp.features import Features
from headscarp.readers.text_table import TextTable

MAX_CATEGORIES = 100
_SAMPLE_SIZE = 2000
_MAX_VALUE_LENGTH = 200


def count_categories(inventory: Features) -> dict[str, dict[str, int]]:
    """Count the landslides with each value, for every attribute of `inventory` with at most `MAX_CATEGORIES` values.

    Values are stripped of spaces, and a missing value is the empty string.
    """
    categories = {}
    for name, texts in TextTable(inventory.attributes).arrays.items():
        if len(texts[:_SAMPLE_SIZE].unique()) > 2 * MAX_CATEGORIES:
            continue
        counts = pc.utf8_trim_whitespace(texts.filter(inventory.values > 0)).value_counts()
        if len(counts) <= MAX_CATEGORIES:
            counts_by_value = {row["values"]: row["counts"] for row in counts.to_pylist()}
            if all(len(value) <= _MAX_VALUE_LENGTH and "\0" not in value for value in (name, *counts_by_value)):
                categories[name] = dict(sorted(counts_by_value.items()))
    return categories


def match_categories(inventory: Features, field: str, values: Collection[str]) -> Mask:
    """Return True for each non-landslide of `inventory`, and each landslide whose `field` is one of `values`.

    Case is ignored. An inventory without the attribute has the empty string for it.
    """
    selected_values = {value.casefold() for value in values}
    texts = inventory.attributes[field] if field in inventory.attributes else [""] * len(inventory)
    return np.array([text.strip().casefold() in selected_values for text in texts], bool) | (inventory.values <= 0)
