"""Formatting of counts and lists of names in messages for users."""

from collections.abc import Iterable

_MAX_LISTED_NAMES = 12


def format_count(count: int, noun: str) -> str:
    """Format `count` with thousands separators, followed by the singular or plural of `noun`."""
    plural_suffix = "es" if noun.endswith(("s", "ch")) else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural_suffix}"


def format_quoted_names(names: Iterable[object]) -> str:
    """Format `names` as a comma-separated list in quotation marks, truncating long names and long lists."""
    quoted_names = [f"“{str(name)[:60]}”" for name in names]
    return ", ".join(quoted_names[:_MAX_LISTED_NAMES]) + (" and more" if len(quoted_names) > _MAX_LISTED_NAMES else "")
