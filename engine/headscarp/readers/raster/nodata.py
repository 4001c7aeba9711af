"""Detection of nodata values that a file does not declare, from the distribution of the values and from their shape."""

from typing import Any

import numpy as np

from headscarp.formatting import format_count
from headscarp.readers.audit import AmbiguousInputError, Choice, Question, create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import INVENTORY_ROLES, NONE_OPTION
from headscarp.readers.raster.aspect import is_aspect
from headscarp.readers.raster.fill_shapes import MIN_FILL_CELLS, SuspectedFill, find_class_margin, find_plateaus
from headscarp.readers.raster.statistics import TAIL_VALUE_COUNT, Band, sample_cell_pairs

# The values that programs conventionally write for no data.
_NODATA_CODES = frozenset(
    {-(2**31), 1 - 2**31, -999999, -99999, -32768, -32767, -9999, -999, -128, 32767, 65535, 2**31 - 1, 2**32 - 1}
)
# These are used for no data too, but also as real class codes.
_AMBIGUOUS_CODES = frozenset({-99, 15, 99, 127, 128, 255, 256, 999, 9999, 99999})
_MAX_SUSPECTED_VALUES = 4
# A value is stray if the gap before it exceeds this multiple of the range of the others. Terrain is continuous.
_STRAY_GAP_RATIO = 10
_DEM_STRAY_GAP_RATIO = 2


def mask_nodata_codes(layer: ImportedLayer, band: Band) -> tuple[Band, list[float]]:
    """Return `band` without the conventional nodata codes that a gap separates from its values, and those codes."""
    statistics = band.statistics
    if statistics.overflow_cell_count:
        cell_count_text = format_count(statistics.overflow_cell_count, "cell")
        layer.audit.repaired.append(f"{cell_count_text} held infinity or about ±3.4e38, which was taken as no data.")
    if layer.options.nodata == NONE_OPTION:
        return band, []
    ordinary_values = sorted(statistics.value_counts.keys() - _NODATA_CODES)
    codes = [code for code in band.values.tolist() if code in _NODATA_CODES and _is_separated(code, ordinary_values)]
    if ordinary_values == [0]:
        # In a mask of 0 and 65535, the 65535 may be the only value that marks anything.
        codes = [code for code in codes if code < 0]
    for code in codes:
        cell_count_text = format_count(statistics.value_counts[code], "cell")
        layer.audit.repaired.append(f"{cell_count_text} held {code:.0f}, which was taken as no data.")
    return band.mask_values(codes), codes


def check_fill_values(layer: ImportedLayer, band: Band) -> None:
    """Raise `AmbiguousInputError` if stored values of `band` may be fills or errors, unless options decide that."""
    if layer.options.nodata == NONE_OPTION or len(band.values) < 2:
        return
    if layer.options.nodata is None:
        suspects: list[SuspectedFill] = []
        remainder = band
        while len(suspects) < _MAX_SUSPECTED_VALUES and (suspect := _find_suspected_fill(layer, remainder)):
            suspects.append(suspect)
            remainder = remainder.mask_values([suspect.value])
        if suspects:
            raise create_nodata_error(layer, band, suspects)
    if not layer.options.accept_values and layer.role not in INVENTORY_ROLES:
        _check_stray_values(layer, band)


