"""Conditions for the filters of lists."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, true
from sqlalchemy.orm import InstrumentedAttribute


def match_any_of(column: InstrumentedAttribute[Any], values: Sequence[object] | None) -> ColumnElement[bool]:
    """Build the condition `column IN values` for a repeatable filter. With no `values`, every row matches."""
    return column.in_(values) if values else true()
