"""Draw the map of each sheet of a zoning's series."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image
from scipy import ndimage

from headscarp.arrays import Geometries
from headscarp.cartography import overlays
from headscarp.cartography.canvas import LabelStyle, MapCanvas
from headscarp.cartography.fills import colorize_codes, encode_background, get_image_grid, lighten_color, sample_codes
from headscarp.cartography.frames import MapFrame
from headscarp.cartography.graticule import draw_grid_lines
from headscarp.cartography.overlays import ProjectedLayer
from headscarp.cartography.relief import Relief, draw_contours, label_contours, select_contour_interval
from headscarp.cartography.series import SheetSeries
from headscarp.cartography.streams import trace_streams
from headscarp.features import Features
from headscarp.grids.crs import Bounds
from headscarp.grids.rasters import Raster
from headscarp.grids.tile_sampling import sample_tile
from headscarp.progress import SILENT, Progress
from headscarp.zoning.rules import Level, LevelCode, Override

ZONE_LABEL = LabelStyle(6.5, "#24363b", is_bold=True)

# The levels' colours are lightened so that lines and labels stay legible on them.
_WHITE_FRACTION = 0.25
_HATCH_DARKENING = -0.25
_HATCH_SPACING_MM = 1.6
_ZONE_SAMPLE_MM = 1.0
# A zone is numbered if a circle of this radius fits in it.
_MIN_NUMBERED_RADIUS_MM = 3.5


@dataclass(frozen=True, kw_only=True)
class SheetLayers:
    """Everything that the sheets of a zoning show."""

    levels: Sequence[Level]
    level_codes: Raster
    zone_numbers: Raster
    overrides: Sequence[Override]
    dem: Raster | None
    read_landslides: Callable[[Bounds], Iterable[Geometries]]
    """Yields the known landslides near the given bounds, in chunks. Both are in degrees."""
    reference_layers: Sequence[tuple[str, Features]]
    """The name of each layer of roads, settlements or boundaries, and its features, which their `names` label."""


@dataclass(frozen=True)
class SheetMap:
    """The drawn map of one sheet."""

    canvas: MapCanvas
    background: bytes
    """A JPEG that covers the frame."""
    reference_keys: list[tuple[str, int, int]]
    """The layer's name, the dimension and the style index of each kind of reference feature on the sheet."""


class ZoningSheetRenderer:
    """A renderer of `layers` on the sheets of `series`, which prepares once what the sheets share."""

    def __init__(self, series: SheetSeries, layers: SheetLayers, progress: Progress = SILENT) -> None:
        frame = series.sheets[0].frame
        dem = layers.dem
        self.series = series
        self.layers = layers
        self.level_colors = [lighten_color(level.colour, _WHITE_FRACTION) for level in layers.levels]
        self.hatch_color = lighten_color(self.level_colors[LevelCode.not_assessed - 1], _HATCH_DARKENING)
        """The colour of the hatching that tells ground that is not assessed from a shadow."""
        self.contour_interval = select_contour_interval(dem, series.scale) if dem else None
        streams = trace_streams(dem, series.scale, progress.begin_stage(0, 0.7, "Tracing the streams")) if dem else []
        progress = progress.begin_stage(0.7, 1, "Projecting the layers")
        self._streams = [ProjectedLayer(lines, dem.grid.crs, frame, progress) for lines in streams if dem]
        # The first layer of each dimension has the first style. Settlements are labelled first.
        layer_counts: Counter[int] = Counter()
        self._reference_layers = []
        for name, features in layers.reference_layers:
            dimension = int(shapely.get_dimensions(features.geometries).max(initial=0))
            layer = ProjectedLayer(features.geometries, features.crs, frame, progress)
            self._reference_layers.append((dimension, layer_counts[dimension], name, features.names, layer))
            layer_counts[dimension] += 1
        self._reference_layers.sort(key=lambda entry: entry[:2])

    def render_map(self, frame: MapFrame, progress: Progress = SILENT) -> SheetMap:
        """Draw the sheet of the series that has `frame`."""
        canvas = MapCanvas(frame)
        image = self._render_levels(frame, progress.begin_stage(0, 0.2))
        relief = Relief(self.layers.dem, frame, progress.begin_stage(0.2, 0.3)) if self.layers.dem else None
        background = encode_background(image, relief.render_shade(image.size) if relief else None)
        interval = self.contour_interval or 1
        contours = relief.trace_contours(interval, progress.begin_stage(0.4, 0.5)) if relief else {}
        draw_contours(canvas, contours, interval, progress.begin_stage(0.5, 0.7))
        for layer, symbol in zip(self._streams, overlays.STREAM_SYMBOLS, strict=False):
            canvas.draw_geometries(layer.select_geometries(frame).geometries, symbol)
        draw_grid_lines(canvas)
        landslides = self.layers.read_landslides(frame.lonlat_bounds)
        overlays.draw_landslides(canvas, landslides, progress=progress.begin_stage(0.7, 0.8))
        overlays.draw_overrides(canvas, self.layers.overrides)
        reference_keys = self._draw_reference_layers(canvas, progress.begin_stage(0.8, 0.9))
        self._label_zones(canvas)
        label_contours(canvas, contours, interval, progress.begin_stage(0.9, 1))
        return SheetMap(canvas, background, reference_keys)

    def _render_levels(self, frame: MapFrame, progress: Progress) -> Image.Image:
        grid = get_image_grid(frame)
        codes = sample_codes(self.layers.level_codes, grid, progress)
        period = round(_HATCH_SPACING_MM * grid.width / frame.width_mm)
        is_hatch_diagonal = np.arange(grid.height + grid.width - 1) % period < max(1, period // 5)
        is_hatch = np.lib.stride_tricks.sliding_window_view(is_hatch_diagonal, grid.width)
        codes[is_hatch & (codes == LevelCode.not_assessed.value)] = len(LevelCode) + 1
        return colorize_codes(codes, [*self.level_colors, self.hatch_color])

    def _draw_reference_layers(self, canvas: MapCanvas, progress: Progress) -> list[tuple[str, int, int]]:
        keys = []
        for _, style_index, layer_name, layer_names, layer in self._reference_layers:
            selection = layer.select_geometries(canvas.frame)
            names = [layer_names[index] if layer_names is not None else "" for index in selection.indices]
            dimensions = overlays.draw_reference_features(canvas, selection.geometries, names, style_index, progress)
            keys += [(layer_name, dimension, style_index) for dimension in sorted(dimensions)]
        return keys

    def _label_zones(self, canvas: MapCanvas) -> None:
        """Number each zone that is large enough, at the point farthest from its edges."""
        raster = self.layers.zone_numbers
        target = canvas.frame.get_grid(_ZONE_SAMPLE_MM)
        numbers = np.nan_to_num(sample_tile(lambda _: raster, raster.grid, target)).astype(np.int32)
        is_interior = ndimage.minimum_filter(numbers, 3, mode="constant") == ndimage.maximum_filter(numbers, 3)
        distances = ndimage.distance_transform_edt(is_interior & (numbers > 0))
        rows, columns = np.nonzero((distances + 0.5) * _ZONE_SAMPLE_MM >= _MIN_NUMBERED_RADIUS_MM)
        order = np.argsort(-distances[rows, columns], kind="stable")
        for index in order[np.unique(numbers[rows, columns][order], return_index=True)[1]]:
            row, column = rows[index], columns[index]
            x, y = ~canvas.frame.transform @ target.transform @ (column + 0.5, row + 0.5)
            canvas.add_label(f"Z{numbers[row, column]}", x, y, ZONE_LABEL)
