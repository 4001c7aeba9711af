"""Recognition of the rasters in an upload that are tiles of one raster."""

import glob
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import combinations

from headscarp.factors import ELEVATION_NAME_PATTERN
from headscarp.formatting import format_count, format_quoted_names
from headscarp.grids.align import is_tile_pair
from headscarp.grids.crs import get_crs_code
from headscarp.grids.grid import BLOCK_SIZE, Window
from headscarp.grids.rasters import ArrayRaster
from headscarp.progress import SILENT
from headscarp.readers.audit import AmbiguousInputError, create_ambiguity_error
from headscarp.readers.options import LayerRole
from headscarp.readers.raster.elevation import describe_non_elevations
from headscarp.readers.raster.files import RasterFile
from headscarp.readers.raster.statistics import Band, copy_with_statistics

_MAX_PREVIEWED_CHOICES = 20


def is_tile_set(files: Sequence[RasterFile], role: LayerRole) -> bool:
    """Return True if `files` have the same band count and CRS, and overlap little."""
    if len({(file.source.count, file.crs and (get_crs_code(file.crs) or file.crs)) for file in files}) > 1:
        return False
    grids = [file.get_grid("") for file in files]
    # The threshold is lower for factors, so that two factors of similar extent are not joined into one.
    max_overlap = 0.2 if role == "factor" else 0.5
    return all(is_tile_pair(*pair, max_overlap) for pair in combinations(grids, 2))


def group_tiles(files: Sequence[RasterFile], role: LayerRole) -> dict[str, list[RasterFile]]:
    """Divide `files` into sets of tiles and single rasters, keyed by the value of `source` that selects each.

    Products come with a DEM and several quality files for each tile. Files form a set if they are tiles of one raster,
    and are the only ones whose names have the same beginning or the same ending.
    """
    patterns = set()
    for file in files:
        for separator in re.finditer(r"[\W_]", file.name):
            patterns |= {
                f"*{glob.escape(file.name[separator.start() :])}",
                f"{glob.escape(file.name[: separator.end()])}*",
            }
    matches = {pattern: [file for file in files if fnmatchcase(file.name, pattern)] for pattern in patterns}
    groups: dict[str, list[RasterFile]] = {}
    ungrouped = list(files)
    for pattern in sorted(patterns, key=lambda pattern: (-len(matches[pattern]), len(pattern), pattern)):
        tiles = matches[pattern]
        if len(tiles) > 1 and all(tile in ungrouped for tile in tiles) and is_tile_set(tiles, role):
            groups[pattern] = tiles
            ungrouped = [file for file in ungrouped if file not in tiles]
    return groups | {file.name: [file] for file in ungrouped}


def create_selection_error(groups: dict[str, list[RasterFile]], role: LayerRole) -> AmbiguousInputError:
    """Create the error that asks which of `groups`, from `group_tiles`, to read for `role`."""
    choices, elevation_sources = [], []
    for index, (source, tiles) in enumerate(groups.items()):
        preview = format_count(sum(tile.get_grid("").cell_count for tile in tiles), "cell")
        sample = _read_center(tiles[len(tiles) // 2]) if index < _MAX_PREVIEWED_CHOICES else None
        if sample and sample.valid_cell_count:
            preview += ", with values such as {:.6g} to {:.6g}".format(*sample.value_range)
        if not (sample and sample.valid_cell_count) or not describe_non_elevations(
            sample, is_eight_bit=tiles[0].is_eight_bit(1)
        ):
            elevation_sources.append(source)
        label = source if len(tiles) == 1 else f"The tiles {format_quoted_names(tile.name for tile in tiles)}, joined"
        choices.append((label, source, preview))
    if len(elevation_sources) > 1:
        elevation_sources = list(filter(ELEVATION_NAME_PATTERN.search, elevation_sources))
    names = format_quoted_names(tile.name for tiles in groups.values() for tile in tiles)
    return create_ambiguity_error(
        "several_layers",
        f"{names} hold {len(groups)} different rasters. Which should be read?",
        "source",
        choices,
        likely=elevation_sources[0] if role == "dem" and len(elevation_sources) == 1 else None,
    )


def _read_center(file: RasterFile) -> Band:
    """Return the block of the first band of `file` around the centre of its grid."""
    raster = file.read_stored_values(1, "", SILENT)
    height, width = (min(size, BLOCK_SIZE) for size in raster.grid.window.shape)
    center = Window((raster.grid.height - height) // 2, (raster.grid.width - width) // 2, height, width)
    return copy_with_statistics(ArrayRaster(raster.grid.get_subgrid(center), raster.read(center)), SILENT)
