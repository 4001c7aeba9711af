"""The description of a layer version's data, and the options that it was read with."""

from typing import Annotated

from pydantic import BaseModel, PlainSerializer

from headscarp.features import Features
from headscarp.grids.crs import Bounds
from headscarp.grids.rasters import FactorKind, Raster
from headscarp.readers.categories import count_categories
from headscarp.readers.imported_layer import ImportedLayer
from headscarp.readers.options import LayerOptions
from headscarp_backend.storage.schemas.grids import GridRecord

StoredLayerOptions = Annotated[LayerOptions, PlainSerializer(lambda options: options.model_dump(exclude_none=True))]
"""`LayerOptions` that are serialised without their unset fields."""


class LayerContents(BaseModel):
    """The kind, extent and value range of a layer version."""

    kind: FactorKind | None = None
    crs: str | None = None
    bounds: Bounds | None = None
    is_vector: bool = False
    grid: GridRecord | None = None
    """None unless the data are stored as a raster."""
    labels: list[tuple[float, str]] = []
    value_range: tuple[float, float] | None = None
    counts: dict[str, int] = {}
    categories: dict[str, dict[str, int]] = {}
    """For each attribute of an inventory that has few values, the number of landslides with each value."""
    is_susceptibility: bool = False
    """Whether the values rate susceptibility. If they are classes, `labels` runs from the lowest up."""
    is_reversed: bool = False
    """Whether a continuous susceptibility falls as its values rise."""

    @classmethod
    def from_imported_layer(cls, layer: ImportedLayer) -> LayerContents:
        """Describe the data that a reader returned as `layer`."""
        is_inventory = layer.role == "inventory"
        is_susceptibility = layer.role == "existing_map"
        return cls(
            kind=layer.kind,
            crs=layer.crs,
            bounds=layer.bounds,
            is_vector=layer.is_vector,
            grid=GridRecord.from_grid(layer.data.grid) if isinstance(layer.data, Raster) else None,
            labels=sorted(layer.labels.items()),
            value_range=layer.value_range,
            counts=layer.counts,
            categories=count_categories(layer.data) if is_inventory and isinstance(layer.data, Features) else {},
            is_susceptibility=is_susceptibility,
            is_reversed=is_susceptibility and not layer.labels and layer.options.most_susceptible == "lowest",
        )
