"""Identification of an image's spectral bands, and reading of the indices that they allow."""

import re
from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Floats
from headscarp.derived.spectral_indices import SPECTRAL_INDICES, compute_normalized_difference
from headscarp.errors import InputError
from headscarp.formatting import format_quoted_names
from headscarp.grids.align import align
from headscarp.grids.rasters import Raster
from headscarp.progress import Progress
from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import LayerOptions
from headscarp.readers.raster.bands import read_band
from headscarp.readers.raster.files import RasterFile
from headscarp.readers.raster.reflectance import check_reflectances
from headscarp.readers.raster.statistics import Band, select_evenly

BandsByName = dict[str, tuple[RasterFile, int]]

_BAND_ALIASES = {"swir1": "swir", "swir16": "swir", "nearinfrared": "nir", "nir08": "nir"}


def identify_bands(files: Sequence[RasterFile], options: LayerOptions) -> BandsByName:
    """Return the bands of `files` by colour, from `options.bands` or else from their descriptions.

    Band numbers denote different colours on different satellites, so a colour is never inferred from its number.
    """
    bands = [(file, band) for file in files for band in file.bands]
    descriptions = [file.get_band_description(band) or f"{file.title} band {band}" for file, band in bands]
    names = _normalize_band_names(options.bands.split(",") if options.bands else descriptions)
    if len(names) != len(bands):
        raise _create_bands_error(descriptions)
    bands_by_name = dict(zip(names, bands, strict=True))
    requested_indices = [options.index] if options.index else list_available_indices(bands_by_name)
    if not requested_indices or any(
        names.count(color) != 1 for index in requested_indices for color in SPECTRAL_INDICES[index]
    ):
        raise _create_bands_error(descriptions)
    return bands_by_name


def list_available_indices(bands: BandsByName) -> list[str]:
    """Return the names of the spectral indices that can be computed from `bands`."""
    return [index for index, colors in SPECTRAL_INDICES.items() if bands.keys() >= set(colors)]


def read_spectral_index(layer: ImportedLayer, bands: BandsByName, index: str, progress: Progress) -> None:
    """Compute the spectral `index` from `bands`, and store it in `layer` as a continuous factor."""
    colors = SPECTRAL_INDICES[index]
    # The first band is read last, so that the layer's metadata describes its grid.
    second, first = (
        read_band(layer, [bands[color][0]], bands[color][1], progress.begin_step(step, 2))
        for step, color in enumerate(reversed(colors))
    )
    if layer.options.kind not in (None, "continuous"):
        raise InputError("wrong_kind", f"{index.upper()} is continuous. Leave the kind out.")
    second_raster = align(second.raster, first.raster.grid, "continuous")
    files = [bands[color][0] for color in colors]
    band_names = _normalize_band_names(layer.options.bands.split(",")) if layer.options.bands else list(bands)
    check_reflectances(layer, index, *_sample_reflectances(first, second_raster), files, band_names)
    layer.data = compute_normalized_difference(first.raster, second_raster)
    layer.kind = "continuous"
    layer.value_range = (-1, 1)
    layer.audit.read.append("{0} is ({1} − {2}) / ({1} + {2}).".format(index.upper(), *colors))


def _normalize_band_names(names: Sequence[str]) -> list[str]:
    keys = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    return [_BAND_ALIASES.get(key, key) for key in keys]


def _sample_reflectances(first: Band, second: Raster) -> tuple[Floats, Floats]:
    """Return the values of `first` and `second` in a sample of the cells where both have one other than 0."""
    blocks = select_evenly([block for block, count in first.statistics.block_valid_counts.items() if count])
    values = np.hstack(
        [[raster.read(block)[::2, ::2].ravel() for raster in (first.raster, second)] for block in blocks]
    )
    first_values, second_values = values[:, (np.abs(values) > 0).all(axis=0)].astype(np.float64)
    return first_values, second_values


def _create_bands_error(descriptions: list[str]) -> AmbiguousInputError:
    return create_ambiguity_error(
        "unknown_bands",
        f"Which colour is each of the {len(descriptions)} bands ({format_quoted_names(descriptions)})? "
        "List them in order, such as blue,green,red,nir,swir. "
        "NDVI needs red and nir, NDBI nir and swir, and MNDWI green and swir.",
        "bands",
    )
