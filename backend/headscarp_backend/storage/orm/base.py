"""The declarative base class, and the column types that several tables share."""

import uuid
from datetime import datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import DateTime, ForeignKey, MetaData, Text, func
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.orm import DeclarativeBase, mapped_column
from sqlalchemy.types import UserDefinedType

Json = dict[str, Any]


class PostgisType(UserDefinedType[bytes]):
    """A PostGIS geometry or raster. `storage.features` and `storage.rasters` transfer these in binary format."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        """Return the type's name for DDL."""
        return self.name


def cascading_foreign_key(table: str, **options: Any) -> Any:
    """Declare a column that refers to the id of `table` with ON DELETE CASCADE, with `options` for `mapped_column`.

    The column is indexed unless it is part of the primary key.
    """
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), index="primary_key" not in options, **options)


UuidPrimaryKey = Annotated[uuid.UUID, mapped_column(primary_key=True, default=uuid.uuid4)]
CreationTimestamp = Annotated[datetime, mapped_column(server_default=func.clock_timestamp())]


class BaseRecord(DeclarativeBase):
    """The base class of all tables."""

    metadata = MetaData(naming_convention={"ix": "%(table_name)s_%(column_0_name)s_index"})
    type_annotation_map: ClassVar = {str: Text, datetime: DateTime(timezone=True), Json: JSONB(none_as_null=True)}
