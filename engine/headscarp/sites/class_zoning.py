"""Express a publication of release 0.3.0, whose classes and flags decide the actions, as the levels of a zoning."""

import numpy as np

from headscarp.features import Features
from headscarp.runout.settings import RunoutSettings
from headscarp.sites.class_terms import apply_class_actions, count_unrestricted_classes
from headscarp.sites.measurement import PublishedMap
from headscarp.sites.rules import CautionFlag
from headscarp.zoning.footprints import rasterize_landslides
from headscarp.zoning.inputs import check_zoning_grid_size
from headscarp.zoning.rules import LevelCode, ZoningRules
from headscarp.zoning.zones import Zoning, ZoningRecord


def convert_to_zoning(published: PublishedMap, landslides: Features) -> Zoning:
    """Return the levels that match the site actions of `published`, whose known landslides are `landslides`.

    A high class is high. Any other ground that had more than the lowest class's action is moderate, unless it was not
    assessed. The result has no causes and no zone numbers, so it serves only for comparisons.
    """
    rules = published.rules
    grid = published.class_raster.grid
    check_zoning_grid_size(grid)
    unrestricted_count = count_unrestricted_classes(rules.classes)
    class_levels = [
        LevelCode.high if terms.is_high else LevelCode.low if rank < unrestricted_count else LevelCode.moderate
        for rank, terms in enumerate(rules.classes)
    ]
    levels_by_class_code = np.array([0, *class_levels, LevelCode.not_assessed], np.uint8)
    is_flagged = rasterize_landslides([landslides], grid) > 0
    levels = np.empty(grid.window.shape, np.uint8)
    for block in grid.blocks:
        slices = block.get_slices_in(grid.window)
        levels[slices] = levels_by_class_code[published.class_raster.read(block).astype(np.uint8)]
        is_flagged[slices] |= published.caution_raster.read(block).astype(np.uint8) & CautionFlag.below_high_ground > 0
    levels[is_flagged & (levels == LevelCode.low)] = LevelCode.moderate
    record = ZoningRecord(
        rules=apply_class_actions(ZoningRules(), rules.classes, rules.special_action),
        index_thresholds=(0, 0),
        runout=RunoutSettings(),
        min_zone_cell_count=0,
        overrides=(),
        zone_numbers=(),
        next_zone_number=1,
    )
    no_data = np.zeros_like(levels)
    return Zoning(grid, levels, no_data, no_data, record)
