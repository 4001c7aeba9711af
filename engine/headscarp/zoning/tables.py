"""Tabulate a zoning's areas and landslides by level, and its areas by cause."""

from collections.abc import Sequence

import numpy as np

from headscarp.arrays import Floats
from headscarp.features import Features
from headscarp.tables import Table
from headscarp.zoning.footprints import iterate_coverage, locate_landslides
from headscarp.zoning.inputs import ZoningInputs, check_same_grid
from headscarp.zoning.rules import CAUSE_DEFINITIONS, Cause, LevelCode
from headscarp.zoning.zones import Zoning

_CODE_COUNT = len(LevelCode) + 1


def build_level_table(zoning: Zoning, inputs: ZoningInputs, test_landslides: Sequence[Features] = ()) -> Table:
    """Tabulate the zones, area and held-out landslides of each level of `zoning`, which was built from `inputs`.

    `held_out_share` is an estimate: each cell gets the share that the prediction-rate curve gives to its rank. It is
    None without that curve. `test_landslides`, which the zoning must not have seen, add the count `test_landslides`.
    """
    check_same_grid("inputs.index", inputs.index, zoning.grid)
    levels = zoning.record.rules.levels
    areas = _sum_areas_by_level(zoning).sum(axis=1)
    held_out_fractions = np.full(_CODE_COUNT, np.nan)
    if inputs.rates:
        sample = inputs.ranked_sample
        sample_levels = zoning.levels[sample.rows, sample.columns]
        held_out_fractions[:] = np.bincount(
            sample_levels, sample.compute_landslide_fractions(inputs.rates), _CODE_COUNT
        )
    test_columns = {"test_landslides": count_landslides_by_level(zoning, test_landslides)[1:]}
    return Table.from_columns(
        "zoning_levels",
        "Areas and held-out landslides by level",
        code=[int(level.code) for level in levels],
        level=[level.name for level in levels],
        is_restricted=[level.is_restricted for level in levels],
        zones=np.bincount(zoning.regions.codes, minlength=_CODE_COUNT)[1:],
        area_km2=areas,
        area_share=areas / areas.sum(),
        held_out_share=held_out_fractions[1:],
        **(test_columns if test_landslides else {}),
        action=[level.action for level in levels],
    )


def build_cause_table(zoning: Zoning) -> Table:
    """Tabulate the area that each cause governs in each level of `zoning`."""
    areas = _sum_areas_by_level(zoning)
    rows = [
        [level.name, cause.name, level_areas[cause], level_areas[cause] / areas.sum(), CAUSE_DEFINITIONS[cause].text]
        for level, level_areas in zip(zoning.record.rules.levels, areas, strict=True)
        for cause in Cause
        if level_areas[cause]
    ]
    columns = ["level", "cause", "area_km2", "area_share", "explanation"]
    return Table.from_rows("zoning_causes", "Areas by governing cause", columns, rows)


def _sum_areas_by_level(zoning: Zoning) -> Floats:
    """Return the km² that each cause governs in each level, with shape (levels, causes + 1)."""
    return np.stack([zoning.cause_areas[zoning.regions.codes == level].sum(axis=0) for level in LevelCode])


def count_landslides_by_level(zoning: Zoning, landslides: Sequence[Features]) -> Floats:
    """Count `landslides` in each level of `zoning`, in an array that is indexed by level code, with 0 for no data.

    A landslide on the grid counts as one, which is divided among the levels in proportion to its area or length.
    """
    geometries = locate_landslides(landslides, zoning.grid)
    amounts = np.zeros((len(geometries), _CODE_COUNT))
    for coverage in iterate_coverage(geometries, zoning.grid):
        cell_levels = zoning.levels[coverage.rows, coverage.columns]
        np.add.at(amounts, (coverage.geometry_indices, cell_levels), coverage.amounts)
    amounts = amounts[amounts.any(axis=1)]
    counts: Floats = (amounts / amounts.sum(axis=1, keepdims=True)).sum(axis=0)
    return counts