def create_nodata_error(layer: ImportedLayer, band: Band, suspects: list[SuspectedFill]) -> AmbiguousInputError:
    """Create the error that asks which of `suspects` mean no data in `band`."""

    def create_choice(label: str, values: list[float]) -> tuple[str, Any, str]:
        remainder = band.mask_values(values)
        cell_count = remainder.valid_cell_count
        for value in set(values) - band.statistics.value_counts.keys():
            cell_count -= round(np.mean(band.overview == value) * band.raster.grid.cell_count)
        is_exact = cell_count == remainder.valid_cell_count or band.overview.size == band.raster.grid.cell_count
        preview = f"{'' if is_exact else 'About '}{format_count(cell_count, 'cell')}"
        if cell_count:
            preview += ", from {:.6g} to {:.6g}".format(*remainder.value_range)
        return label, values[0] if len(values) == 1 else values or NONE_OPTION, preview

    values = [suspect.value for suspect in suspects]
    choices = [create_choice(f"Yes, {value:.10g} is no data", [value]) for value in values]
    if len(values) > 1:
        choices.insert(0, create_choice("Yes, all of them are no data", values))
    choices.append(create_choice("No, it is a real value" if len(values) == 1 else "No, they are real values", []))
    symptoms = "; ".join(f"the value {suspect.value:.10g} {suspect.symptom}" for suspect in suspects)
    return create_ambiguity_error(
        "possible_nodata",
        f"In “{layer.name}”, {symptoms}. {'Does it' if len(values) == 1 else 'Do they'} mean no data?",
        "nodata",
        choices,
        likely=choices[0][1] if all(suspect.is_likely for suspect in suspects) else None,
    )


def _is_separated(code: float, other_values: list[float]) -> bool:
    """Return True if a gap separates `code` from the sorted `other_values`. A continuous range may end on a code."""
    if not other_values or code < 0 <= other_values[0]:
        return True
    span = other_values[-1] - other_values[0]
    min_gap = max(1, 0.01 * span) if code in _NODATA_CODES else max(5, span) if code < 100 else max(20, 0.1 * span)
    return max(other_values[0] - code, code - other_values[-1]) > min_gap


def _find_suspected_fill(layer: ImportedLayer, band: Band) -> SuspectedFill | None:
    values = band.values.tolist()
    if len(values) < 2 or (len(values) == 2 and values[0] == 0 and values[1] in _AMBIGUOUS_CODES):
        # In a mask of 0 and 255, the 255 is the only value that can mark anything.
        return None
    counts = band.statistics.value_counts
    for code in sorted(counts.keys() & _NODATA_CODES):
        if counts[code] >= MIN_FILL_CELLS and (code <= -9999 or code in (values[0], values[-1])):
            return SuspectedFill(code, f"fills {counts[code]:,} cells, and is a usual code for no data", is_likely=True)
    # An aspect marks flat ground with -1 or 0.
    flat_codes = (-1, 0) if values[0] in (-1, 0) and is_aspect(layer, band) else ()
    for ordered_values in (values, values[::-1]):
        if ordered_values[0] not in flat_codes and (suspect := _find_outlying_value(layer, band, ordered_values)):
            return suspect
    if layer.role in (*INVENTORY_ROLES, "imagery") or len(values) <= 2:
        return None
    first, second = sample_cell_pairs([band.overview])
    if not band.has_few_values or layer.role == "dem":
        for plateau in find_plateaus(band.overview, is_dem=layer.role == "dem"):
            # Flat or planar ground has one aspect, so only a clear margin counts there.
            if (plateau.is_likely and plateau.value != -1) or not is_aspect(layer, band):
                return plateau
        mode = np.median(first[first == second]) if (first == second).any() else np.nan
        is_outside = (first != mode) & (second != mode)
        if not is_outside.any() or np.mean((first == second)[is_outside]) < 0.5:
            return None
    margin = _find_class_fill(band)
    return None if margin and margin.value == -1 and flat_codes else margin


def _find_class_fill(band: Band) -> SuspectedFill | None:
    """Return 0, or an end of the codes that is isolated from the others, if it forms a margin around the classes."""
    values = band.values
    gaps = np.diff(values)
    for value, gap, other_gaps in ((values[0], gaps[0], gaps[1:]), (values[-1], gaps[-1], gaps[:-1])):
        is_isolated = bool(gap > 2 * other_gaps.max())
        if (is_isolated or value == 0) and (
            margin := find_class_margin(band.overview, float(value), is_isolated=is_isolated)
        ):
            return margin
    return None


