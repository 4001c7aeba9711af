"""Tables of measured sites: one row per site, and the totals by level or class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from headscarp.arrays import Floats, Integers
from headscarp.sites.flags import compute_flag_masks
from headscarp.sites.measurement import SiteMeasurements
from headscarp.sites.rules import NOT_ASSESSED, PublishedZoning
from headscarp.sites.zones import CAUSE_NAMES, CAUSE_TEXTS, SiteZones
from headscarp.tables import Table

# Both arrays are indexed by a site's dimension. A site with no location has the dimension -1, the last entry.
_UNIT_NAMES = np.array(["points", "km", "km²", None])
_UNIT_SIZES = np.array([1, 1e3, 1e6, 1])

AMOUNT_COLUMNS = (2, "area_km2", 1e6), (1, "length_km", 1e3), (0, "points", 1)
"""For each dimension, the column of its totals, and the size of that column's unit."""


def build_site_table(measurements: SiteMeasurements, names: Sequence[str], version: int) -> Table:
    """Build a table with one row for each site of `measurements`, labeled with `names` and the map's `version`.

    The amounts in a row are in the unit that its `unit` column names.
    """
    class_names = [published_class.name for published_class in measurements.rules.classes]
    amounts = measurements.reported_amounts / _UNIT_SIZES[measurements.dimensions, None]
    zoning_columns, level_amount_columns = {}, {}
    if (zoning := measurements.rules.zoning) and (zones := measurements.zones):
        zoning_columns = build_zoning_columns(zoning, zones)
        level_amounts = zones.amounts_by_level / _UNIT_SIZES[measurements.dimensions, None]
        level_amount_columns = {
            f"in level {level.name}": column for level, column in zip(zoning.levels, level_amounts.T, strict=True)
        }
    columns: dict[str, Any] = {
        "name": names,
        **zoning_columns,
        "class": np.array([NOT_ASSESSED, *class_names], object)[measurements.class_codes],
        "action": measurements.actions,
        "confidence": measurements.confidence_levels,
        **{str(code): mask for code, mask in compute_flag_masks(measurements).items()},
        "landslides_nearby": measurements.nearby_landslide_counts,
        "unit": _UNIT_NAMES[measurements.dimensions],
        "size": amounts.sum(axis=1),
        **level_amount_columns,
        **{f"in {name}": column for name, column in zip([*class_names, NOT_ASSESSED], amounts.T, strict=True)},
        "map_version": [version] * len(names),
    }
    rows = zip(*(np.asarray(column, object).tolist() for column in columns.values()), strict=True)
    # Validating every cell would be slow for the hundreds of thousands of sites that one check can have.
    return Table.model_construct(name="sites", title="Each site", columns=list(columns), rows=list(map(list, rows)))


def build_totals_table(measurements: SiteMeasurements, version: int) -> Table:
    """Total the sites of `measurements` by level, or by class if there is no zoning, labeled with the map's `version`.

    Each site is counted once, in its own row. Its area, length or points are divided among the rows that they lie in.
    """
    if (zoning := measurements.rules.zoning) and (zones := measurements.zones):
        return Table.from_columns(
            "totals",
            "Totals by level",
            level=[level.name for level in zoning.levels],
            action=[level.action for level in zoning.levels],
            sites=np.bincount(zones.levels - 1, minlength=len(zoning.levels)),
            **_sum_amounts_by_unit(zones.amounts_by_level, measurements.dimensions),
            map_version=[version] * len(zoning.levels),
        )
    row_names = [*(published_class.name for published_class in measurements.rules.classes), NOT_ASSESSED]
    # The class code 0, for a site that is not assessed, wraps around to the last row.
    row_indices = (measurements.class_codes - 1) % len(row_names)
    return Table.from_columns(
        "totals",
        "Totals by class",
        **{"class": row_names},
        sites=np.bincount(row_indices, minlength=len(row_names)),
        with_special_action=np.bincount(row_indices[measurements.has_special_action], minlength=len(row_names)),
        **_sum_amounts_by_unit(measurements.reported_amounts, measurements.dimensions),
        map_version=[version] * len(row_names),
    )


def build_zoning_columns(zoning: PublishedZoning, zones: SiteZones) -> dict[str, Any]:
    """Return the level, zone numbers and governing cause of each site of `zones`, by column name."""
    return {
        "level": np.array([level.name for level in zoning.levels], object)[zones.levels - 1],
        "is_restricted": np.array([level.is_restricted for level in zoning.levels])[zones.levels - 1],
        "zones": [", ".join(map(str, numbers)) for numbers in zones.zone_numbers],
        "cause": np.array(CAUSE_NAMES, object)[zones.causes],
        "explanation": np.array(CAUSE_TEXTS, object)[zones.causes],
    }


def _sum_amounts_by_unit(amounts: Floats, dimensions: Integers) -> dict[str, Floats]:
    """Sum the rows of `amounts` separately for the sites of each of `dimensions`."""
    return {
        name: amounts[has_dimension].sum(axis=0) / unit_size
        for dimension, name, unit_size in AMOUNT_COLUMNS
        if (has_dimension := dimensions == dimension).any()
    }
