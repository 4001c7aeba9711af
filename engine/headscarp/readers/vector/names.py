"""Selection of the attribute that names each record."""

import re
from collections.abc import Iterable

import pyarrow.compute as pc

from headscarp.readers.records import Records, normalize_name

NAMING_NOTE = "Each is named by "
"""The start of the audit's note that says which attribute was chosen."""

# Patterns for the attribute's title, in descending order of preference. An owner's name does not identify a parcel.
_NAME_PATTERN = r"(name|nom|nombre|nome|title|label|名称)"
_PARTIAL_NAME_PATTERN = r"(?!.*(own|taxpayer|user|file)).*name.*"
_IDENTIFIER_PATTERN = r"apn|pin|(parcel|plot|lot|site|ref|code).*"


def build_site_names(texts: Iterable[str]) -> list[str]:
    """Return the start of each of `texts` as a name, or the record's number where it is empty."""
    return [text[:200] or f"record {record_number}" for record_number, text in enumerate(texts, 1)]


def find_name_field(records: Records) -> str | None:
    """Return the attribute whose title says that it is a name and whose values vary, or None."""
    return _find_by_title(records, _NAME_PATTERN) or _find_by_title(records, _PARTIAL_NAME_PATTERN)


def find_identifying_field(records: Records) -> str | None:
    """Return the attribute that best identifies a site: a name, a number, or distinct words. None if there is none."""
    unique_fields = [
        name
        for name, texts in records.columns.arrays.items()
        if "own" not in name.lower() and pc.count_distinct(texts).as_py() == len(records)
    ]
    numbers = (name for name in unique_fields if re.fullmatch(_IDENTIFIER_PATTERN, normalize_name(name)))
    words = (name for name in unique_fields if any(map(str.isalpha, records.columns.arrays[name][0].as_py())))
    return (
        _find_by_title(records, _NAME_PATTERN)
        or next((name for name in numbers if "area" not in name.lower()), None)
        or _find_by_title(records, _PARTIAL_NAME_PATTERN)
        or _find_by_title(records, _IDENTIFIER_PATTERN)
        or _find_by_title(records, r".*id")
        or next(words, None)
    )


def _find_by_title(records: Records, pattern: str) -> str | None:
    for name, texts in records.columns.arrays.items():
        if re.fullmatch(pattern, normalize_name(name)):
            # The segments of a road share its name, so names do not have to be unique.
            lowest, highest = pc.min_max(texts).as_py().values()
            if highest and (lowest != highest or len(records) == 1):
                return name
    return None
