"""Reading of a raster inventory. The structure of its codes decides which cells are landslides."""

import numpy as np
from scipy import ndimage

from headscarp.arrays import Floats, Geometries
from headscarp.errors import InputError
from headscarp.features import Features
from headscarp.formatting import format_count, format_quoted_names
from headscarp.grids.connected_components import polygonize_positive_cells
from headscarp.grids.rasters import ComputedRaster
from headscarp.readers.audit import AmbiguousInputError, Choice, LabelCandidate, Question, ValueGroup
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.label_choices import list_label_choices, match_label_values
from headscarp.readers.options import NONE_OPTION
from headscarp.readers.raster.statistics import Band

# Fewer codes than this are taken as classes even if each forms a single patch.
_MIN_IDENTIFIER_COUNT = 8
_MIN_SCATTERED_PATCHES = 3
_MAX_TRACED_CELLS = 100_000
_EVERY_VALUE = "*"


def read_raster_inventory(layer: ImportedLayer, band: Band) -> None:
    """Store the 8-connected patches of the marked cells of `band` in `layer`, as polygons."""
    polygons, description = _find_marked_patches(layer, band)
    if not len(polygons):
        raise InputError("empty_layer", f"No cell of “{layer.name}” is above 0, so it marks nothing.")
    is_landslide = layer.role == "inventory"
    layer.data = Features.from_geometries(polygons, band.raster.grid.crs, float(is_landslide))
    layer.counts |= {"features": len(polygons), "landslides" if is_landslide else "non_landslides": len(polygons)}
    layer.audit.read.append(f"Its cells {description} form {format_count(len(polygons), '8-connected patch')}.")


def _find_marked_patches(layer: ImportedLayer, band: Band) -> tuple[Geometries, str]:
    """Return the marked patches of `band`, and the phrase that says which cells those are."""
    options = layer.options
    # In a layer of non-landslides, either option names the cells that the layer is made of.
    requested = options.landslide_value or (options.non_landslide_value if layer.role != "inventory" else None)
    if requested == _EVERY_VALUE:
        return _polygonize(band, None), "with a value"
    if requested:
        codes = _format_codes(band)
        if matches := match_label_values(requested, list(codes)):
            return _polygonize(band, [codes[code] for code in matches]), f"that hold {format_quoted_names(matches)}"
        raise _create_codes_error(layer, band)
    counts = band.statistics.value_counts
    has_background = 0 in counts and counts[0] >= band.valid_cell_count / 2
    is_mask = has_background and len(counts) == 2 and band.value_range[0] == 0
    # Among scattered samples, only the usual pair of 0 and 1 says which are landslides.
    if options.field == NONE_OPTION or (is_mask and (1 in counts or not _is_scattered(band))):
        return polygonize_positive_cells(band.raster), "above 0"
    if len(counts) == 1:
        if has_background and not _is_scattered(band):
            return np.empty(0, object), ""
        if band.valid_cell_count < band.raster.grid.cell_count:
            return _polygonize(band, None), "with a value"
    elif _has_identifiers(band):
        if has_background and counts[0] > 10 * max(count for value, count in counts.items() if value):
            return polygonize_positive_cells(band.raster), "above 0"
        if max(counts.values()) < band.valid_cell_count / 2 and _is_scattered(band):
            return _polygonize(band, None), "with a value, which numbers the patch,"
    raise _create_codes_error(layer, band)


def _format_codes(band: Band) -> dict[str, float]:
    return {np.format_float_positional(value, trim="-"): float(value) for value in band.values}


def _polygonize(band: Band, values: list[float] | None) -> Geometries:
    """Return the patches of the cells of `band` that hold one of `values`, or any value if that is None."""

    def select_cells(cells: Floats) -> Floats:
        return (~np.isnan(cells) if values is None else np.isin(cells, values)).astype(np.float32)

    return polygonize_positive_cells(
        ComputedRaster(band.raster.grid, lambda window: select_cells(band.raster.read(window)))
    )


def _is_scattered(band: Band) -> bool:
    """Return True if the cells with a value are patches on an area with no data, and not a whole study area."""
    valid_fraction = band.valid_cell_count / band.raster.grid.cell_count
    labels, _ = ndimage.label(~np.isnan(band.overview), np.ones((3, 3)))
    largest_count = np.bincount(labels.ravel(), minlength=2)[1:].max()
    return bool(valid_fraction < 0.02 or (valid_fraction < 0.5 and largest_count < np.count_nonzero(labels) / 2))


def _has_identifiers(band: Band) -> bool:
    """Return True if the values of `band` number its patches, so that few values occur in more than one patch."""
    if not band.is_integral or len(band.values) < _MIN_IDENTIFIER_COUNT or band.value_range[0] < 0:
        return False
    patch_count = value_count = 0
    for values in band.read_sample_blocks():
        patch_count += ndimage.label(values > 0, np.ones((3, 3)))[1]
        value_count += len(np.unique(values[values > 0]))
    # Measurements, such as probabilities, have many values in each patch.
    return patch_count / 2 < value_count <= 4 * patch_count


def _create_codes_error(layer: ImportedLayer, band: Band) -> AmbiguousInputError:
    codes = _format_codes(band)
    counts = band.statistics.value_counts
    candidates, choices = [], []
    if band.has_few_values:
        candidates = [
            LabelCandidate(field=None, groups=[ValueGroup(value=code, count=counts[codes[code]]) for code in codes])
        ]
        choices = list_label_choices(candidates[0], " cell")
    patch_counts = {}
    for choice in choices:
        code = choice.answer["landslide_value"]
        if isinstance(code, str) and counts[codes[code]] < min(band.valid_cell_count / 2 + 1, _MAX_TRACED_CELLS):
            patch_counts[code] = len(_polygonize(band, [codes[code]]))
            choice.preview = (
                f"{format_count(patch_counts[code], 'patch')} of {format_count(counts[codes[code]], 'cell')} in all"
            )
    positive_count = band.valid_cell_count - sum(count for value, count in counts.items() if value <= 0)
    choices += [
        Choice(
            label="Every cell above 0",
            answer={"landslide_value": None, "field": NONE_OPTION},
            preview=f"{format_count(positive_count, 'cell')}",
        ),
        Choice(
            label="Every cell with a value",
            answer={"landslide_value": _EVERY_VALUE},
            preview=format_count(band.valid_cell_count, "cell"),
        ),
    ][: 1 + (band.valid_cell_count < band.raster.grid.cell_count)]
    # Landslides are small and scattered. If two codes are, one may mark stable samples.
    scattered = [code for code, count in patch_counts.items() if count >= _MIN_SCATTERED_PATCHES]
    is_clear = len(codes) == 2 and len(scattered) == 1 and counts[codes[scattered[0]]] < band.valid_cell_count / 10
    return AmbiguousInputError(
        Question(
            code="unknown_label",
            text=f"“{layer.name}” holds {format_quoted_names(codes)}, and its codes may also mark stable or unmapped "
            f"ground. Which cells are {'landslides' if layer.role == 'inventory' else 'non-landslides'}?",
            options=["landslide_value"],
            choices=choices,
            likely={"landslide_value": scattered[0]} if is_clear and not _is_scattered(band) else None,
            label_candidates=candidates,
        )
    )
