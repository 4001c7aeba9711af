"""Check a study's filter against its inventories, and split a request into one study for each type of landslide."""

from collections.abc import Sequence

from headscarp.errors import InputError
from headscarp.formatting import format_quoted_names
from headscarp.limits import check_limit
from headscarp.readers.categories import MAX_CATEGORIES
from headscarp_backend.storage.orm import LayerVersionRecord
from headscarp_backend.storage.schemas.study_settings import InventoryFilter, StudySettings

MAX_SPLIT_STUDIES = 12


def split_settings(settings: StudySettings, inventories: Sequence[LayerVersionRecord]) -> list[StudySettings]:
    """Return `settings` alone or, with `split_by`, a copy that is named and filtered for each value of that attribute.

    Landslides that have no value form a study of their own, so that none is left out silently.
    """
    if settings.filter:
        _check_filter(settings.filter, inventories)
    if not (field := settings.split_by):
        return [settings]
    values = _list_values(field, inventories)
    if settings.filter:
        values = {value.casefold(): values[value.casefold()] for value in settings.filter.values}
    check_limit(len(values), MAX_SPLIT_STUDIES, f"values of “{field}” to split by", "Choose some of them with filter.")
    return [
        settings.model_copy(
            update={
                "name": ": ".join(filter(None, [settings.name, value or f"no {field}"]))[:200],
                "filter": InventoryFilter(field=field, values=(value,)),
            }
        )
        for _, value in sorted(values.items())
    ]


def _check_filter(inventory_filter: InventoryFilter, inventories: Sequence[LayerVersionRecord]) -> None:
    values = _list_values(inventory_filter.field, inventories)
    if unknown_values := [value for value in inventory_filter.values if value.casefold() not in values]:
        raise InputError(
            "unknown_filter_value",
            f"No landslide has {format_quoted_names(unknown_values)} as its “{inventory_filter.field}”. "
            f"The values are {format_quoted_names(values.values())}.",
        )


def _list_values(field: str, inventories: Sequence[LayerVersionRecord]) -> dict[str, str]:
    """Return the values of the attribute `field` by their case-folded form. Every inventory must have the attribute."""
    values: dict[str, str] = {}
    for inventory in inventories:
        categories = inventory.contents.categories
        if field not in categories:
            choices = f"It has {format_quoted_names(categories)}." if categories else "It has none."
            raise InputError(
                "unknown_field",
                f"“{inventory.name}” has no attribute “{field}” with at most {MAX_CATEGORIES} values. {choices} Leave "
                "it out of inventories or, if an earlier release imported it, import it again.",
            )
        for value in categories[field]:
            values.setdefault(value.casefold(), value)
    return values
