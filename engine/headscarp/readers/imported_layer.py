"""The result of reading one layer."""

from dataclasses import dataclass, field

from headscarp.features import Features
from headscarp.grids.crs import Bounds
from headscarp.grids.rasters import FactorKind, Raster
from headscarp.progress import SILENT, Progress
from headscarp.readers.audit import Audit
from headscarp.readers.options import LayerOptions, LayerRole


@dataclass
class ImportedLayer:
    """A layer's data and metadata, which the readers fill in. If the audit has a question, `data` is None."""

    name: str
    role: LayerRole
    options: LayerOptions
    """The user's options, plus those that select this layer among others in the same files."""
    audit: Audit = field(default_factory=Audit)
    crs: str | None = None
    bounds: Bounds | None = None
    """The bounds in the layer's own coordinates, which are known even if its CRS is not."""
    is_vector: bool = False
    data: Raster | Features | None = None
    kind: FactorKind | None = None
    labels: dict[float, str] = field(default_factory=dict)
    value_range: tuple[float, float] | None = None
    counts: dict[str, int] = field(default_factory=dict)
    remaining_progress: Progress = SILENT
    """The stage of this layer's progress that is reserved for the caller that stores it."""
