"""JSONB columns whose values are pydantic models."""

from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Dialect, SQLColumnExpression, TypeDecorator, type_coerce
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import Mapped, column_property, mapped_column


class PydanticJson(TypeDecorator[Any]):
    """A JSONB value that is validated as `get_type()` when it is read. None is stored as SQL NULL.

    `get_type` is called on first use. With lazy imports, commands that read only accounts therefore do not load the
    raster libraries.

    SQLAlchemy does not detect a mutation of a loaded value. To change a column, assign a changed copy.
    """

    impl = JSONB(none_as_null=True)
    cache_ok = True

    def __init__(self, get_type: Callable[[], Any]) -> None:
        super().__init__()
        self.get_type = get_type

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        """Serialise `value`, and raise if it does not have the column's type."""
        return None if value is None else _get_adapter(self.get_type).dump_python(value, mode="json", warnings="error")

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        """Validate the decoded JSON `value`."""
        return None if value is None else _get_adapter(self.get_type).validate_python(value)

    def coerce_compared_value(self, op: Any, value: Any) -> Any:
        """Bind keys and paths in SQL expressions as JSONB does, and not as the column's type."""
        return self.impl_instance.coerce_compared_value(op, value)


@cache
def _get_adapter(get_type: Callable[[], Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type())


def json_column[Value](get_type: Callable[[], type[Value]], name: str | None = None, **options: Any) -> Mapped[Value]:
    """Declare a NOT NULL column of the type `get_type()`. `name` defaults to the attribute's name."""
    return mapped_column(PydanticJson(get_type), name=name, nullable=False, **options)


def nullable_json_column[Value](get_type: Callable[[], type[Value]], **options: Any) -> Mapped[Value | None]:
    """Declare a nullable column of the type `get_type()`, with `options` for `mapped_column`."""
    return mapped_column(PydanticJson(get_type), nullable=True, **options)


def json_field_property[Value](
    column: Mapped[Any], key: str, get_type: Callable[[], type[Value]]
) -> Mapped[Value | None]:
    """Declare a deferred, read-only attribute that loads and validates only the field `key` of `column`."""
    return column_property(type_coerce(as_plain_json(column)[key], PydanticJson(get_type)), deferred=True)


def as_plain_json(column: SQLColumnExpression[Any]) -> ColumnElement[Any]:
    """Return `column` as unvalidated JSONB, so that a query can select a part of it."""
    return type_coerce(column, JSONB)
