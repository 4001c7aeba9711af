"""Parse numbers and coordinates with either decimal mark, with grouped thousands, or in degrees and minutes."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headscarp.arrays import Floats, Integers
from headscarp.errors import InputError
from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error

# This maps the typographic minus, and the full-width characters of East Asian keyboards, to ASCII.
_TO_ASCII = {ord("−"): ord("-")} | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_ANGLE_PART = r"\d++(?:[.,]\d++)?"
_ANGLE_PATTERN = re.compile(
    rf"""(?P<prefix>[NSEW+-]?) \s*+ (?P<degrees>{_ANGLE_PART})
    (?: [°º\s]++ (?: (?P<minutes>{_ANGLE_PART})
        \s*+ (?P<minute_mark>['′’])? \s*+ (?: (?P<seconds>{_ANGLE_PART}) ["″”'\s]*+ )?
    )? )?
    (?P<suffix>[NSEW]?)""",
    re.IGNORECASE | re.VERBOSE,
)
_UNIT_MARK = r"[^\dA-Za-z.,/%]"
_SEXAGESIMAL_PATTERN = re.compile(
    rf"""(?P<prefix>[NSEW+-]?) \s*+ (?P<degrees>\d{{1,3}}+(?:[.,]\d++)?)
    (?: {_UNIT_MARK}{{1,3}}+ (?P<minutes>\d\d?+(?:[.,]\d++)?)
        (?: {_UNIT_MARK}{{1,3}}+ (?P<seconds>\d\d?+(?:[.,]\d++)?) )?
    )?
    (?P<end>{_UNIT_MARK}{{0,4}}+) (?P<suffix>[NSEW]?)""",
    re.IGNORECASE | re.VERBOSE,
)
_HEMISPHERES_BY_CHARACTER = dict(zip("东東西南北", "EEWSN", strict=True))
# A pasted pair is split at a semicolon, a tab or a comma that cannot be a decimal mark. Without one of those, it is
# split at a space or after the latitude's hemisphere.
_PAIR_SEPARATOR_PATTERN = re.compile(r"[;\t]|,\s|(?<=[^\d\s]),")
_IMPLICIT_SEPARATOR_PATTERN = re.compile(r"\s+|(?<=.[NSns])")
_NUMBER_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{separator}\s'’]\d{{2,3}})*[{separator}\s'’]\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, separator in ((".", ","), (",", "."))
}
_PLAIN_NUMBER_PATTERNS = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]+)?") for mark in _NUMBER_PATTERNS}


@dataclass(frozen=True)
class _Angle:
    """An angle as it was written: degrees and any minutes and seconds, and its signs and hemisphere letters."""

    parts: list[float]
    markers: set[str]
    has_minute_mark: bool

    @property
    def degrees(self) -> float:
        magnitude = 0.0
        for index, part in enumerate(self.parts):
            magnitude += part / 60**index
        return -magnitude if self.markers & set("-SW") else magnitude


def parse_coordinates(texts: pa.Array, row_numbers: Integers, decimal_mark: str | None, is_geographic: bool) -> Floats:
    """Parse `texts`, which share one decimal mark, into an array with NaN for each empty cell.

    The mark is inferred if `decimal_mark` is None. `is_geographic` says that the values are degrees, which have no
    thousands to group. `row_numbers` gives each cell's row, for error messages. An error is raised if a cell is not a
    number, or if the mark is ambiguous.
    """
    plain_numbers = _cast_plain_numbers(texts, decimal_mark)
    # A number from 180 to 1000, such as 600.105, may have grouped thousands.
    if plain_numbers is not None and not 180 < np.nanmax(np.abs(plain_numbers), initial=0) < 1000:
        return plain_numbers
    cells = texts.to_pylist()
    numbers_by_mark: dict[str, list[float]] = {}
    for mark in [decimal_mark] if decimal_mark else _NUMBER_PATTERNS:
        numbers_by_mark[mark] = numbers = []
        for cell in cells:
            number = parse_coordinate(cell, mark)
            if number is None:
                break
            numbers.append(number)
    candidates = {mark: np.array(numbers) for mark, numbers in numbers_by_mark.items() if len(numbers) == len(cells)}
    if not candidates:
        invalid_index = max(map(len, numbers_by_mark.values()))
        raise InputError(
            "bad_coordinate",
            f"Row {row_numbers[invalid_index]} has “{cells[invalid_index][:40]}” as a coordinate, which is not a "
            "number written like the others. Correct it, or leave it empty.",
        )
    if len(candidates) == 1 or np.array_equal(candidates["."], candidates[","], equal_nan=True):
        return next(iter(candidates.values()))
    # Every mark is followed by three digits, so it could be either a decimal mark or a thousands separator.
    smaller_values = min(candidates.values(), key=lambda numbers: np.nanmax(np.abs(numbers)))
    if is_geographic or np.nanmax(np.abs(smaller_values)) <= 180:
        return smaller_values
    ambiguous_mark = "." if smaller_values is candidates["."] else ","
    raise create_decimal_mark_error("coordinates", next(cell for cell in cells if ambiguous_mark in cell))


def create_decimal_mark_error(subject: str, example: str) -> AmbiguousInputError:
    """Create the error that asks whether the mark in `example`, one of the numbers `subject`, groups thousands."""
    mark, other_mark = (".", ",") if "." in example else (",", ".")
    return create_ambiguity_error(
        "unknown_decimal_mark",
        f"In {subject} such as “{example}”, is “{mark}” a decimal mark, or does it group thousands?",
        "decimal",
        [
            (label, value, f"“{example}” is {parse_number(example, value):.10g}")
            for label, value in (("A decimal mark", mark), ("It groups thousands", other_mark))
        ],
    )


def _cast_plain_numbers(texts: pa.Array, decimal_mark: str | None) -> Floats | None:
    """Convert `texts` in one step if they are all numbers without grouped thousands, and otherwise return None."""
    has_point = pc.any(pc.match_substring(texts, ".")).as_py()
    if decimal_mark == "," and has_point:
        return None
    if decimal_mark != "." and not has_point:
        texts = pc.replace_substring(texts, ",", ".")
    try:
        return pc.if_else(pc.equal(texts, ""), None, texts).cast(pa.float64()).to_numpy(False, writable=True)
    except pa.ArrowInvalid:
        return None


def parse_coordinate(cell: str, decimal_mark: str) -> float | None:
    """Parse the `cell` of a coordinate column, as `parse_number` or else as `parse_sexagesimal` does."""
    number = parse_number(cell, decimal_mark)
    return parse_sexagesimal(cell) if number is None else number


def parse_sexagesimal(cell: str) -> float | None:
    """Parse degrees, minutes and seconds that any marks, words or spaces separate, or return None."""
    text = re.sub("^([东東西南北])[经經纬緯]", lambda match: _HEMISPHERES_BY_CHARACTER[match[1]], _normalize_text(cell))
    # In 115d38m09s, the last letter marks the seconds and is not a hemisphere.
    text = re.sub(r"^(\D*\d+) ?d ?([\d.,]+) ?m(?: ?([\d.,]+) ?s)?", r"\1:\2:\3", text)
    text = re.sub(r"^(-?\d{1,3})\.(\d\d)\.(\d\d(?:[.,]\d+)?)$", r"\1:\2:\3", text)
    match = _SEXAGESIMAL_PATTERN.fullmatch(text)
    if not match:
        return None
    parts = [float(part.replace(",", ".")) for part in match.group("degrees", "minutes", "seconds") if part]
    has_misplaced_seconds = len(parts) == 2 and re.search("''|[\"″”“秒]", match["end"])
    if has_misplaced_seconds or any(part > 60 for part in parts[1:]) or not all(map(float.is_integer, parts[:-1])):
        return None
    markers = set((match["prefix"] + match["suffix"]).upper())
    is_marked = len(parts) > 1 or markers - set("+-") or "度" in text or "˚" in text
    return _Angle(parts, markers, has_minute_mark=True).degrees if is_marked else None


def parse_number(cell: str, decimal_mark: str) -> float | None:
    """Parse the table `cell` as a number with `decimal_mark`, or as an angle in degrees.

    The result is NaN if the cell is empty, and None if it is neither a number nor an angle.
    """
    if not cell:
        return math.nan
    if _PLAIN_NUMBER_PATTERNS[decimal_mark].fullmatch(cell):
        return float(cell.replace(",", "."))
    cell = _normalize_text(cell)
    if _NUMBER_PATTERNS[decimal_mark].fullmatch(cell):
        return _parse_decimal(cell, decimal_mark)
    # A cell can hold any text, so an angle needs a degree sign or a hemisphere, and its minutes need their mark.
    angle = _parse_angle(cell)
    if not angle or not re.search("[°ºNSEW]", cell, re.IGNORECASE):
        return None
    return angle.degrees if len(angle.parts) == 1 or angle.has_minute_mark else None


def parse_location(latitude_text: str, longitude_text: str = "") -> tuple[float | None, float | None]:
    """Parse a typed latitude and longitude into decimal degrees, with south and west negative.

    If `longitude_text` is blank, `latitude_text` must hold both. Minutes and seconds may be separated by spaces alone.
    A value is None if its text is not an unambiguous angle from -180 to 180. The latitude may exceed 90, so that the
    caller can detect swapped coordinates.
    """
    latitude_text, longitude_text = (_normalize_text(text.strip()) for text in (latitude_text, longitude_text))
    if not longitude_text:
        return _parse_pair(latitude_text)
    return _parse_typed_degrees(latitude_text, "NS"), _parse_typed_degrees(longitude_text, "EW")


def _parse_pair(text: str) -> tuple[float | None, float | None]:
    """Parse the latitude and longitude in `text`. Both are None unless all valid splits give the same location."""
    # A comma after a decimal point separates the two values.
    text = re.sub(r"(\.\d+),", r"\1;", text.strip("()[]"))
    locations = set()
    for separator in list(_PAIR_SEPARATOR_PATTERN.finditer(text)) or _IMPLICIT_SEPARATOR_PATTERN.finditer(text):
        first, second = text[: separator.start()].strip(), text[separator.end() :].strip()
        # The longitude may come first only if its hemisphere identifies it.
        if re.search(r"^[EWew]|[EWew]$", first):
            first, second = second, first
        location = _parse_typed_degrees(first, "NS"), _parse_typed_degrees(second, "EW")
        if None not in location:
            locations.add(location)
    return locations.pop() if len(locations) == 1 else (None, None)


def _parse_typed_degrees(text: str, hemispheres: str) -> float | None:
    """Parse one coordinate. `hemispheres` holds the letters of its positive and negative directions."""
    degrees = _parse_decimal(text, "." if "." in text else ",")
    if degrees is None and (angle := _parse_angle(text)):
        has_valid_markers = angle.markers <= {"+", hemispheres[0]} or angle.markers <= {"-", hemispheres[1]}
        # "34.5 45.2" is a pair of coordinates, not degrees and minutes.
        is_ambiguous = not all(part.is_integer() for part in angle.parts[:-1])
        degrees = angle.degrees if has_valid_markers and not is_ambiguous else None
    return degrees if degrees is not None and abs(degrees) <= 180 else None


def _normalize_text(text: str) -> str:
    """Convert `text` to ASCII forms, and remove the leading apostrophe with which spreadsheets mark text."""
    return text.translate(_TO_ASCII).removeprefix("'")


def _parse_decimal(text: str, decimal_mark: str) -> float | None:
    if not _NUMBER_PATTERNS[decimal_mark].fullmatch(text):
        return None
    try:
        return float(re.sub(rf"[^\deE+\-{decimal_mark}]", "", text).replace(",", "."))
    except ValueError:
        return None


def _parse_angle(text: str) -> _Angle | None:
    match = _ANGLE_PATTERN.fullmatch(text)
    if not match:
        return None
    parts = [float(part.replace(",", ".")) for part in match.group("degrees", "minutes", "seconds") if part]
    # A value of exactly 60 results from rounding.
    if any(part > 60 for part in parts[1:]):
        return None
    return _Angle(parts, set((match["prefix"] + match["suffix"]).upper()), bool(match["minute_mark"]))
