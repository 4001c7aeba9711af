"""The entry point of the readers: find the datasets in an upload, select the layers to read, and read them."""

import re
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from headscarp.derived.spectral_indices import SPECTRAL_INDICES
from headscarp.errors import InputError
from headscarp.factors import ELEVATION_NAME_PATTERN
from headscarp.progress import SILENT, Progress
from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error
from headscarp.readers.class_options import apply_class_options
from headscarp.readers.datasets import find_datasets
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import INVENTORY_ROLES, LayerOptions, LayerRole
from headscarp.readers.raster.color_maps import is_color_map
from headscarp.readers.raster.elevation import create_not_elevations_error
from headscarp.readers.raster.files import PACKED_COLOR_BAND, RasterFile, open_raster
from headscarp.readers.raster.imagery import identify_bands, list_available_indices, read_spectral_index
from headscarp.readers.raster.interpolated_layers import (
    add_z_field,
    is_station_table,
    read_contour_dem,
    read_station_factor,
)
from headscarp.readers.raster.layers import read_raster_layer
from headscarp.readers.raster.tile_sets import create_selection_error, group_tiles, is_tile_set
from headscarp.readers.sources import LayerSource, read_source_records, select_sources
from headscarp.readers.vector.layers import locate_records, read_vector_layer


@dataclass(frozen=True)
class _LayerPlan:
    """One layer of an upload: its default name, the options that select it, and the function that reads it."""

    name: str
    selection: dict[str, Any]
    read: Callable[..., None]


def read_layers(
    files: Mapping[str, Path], role: LayerRole, options: LayerOptions | None = None, progress: Progress = SILENT
) -> Iterator[ImportedLayer]:
    """Yield each layer in `files`: a raster band, a spectral index, or the selected vector layer.

    `files` maps uploaded names, including those of sidecars, to paths. `role` says what the layers are for, and
    `options` overrides what would be inferred. An ambiguous layer has a question in its audit and no data. Input that
    no option can correct raises `InputError` or `LimitError`.

    Raster values are copied to a scratch file, so memory use does not grow with a raster's size.
    """
    options = options or LayerOptions()
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        datasets, unread_names = find_datasets(files, Path(directory))
        try:
            plans = _plan_layers(select_sources(datasets, role, options), role, options, stack)
        except AmbiguousInputError as error:
            layer = ImportedLayer(options.name or datasets[0].stem, role, options)
            layer.audit.question = error.question
            yield layer
            return
        for index, plan in enumerate(plans):
            name = options.name or plan.name
            if options.name and len(plans) > 1:
                name = f"{options.name} {plan.name}"
            name = re.sub(r"[\x00-\x1f]", " ", name).strip()[:200] or role
            name_option = {"name": name} if options.name else {}
            layer = ImportedLayer(name, role, options.model_copy(update=plan.selection | name_option))
            layer.audit.dropped += [
                f"“{unread_name}” was not read: upload it alone to see why." for unread_name in unread_names
            ]
            step = progress.begin_step(index, len(plans), f"Reading “{name}”")
            try:
                plan.read(layer, progress=step.begin_stage(0, 0.5))
                apply_class_options(layer)
                layer.remaining_progress = step.begin_stage(0.5, 1, f"Storing “{name}”")
            except AmbiguousInputError as error:
                layer.audit.question = error.question
                layer.data = None
            yield layer


def _plan_layers(
    sources: Sequence[LayerSource], role: LayerRole, options: LayerOptions, stack: ExitStack
) -> list[_LayerPlan]:
    """Return a plan for each layer in `sources`. Raster files stay open until `stack` is closed."""
    if not sources[0].is_raster:

        def read_vector(layer: ImportedLayer, progress: Progress) -> None:
            records = read_source_records(layer, sources)
            if role == "dem":
                read_contour_dem(layer, locate_records(layer, add_z_field(records)), progress)
            elif role == "factor" and is_station_table(layer, records):
                read_station_factor(layer, locate_records(layer, records))
            else:
                read_vector_layer(layer, records)

        name = sources[0].title if len(sources) == 1 else sources[0].dataset.stem
        return [_LayerPlan(name, {}, read_vector)]

    files = [
        stack.enter_context(open_raster(source.dataset, source.layer, source.name, source.title)) for source in sources
    ]
    if role == "imagery":
        bands = identify_bands(files, options)
        indices = [options.index] if options.index else list_available_indices(bands)
        band_reads = [bands[color] for index in indices for color in SPECTRAL_INDICES[index]]
        for file in files:
            file.plan_band_reads([band for band_file, band in band_reads if band_file is file])
        return [
            _LayerPlan(index.upper(), {"index": index}, partial(read_spectral_index, bands=bands, index=index))
            for index in indices
        ]
    if is_tile_set(files, role):
        return _plan_bands(files, role, options, {})
    groups = group_tiles(files, role)
    if role != "factor":
        raise create_selection_error(groups, role)
    return [plan for source, tiles in groups.items() for plan in _plan_bands(tiles, role, options, {"source": source})]


def _plan_bands(
    tiles: Sequence[RasterFile], role: LayerRole, options: LayerOptions, selection: dict[str, Any]
) -> list[_LayerPlan]:
    first_tile = tiles[0]
    if options.band and options.band > first_tile.source.count:
        raise InputError(
            "no_such_band", f"“{first_tile.name}” has no band {options.band}: it has {first_tile.source.count}."
        )
    if not options.band and role == "dem" and first_tile.is_picture:
        symptom = "it is a picture in red, green and blue"
        raise create_not_elevations_error(first_tile.title, symptom, "The red band, as elevations", band=1)
    reads_classes = role not in INVENTORY_ROLES and options.kind in (None, "categorical")
    if not options.band and reads_classes and is_color_map(first_tile):
        return [
            _LayerPlan(first_tile.title, selection, partial(read_raster_layer, tiles=tiles, band=PACKED_COLOR_BAND))
        ]
    names = {
        band: first_tile.get_band_description(band) or f"{first_tile.title} band {band}"
        for band in first_tile.source.indexes
    }
    if len(first_tile.bands) == 1:
        names[first_tile.bands[0]] = first_tile.title
    if not options.band and len(first_tile.bands) > 1 and role != "factor":
        elevation_bands = (
            band for band in first_tile.bands if ELEVATION_NAME_PATTERN.search(first_tile.get_band_description(band))
        )
        raise create_ambiguity_error(
            "several_bands",
            f"“{first_tile.name}” has {len(first_tile.bands)} bands. Which should be read?",
            "band",
            [(names[band], band) for band in first_tile.bands],
            likely=next(elevation_bands, None),
        )
    selected_bands = [options.band] if options.band else first_tile.bands
    for tile in tiles:
        tile.plan_band_reads(selected_bands)
    return [
        _LayerPlan(names[band], selection | {"band": band}, partial(read_raster_layer, tiles=tiles, band=band))
        for band in selected_bands
    ]
