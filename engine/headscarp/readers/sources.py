"""The files, layers and sheets in an upload, and the selection of those to read for a role."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
import shapely

from headscarp.errors import HeadscarpError, InputError
from headscarp.formatting import format_count, format_quoted_names
from headscarp.readers.audit import create_ambiguity_error
from headscarp.readers.datasets import Dataset
from headscarp.readers.formats import GEOPACKAGE_RASTER
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import ALL_SOURCES, AREA_ROLES, INVENTORY_ROLES, LayerOptions, LayerRole
from headscarp.readers.raster.files import list_raster_layers
from headscarp.readers.records import Records, concatenate_records
from headscarp.readers.tabular.files import list_sheet_names, read_delimited_rows, read_sheet_rows
from headscarp.readers.tabular.row_parsing import parse_table_records
from headscarp.readers.vector.files import count_features, list_vector_layers, read_vector_records
from headscarp.readers.vector.geojson import read_geojson
from headscarp.readers.vector.label_terms import find_likely_title

_MAX_PREVIEWED_SOURCES = 20
_MAX_PREVIEWED_BYTES = 2**22


@dataclass(frozen=True)
class LayerSource:
    """A dataset, or one named layer, sheet or variable of it."""

    dataset: Dataset
    layer: str = ""
    is_only_layer: bool = True
    """Whether the dataset has no other layer."""

    @property
    def name(self) -> str:
        """The name that identifies this source in the `source` option."""
        return self.dataset.name if self.is_only_layer else f"{self.dataset.name}: {self.layer}"

    @property
    def title(self) -> str:
        """The default name of a layer that is read from this source."""
        return self.dataset.stem if self.is_only_layer else self.layer

    @property
    def is_raster(self) -> bool:
        """Whether the dataset is in a raster format."""
        return self.dataset.format.family == "raster"


def select_sources(datasets: Sequence[Dataset], role: LayerRole, options: LayerOptions) -> list[LayerSource]:
    """Return the sources in `datasets` to read for `role`, which are either all rasters or all vector layers.

    If there are several sources and one is a vector layer, `options.source` must select among them.
    """
    needs_raster = role in ("dem", "imagery")
    if needs_raster and any(dataset.format.family == "raster" for dataset in datasets):
        datasets = [dataset for dataset in datasets if dataset.format.family == "raster"]
    sources = [source for dataset in datasets for source in _list_sources(dataset, options)]
    if sources and (needs_raster or role in (*AREA_ROLES, "features", "zones")):
        compatible = [source for source in sources if source.is_raster == needs_raster]
        if role == "dem":
            # Contours and spot heights are interpolated, if the upload has no raster.
            compatible = compatible or sources
        if not compatible:
            raise InputError(
                "wrong_role",
                f"The role {role} needs {'a raster' if needs_raster else 'a vector layer'}, and "
                f"{format_quoted_names(dataset.name for dataset in datasets)} is not one. Choose another role.",
            )
        sources = compatible
    if not sources:
        raise InputError(
            "empty_layer", f"{format_quoted_names(dataset.name for dataset in datasets)} holds no features."
        )
    vector_sources = [source for source in sources if not source.is_raster]
    if options.source == ALL_SOURCES:
        return vector_sources or sources
    if options.source:
        matches = [source for source in sources if options.source == source.name] or [
            source for source in sources if options.source in (source.layer, source.title)
        ]
        if len(matches) == 1:
            return matches
        if tiles := [source for source in sources if source.is_raster and fnmatchcase(source.name, options.source)]:
            return tiles
    elif len(sources) == 1 or not vector_sources:
        return sources
    choices = [
        (source.name, source.name, _describe_source(source, options, reads_records=index < _MAX_PREVIEWED_SOURCES))
        for index, source in enumerate(sources)
    ]
    if len(vector_sources) > 1:
        choices.append(
            ("All the vector layers together", ALL_SOURCES, f"The records of {len(vector_sources):,} layers")
        )
    likely_index = find_likely_title([source.title for source in sources], role)
    raise create_ambiguity_error(
        "several_layers",
        f"The upload holds {format_quoted_names(source.name for source in sources)}. Which should be read?",
        "source",
        choices,
        likely=None if likely_index is None else sources[likely_index].name,
    )


def read_source_records(layer: ImportedLayer, sources: Sequence[LayerSource]) -> Records:
    """Read and concatenate the records of `sources`, with the options of `layer`, and add to its audit."""
    # An inventory's landslides and non-landslides can be in separate sheets or files.
    titles = [source.title for source in sources]
    if len(set(titles)) < len(titles):
        titles = [source.name for source in sources]
    parts = [_read_records(layer, source) for source in sources]
    return concatenate_records(parts, titles if layer.role in INVENTORY_ROLES else ())


def _describe_source(source: LayerSource, options: LayerOptions, *, reads_records: bool) -> str:
    """Return the preview of `source`. It is read only if `reads_records` is true and its file is small."""
    dataset = source.dataset
    if source.is_raster:
        return f"A raster ({dataset.format.title})"
    file_bytes = sum(path.stat().st_size for path in dataset.path.parent.rglob("*"))
    # A source that raises a question or an error does so once it is selected.
    with suppress(HeadscarpError):
        if reads_records and file_bytes <= _MAX_PREVIEWED_BYTES:
            records = _read_records(ImportedLayer(source.title, "features", options), source)
            dimensions = shapely.get_dimensions(records.geometries)
            nouns = {0: "point", 1: "line", 2: "polygon", -1: "unlocated record"}
            counts = {noun: int(np.count_nonzero(dimensions == dimension)) for dimension, noun in nouns.items()}
            summary = ", ".join(format_count(count, noun) for noun, count in counts.items() if count) or "No records"
            return f"{summary}, with {format_quoted_names(records.columns) or 'no attributes'}"
    if dataset.format.family == "vector":
        return format_count(count_features(dataset, source.layer), "record")
    return f"From a {dataset.format.title} of {format_count(file_bytes, 'byte')}"


def _list_sources(dataset: Dataset, options: LayerOptions) -> list[LayerSource]:
    match dataset.format.family:
        case "vector":
            layer_names = list_vector_layers(dataset)
        case "workbook":
            layer_names = list_sheet_names(dataset, options)
        case "raster":
            layer_names = list_raster_layers(dataset)
        case _:
            layer_names = [""]
    layers = [(dataset, layer_name) for layer_name in layer_names]
    if dataset.format.driver == GEOPACKAGE_RASTER.driver:
        # `list_vector_layers` has validated the file.
        raster_dataset = replace(dataset, format=GEOPACKAGE_RASTER)
        layers += [(raster_dataset, table_name) for table_name in list_raster_layers(raster_dataset)]
    return [LayerSource(*layer, is_only_layer=len(layers) == 1) for layer in layers]


def _read_records(layer: ImportedLayer, source: LayerSource) -> Records:
    dataset, options = source.dataset, layer.options
    layer.audit.read.append(f"From “{source.name}” ({dataset.format.title}).")
    match dataset.format.family:
        case "vector":
            return read_vector_records(dataset, source.layer, options, keeps_z=layer.role == "dem")
        case "geojson":
            return read_geojson(dataset, options, keeps_z=layer.role == "dem")
        case "workbook":
            return parse_table_records(layer, dataset, read_sheet_rows(dataset, source.layer))
        case _:
            return parse_table_records(layer, dataset, read_delimited_rows(dataset, options))