def _find_outlying_value(layer: ImportedLayer, band: Band, values: list[float]) -> SuspectedFill | None:
    """Return the first of `values`, which are in ascending or descending order, if it is apart from the others."""
    value, *rest = values
    gap = abs(rest[0] - value)
    cell_count = band.statistics.value_counts[value]
    symptom = f"is in {format_count(cell_count, 'cell')}, far from every other value"
    is_likely = True
    if not band.has_few_values:
        # A frequent real value, such as 0 m from a road, is about as close to the next values as they are to each
        # other.
        tail_span = abs(rest[min(TAIL_VALUE_COUNT // 2, len(rest) - 1)] - rest[0])
        span = abs(rest[-2] - rest[0])
        is_negative_code = value < 0 <= rest[0] and value.is_integer() and not band.is_integral
        is_outlier = gap > _STRAY_GAP_RATIO * span or (
            cell_count >= MIN_FILL_CELLS and (is_negative_code or gap > max(0.02 * span, 5 * tail_span))
        )
        is_likely = gap > span or value <= 0 or value in _AMBIGUOUS_CODES
    elif value < 0 <= rest[0] and band.is_integral and layer.role not in INVENTORY_ROLES:
        # The codes -1, 0 and 1 are a usual way to class a signed quantity.
        is_outlier = len(rest) > 1 and value + rest[-1] != 0
        is_likely = gap > 1
        symptom = f"is in {format_count(cell_count, 'cell')}, and is the only negative code"
    else:
        is_outlier = not -1 <= value <= 10_000 and len(rest) > 1 and gap > _STRAY_GAP_RATIO * abs(rest[-1] - rest[0])
    if not is_outlier and value in _AMBIGUOUS_CODES and _is_separated(value, sorted(rest)):
        is_outlier = True
        # Legends also use the small codes for a class of everything else.
        is_likely = value not in (15, 99) or bool((band.overview[[0, 0, -1, -1], [0, -1, 0, -1]] == value).sum() > 1)
    return SuspectedFill(value, symptom, is_likely) if is_outlier else None


def _check_stray_values(layer: ImportedLayer, band: Band) -> None:
    """Raise `AmbiguousInputError` if a few cells lie so far out that they would take most of the intervals."""
    if band.has_few_values:
        return
    low, high = band.compute_quantiles(0.02, 0.98)
    ratio = _DEM_STRAY_GAP_RATIO if layer.role == "dem" else _STRAY_GAP_RATIO
    minimum, maximum = band.value_range
    if not 0 < ratio * (high - low) < max(low - minimum, maximum - high):
        return
    # Only a pass over all the cells tells a gap from a long tail, such as that of a catchment area.
    blocks = map(band.raster.read, band.raster.grid.blocks)
    tails = np.concatenate([values[(values < low) | (values > high)] for values in blocks]).astype(np.float64)
    bounds, stray_count = {}, 0
    for option, sign, end, other_end in (("min_value", -1, low, high), ("max_value", 1, high, low)):
        tail = np.sort(np.append(sign * tails[sign * tails > sign * end], sign * end))
        gap_indices = np.flatnonzero(np.diff(tail) > ratio * (tail[:-1] - sign * other_end))
        if len(gap_indices):
            bounds[option] = sign * float(tail[gap_indices[0]])
            stray_count += len(tail) - 1 - int(gap_indices[0])
    if not bounds:
        return
    usual_range = f"from {bounds.get('min_value', minimum):.6g} to {bounds.get('max_value', maximum):.6g}"
    full_range = f"from {minimum:.6g} to {maximum:.6g}"
    raise AmbiguousInputError(
        Question(
            code="stray_values",
            text=f"“{layer.name}” runs {usual_range}, except for {format_count(stray_count, 'cell')} far outside that "
            "range. Are those errors?",
            options=[*bounds, "accept_values"],
            choices=[
                Choice(label="Yes, they are no data", answer=bounds, preview=f"Values {usual_range}"),
                Choice(label="No, they are real", answer={"accept_values": True}, preview=f"Values {full_range}"),
            ],
            likely=bounds if layer.role == "dem" else None,
        )
    )
