"""Tables of results, which the API serves as JSON, CSV or XLSX."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel
from pydantic_core import to_json

CellValue = str | bool | int | float | None


class Table(BaseModel):
    """A named table of results, in which each row has one value per column."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[CellValue]]

    @classmethod
    def from_columns(cls, name: str, title: str, **columns: Iterable[Any]) -> "Table":
        """Create a table from `columns` of equal length. Non-finite numbers become None."""
        return cls.from_rows(name, title, list(columns), zip(*columns.values(), strict=True))

    @classmethod
    def from_rows(cls, name: str, title: str, columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> "Table":
        """Create a table from `rows` that are in the order of `columns`. Non-finite numbers become None."""
        converted_rows = [[_to_cell_value(cell) for cell in row] for row in rows]
        return cls(name=name, title=title, columns=list(columns), rows=converted_rows)

    @classmethod
    def from_records(cls, name: str, title: str, records: Iterable[Mapping[str, Any]]) -> "Table":
        """Create a table whose columns are the union of the keys of `records`. Missing values become None."""
        records = list(records)
        columns = list(dict.fromkeys(key for record in records for key in record))
        return cls.from_rows(name, title, columns, (map(record.get, columns) for record in records))

    def to_records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary that is keyed by column name."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_json(self) -> bytes:
        """Encode the table as `model_dump_json` would, without matching each cell against the types of `CellValue`."""
        return to_json(dict(self), inf_nan_mode="null")

    def get_column(self, name: str) -> list[Any]:
        """Return the values of the column `name`."""
        column_index = self.columns.index(name)
        return [row[column_index] for row in self.rows]


def _to_cell_value(cell: Any) -> CellValue:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
