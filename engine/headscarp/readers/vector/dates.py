"""Detection and parsing of an inventory's date attribute."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from dateutil.relativedelta import relativedelta

from headscarp.arrays import Dates, Mask
from headscarp.errors import InputError
from headscarp.formatting import format_count, format_quoted_names
from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.records import Records, normalize_name
from headscarp.readers.text_table import encode_texts

_DATE_NAME_PATTERN = re.compile(
    r"(event|evnt|failure|occurrence|slide|landslide|发生)?(date|year|time|fecha|datum|дата|日期|时间)(obs)?"
)
# Spreadsheets and databases write day 0 of their calendars for an empty date.
_EMPTY_DATES = np.array(["1899-12-30", "1899-12-31"], "datetime64[D]")
_EMPTY_DATE_PATTERN = re.compile(r"0|00:00:00|(0001-01-01|0000-00-00|1900-01-00|0?[01]/0?0/1900|0?0/0?1/1900)\b.*")
# These are also days 0 or 1, but a landslide can be dated to them, as a year alone is.
_EPOCHS = np.array(["1900-01-01", "1904-01-01", "1970-01-01"], "datetime64[D]")
_MIN_GAP_AFTER_EPOCH = np.timedelta64(5 * 365, "D")
_YEAR_PATTERN = re.compile(r"(1[89]|20)\d\d$")
_NAMED_MONTH_PATTERN = re.compile(r"\d\d?[ /-][A-Za-z]{3,9}[ /-]\d\d$")
_ISO_DATE_PATTERN = re.compile(r"(?:1\d|20)\d\d-\d\d-\d\d(?:$|[T ]\d\d:)")
_YEAR_FIRST_PATTERN = re.compile(r"(?:1[89]|20)\d\d\D{1,2}\d\d?\D{1,2}\d\d?(?!\d)")
_NUMERIC_DATE_PATTERN = re.compile(r"(\d\d?)[./-](\d\d?)[./-]\d{2,4}\b")


def read_dates(layer: ImportedLayer, records: Records) -> Dates:
    """Return the date of each of `records`, or NaT, and add to the audit of `layer`.

    The attribute is the `date_field` option, or else the only one with a date-like name. An attribute that was only
    inferred is skipped, with a note in the audit, if any of its values is invalid or ambiguous.
    """
    date_field = layer.options.date_field
    candidates = [name for name in records.columns if _DATE_NAME_PATTERN.fullmatch(normalize_name(name))]
    undated = np.full(len(records), np.datetime64("NaT", "D"), "datetime64[D]")
    if date_field == NONE_OPTION:
        return undated
    if not date_field and len(candidates) != 1:
        # The values cannot show whether a date is that of the landslide, or of its survey or its last edit.
        samples = {name: set(texts[:1000].to_pylist()) - {""} for name, texts in records.columns.arrays.items()}
        if names := [name for name, sample in samples.items() if is_date_attribute(name, sample)]:
            layer.audit.dropped.append(f"No dates were read. To use {format_quoted_names(names)}, set date_field.")
        return undated
    name = date_field or candidates[0]
    try:
        texts = records.columns.arrays[records.resolve_field(name, "date_field")]
        dates = _parse_date_column(name, texts, layer.options.day_first)
    except (InputError, AmbiguousInputError) as error:
        if date_field:
            raise
        layer.audit.dropped.append(f"No dates were read. {error.detail} To use them, set date_field.")
        return undated
    is_placeholder = _find_placeholders(dates)
    if is_placeholder.any():
        layer.audit.repaired.append(
            f"Left {format_count(int(is_placeholder.sum()), 'record')} undated, because a date such as "
            f"{dates[is_placeholder][0]} is in the future or stands for an empty cell."
        )
        dates[is_placeholder] = "NaT"
    valid_dates = dates[~np.isnat(dates)]
    if len(valid_dates):
        layer.audit.read.append(
            f"“{name}” dates {format_count(len(valid_dates), 'record')}, "
            f"from {valid_dates.min()} to {valid_dates.max()}."
        )
    return dates


def is_date_attribute(name: str, values: Collection[str]) -> bool:
    """Return True if `name` is that of a date, or if all the `values`, of which there are some, are dates or years."""
    patterns = (_YEAR_FIRST_PATTERN, _NUMERIC_DATE_PATTERN, _YEAR_PATTERN)
    return bool(values) and (
        bool(_DATE_NAME_PATTERN.fullmatch(normalize_name(name)))
        or all(any(pattern.match(value) for pattern in patterns) for value in values)
    )


def _find_placeholders(dates: Dates) -> Mask:
    """Return which of `dates` cannot be those of landslides."""
    is_placeholder = np.isin(dates, _EMPTY_DATES) | (dates > np.datetime64(date.today() + timedelta(1)))
    is_epoch = np.isin(dates, _EPOCHS)
    others = dates[~is_placeholder & ~is_epoch & ~np.isnat(dates)]
    if is_epoch.any() and len(others):
        is_placeholder |= (
            is_epoch & (dates < others.min() - _MIN_GAP_AFTER_EPOCH) & (others != others.astype("datetime64[Y]")).any()
        )
    return is_placeholder


def _parse_date_column(name: str, texts: pa.Array, day_first: bool | None) -> Dates:
    # Without their times of day, a million dates have few distinct values.
    has_time = pc.match_substring_regex(texts, r"^\d{4}-\d\d-\d\d[T ]\d\d?:")
    distinct_texts, codes = encode_texts(pc.if_else(has_time, pc.utf8_slice_codeunits(texts, 0, 10), texts))
    values = sorted(text for text in distinct_texts if text and not _EMPTY_DATE_PATTERN.fullmatch(text))
    pairs = [(int(match[1]), int(match[2]), match[0]) for match in map(_NUMERIC_DATE_PATTERN.match, values) if match]
    order_dependent = [text for first, second, text in pairs if first != second]
    if day_first is None and order_dependent:
        day_first = any(first > 12 for first, _, _ in pairs)
        if day_first == any(second > 12 for _, second, _ in pairs):
            is_valid = not day_first
            raise create_ambiguity_error(
                "unknown_date_order",
                f"In “{name}”, does the day or the month come first in dates such as {order_dependent[0]}?",
                "day_first",
                [
                    (label, value, f"It is {_parse_date(name, order_dependent[0], value)}" if is_valid else "")
                    for label, value in (("The day", True), ("The month", False))
                ],
            )
    dates = {value: _parse_date(name, value, bool(day_first)) for value in values}
    return np.array([dates.get(text) for text in distinct_texts], "datetime64[D]")[codes]


def _parse_date(name: str, text: str, day_first: bool) -> date:
    """Parse `text`. A year or month alone denotes its first day, and five digits are a spreadsheet's serial date."""
    text = re.sub(r"(?<=\d)[年月](?=\d)", "-", text).rstrip("年月日")
    if re.fullmatch(r"[1-5]\d{4}(\.\d+)?", text):
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    # This is a fast path: dateutil gives the same result, but takes a hundred times as long.
    if _ISO_DATE_PATTERN.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text).date()
    try:
        numeric_match = _NUMERIC_DATE_PATTERN.match(text)
        has_century = re.search(r"(?<!\d)(?:1\d|20|99)\d\d(?:\d{4})?(?!\d)", text)
        if not (numeric_match or has_century or _NAMED_MONTH_PATTERN.match(text)):
            raise ValueError(text)
        parsed = parser.parse(
            text, default=datetime(1, 1, 1), ignoretz=True, dayfirst=day_first and bool(numeric_match)
        )
        if parsed.year == 1 or (numeric_match and parsed.day != int(numeric_match[1 if day_first else 2])):
            raise ValueError(text)
    except (ValueError, OverflowError):
        raise InputError("bad_date", f"“{name}” holds “{text[:40]}”, which is not a date like 2024-02-01.") from None
    # A year of two digits is the latest that is not in the future.
    is_future = not has_century and parsed.date() > date.today()
    return (parsed - relativedelta(years=100 * is_future)).date()
