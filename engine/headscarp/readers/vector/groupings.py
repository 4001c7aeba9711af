"""The groups into which an attribute divides an inventory's records, whether or not they are labels."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from headscarp.arrays import Floats, Integers
from headscarp.readers.label_choices import normalize_label
from headscarp.readers.tabular.number_parsing import parse_number
from headscarp.readers.text_table import encode_texts
from headscarp.readers.vector.label_terms import interpret_labels

MAX_GROUPS = 20
EMPTY_LABEL = "(empty)"
"""The value of `landslide_value` or `non_landslide_value` that selects the records with an empty attribute."""
_SERIAL_NUMBER_PATTERN = re.compile(r"[\W_]*\d[\d\W_]*")
_MAX_NAME_STEMS = 8
_MIN_STEM_FRACTION = 0.05


@dataclass(frozen=True)
class Grouping:
    """The groups into which the attribute `field` divides the records."""

    field: str
    values: list[str]
    """One spelling of each value, in order of appearance."""
    codes: Integers
    """Each record's index in `values`, or -1 if it has no value."""
    is_filled_down: bool = False
    """Whether each value is written only on the first record of its run, as in merged cells."""

    @classmethod
    def from_texts(cls, field: str, texts: pa.Array) -> "Grouping":
        """Group `texts`, the normalised column `field`. Numbered names are grouped by their stems."""
        spellings, spelling_codes = encode_texts(texts)
        if len(spellings) > len(texts) / 4:
            spellings = _remove_serial_numbers(spellings)
        indices_by_key: dict[str, int] = {}
        values: list[str] = []
        indices = []
        for spelling in spellings:
            index = indices_by_key.setdefault(normalize_label(spelling), len(values)) if spelling else -1
            if index == len(values):
                values.append(spelling)
            indices.append(index)
        codes = np.array(indices, np.int64)[spelling_codes]
        starts = np.flatnonzero(codes >= 0)
        run_lengths = np.diff(starts, append=len(codes))
        if 2 <= len(values) == len(starts) and starts[0] == 0 and run_lengths.min() >= 3:
            return cls(field, values, np.repeat(codes[starts], run_lengths), is_filled_down=True)
        return cls(field, values, codes)

    @property
    def counts(self) -> Integers:
        """The number of records with each of `values`."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def with_empty_group(self) -> "Grouping":
        """Return the grouping in which the records that have no value form the group `EMPTY_LABEL`."""
        codes = np.where(self.codes < 0, len(self.values), self.codes)
        return replace(self, values=[*self.values, EMPTY_LABEL], codes=codes)

    def interpret_values(self) -> list[float] | None:
        """Return the label of each of `values`, or None if that is uncertain. Of an amount, 0 is a non-landslide."""
        if labels := interpret_labels(self.values):
            return labels
        amounts = parse_amounts(self.values)
        return None if amounts is None else np.where(amounts < 0, np.nan, amounts > 0).tolist()


def _remove_serial_numbers(names: list[str]) -> list[str]:
    """Return `names` without their numbers if they form a few series, as LS1, LS2 and NLS1 do, or else unchanged."""
    stems = []
    for name in names:
        stem, number_count = _SERIAL_NUMBER_PATTERN.subn(" ", name)
        if name and not number_count:
            return names
        stems.append(name and (stem.strip() or "#"))
    counts = Counter(filter(None, stems))
    is_series = 2 <= len(counts) <= _MAX_NAME_STEMS and min(counts.values()) >= max(3, _MIN_STEM_FRACTION * len(names))
    # The stem of a number in scientific notation is "e".
    return stems if is_series and counts.keys() - {"#", "e"} else names


def parse_amounts(values: list[str]) -> Floats | None:
    """Return `values` as numbers if they are amounts, such as areas, of which one is 0. Small integers are codes."""
    if not any(normalize_label(value) == "0" for value in values if value[0] == "0"):
        return None
    numbers = [parse_number(value, "," if "," in value and "." not in value else ".") for value in values]
    if None in numbers:
        return None
    amounts = np.array(numbers, np.float64)
    is_coded = len(amounts) <= MAX_GROUPS and all(amount.is_integer() and amount < 300 for amount in amounts)
    is_signed = np.count_nonzero(amounts < 0) > 1
    return None if is_coded or is_signed else amounts
