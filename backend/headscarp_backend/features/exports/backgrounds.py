"""Draw the backgrounds of the maps in reports, site sheets and figures, over the host's cached hillshade."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from headscarp.cartography.fills import colorize_codes, encode_background
from headscarp.cartography.frames import MapFrame
from headscarp.grids.grid import Grid
from headscarp.maps.styles import LegendItem
from headscarp.maps.tiles import read_reprojected
from headscarp_backend.features.layers.hillshade import render_hillshade
from headscarp_backend.resources import Resources
from headscarp_backend.storage.orm import LayerVersionRecord

DOCUMENT_PIXEL_MM = 0.125


class ShadedBackground:
    """The hillshade of the elevation among `versions`, in `frame`, with pixels of `pixel_mm`."""

    def __init__(
        self,
        resources: Resources,
        versions: Sequence[LayerVersionRecord],
        frame: MapFrame,
        pixel_mm: float = DOCUMENT_PIXEL_MM,
    ) -> None:
        self.frame = frame
        self.grid = frame.get_grid(pixel_mm)
        hillshade = np.nan_to_num(render_hillshade(resources, versions, frame.get_grid(2 * pixel_mm)), nan=255)
        # The shading is lighter than on screen, so that each colour still matches its legend swatch in print.
        shade = Image.fromarray((0.4 * 255 + 0.6 * hillshade).round().astype(np.uint8))
        self._shade = shade.resize((self.grid.width, self.grid.height), Image.Resampling.BILINEAR)

    def render_codes(self, path: Path, grid: Grid, legend: Sequence[LegendItem]) -> bytes:
        """Return a JPEG of the COG at `path`, which is on `grid`, in the colours of `legend`. No data is white."""
        codes = np.nan_to_num(read_reprojected(path, grid, self.grid)).astype(np.uint8)
        return self.render_image(colorize_codes(codes, [item.colour for item in legend]))

    def render_image(self, image: Image.Image | None = None) -> bytes:
        """Return a JPEG of `image`, which is on `grid`, shaded. Without `image`, it is the hillshade alone."""
        return encode_background(image or Image.new("RGB", self._shade.size, "white"), self._shade)
