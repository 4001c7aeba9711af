"""A cached SQLite file with the names and geometries of a reference layer, for search and for reads by number."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import shapely
from sqlalchemy.orm import Session

from headscarp.features import Features
from headscarp.reports.geojson import transform_to_lonlat
from headscarp_backend.features.layers.versions import get_cached_feature_file
from headscarp_backend.features.reference_layers.service import is_label
from headscarp_backend.storage.cache import DiskCache
from headscarp_backend.storage.orm import LayerVersionRecord

_IGNORED_CHARACTER_PATTERN = re.compile(r"[^\w\t]+|_")
# `attributes` holds the values, and `attribute_keys` their normalised forms. Both have a tab on each side of a value.
_SCHEMA_SQL = """
PRAGMA journal_mode = OFF;
CREATE TABLE features (number INTEGER PRIMARY KEY, label, label_key, attribute_keys, attributes);
CREATE TABLE geometries (number INTEGER PRIMARY KEY, wkb);
"""
_SEARCH_SQL = """
SELECT CASE
    WHEN label_key = :key THEN 0
    WHEN :has_attributes AND instr(attribute_keys, char(9) || :key || char(9)) THEN 1
    WHEN instr(label_key, :key) = 1 THEN 2
    WHEN instr(label_key, :key) THEN 3
    WHEN :has_attributes AND instr(attribute_keys, :key) THEN 4
END AS rank, number, label, attributes
FROM features WHERE rank IS NOT NULL ORDER BY rank, number LIMIT :limit
"""
_EXACT_RANKS = (0, 1)
_ATTRIBUTE_RANKS = (1, 4)


class FeatureMatch(NamedTuple):
    """A feature that matches a query. A lower `rank` is a better match."""

    rank: int
    number: int
    label: str | None
    attribute_value: str | None
    """The value that matched, or None if the label matched."""

    @property
    def is_exact(self) -> bool:
        """Whether the query matches a whole value."""
        return self.rank in _EXACT_RANKS


@dataclass(frozen=True)
class FeatureCatalog:
    """The catalogue file of one layer version."""

    path: Path

    @classmethod
    def from_version(cls, session: Session, cache: DiskCache, version: LayerVersionRecord) -> FeatureCatalog:
        """Open the catalogue of `version` in `cache`, and build it first if it is missing."""
        path = get_cached_feature_file(session, cache, version, "catalog", write_catalog)
        return cls(path)

    def read_labels(self, numbers: Iterable[int]) -> dict[int, str]:
        """Return the labels of the features `numbers`, by number. Unlabelled features are omitted."""
        query = "SELECT number, label FROM features WHERE number IN (SELECT value FROM json_each(?)) AND label NOTNULL"
        return dict(self._fetch_rows(query, [json.dumps(list(numbers))]))

    def read_geometry(self, number: int) -> shapely.Geometry | None:
        """Return the feature `number` in longitude and latitude, or None if it does not exist or has no location."""
        rows = self._fetch_rows("SELECT wkb FROM geometries WHERE number = ?", [number])
        return shapely.from_wkb(rows[0][0]) if rows else None

    def search(self, query: str, limit: int, *, include_attributes: bool) -> list[FeatureMatch]:
        """Return the best `limit` matches of `query` among the labels, and if `include_attributes`, all attributes."""
        if not (key := _normalize_text(query.replace("\t", " "))):
            return []
        rows = self._fetch_rows(_SEARCH_SQL, {"key": key, "has_attributes": include_attributes, "limit": limit})
        return [
            FeatureMatch(rank, number, label, _find_value(attributes, key) if rank in _ATTRIBUTE_RANKS else None)
            for rank, number, label, attributes in rows
        ]

    def _fetch_rows(self, query: str, parameters: Sequence[object] | dict[str, object]) -> list[Any]:
        with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?immutable=1&mode=ro", uri=True)) as connection:
            return connection.execute(query, parameters).fetchall()


def write_catalog(features: Features, path: Path) -> None:
    """Write the catalogue of `features` to `path`."""

    def iter_rows() -> Iterator[tuple[object, ...]]:
        names = features.names or [""] * len(features)
        for number, (name, *values) in enumerate(zip(names, *features.attributes.values(), strict=True)):
            label = name if is_label(name) else None
            attributes = "\t".join(["", *(value.replace("\t", " ") for value in values), ""])
            label_key = label and _normalize_text(label.replace("\t", " "))
            yield number, label, label_key, _normalize_text(attributes), attributes

    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(_SCHEMA_SQL)
        connection.executemany("INSERT INTO features VALUES (?, ?, ?, ?, ?)", iter_rows())
        encoded_geometries = shapely.to_wkb(transform_to_lonlat(features))
        connection.executemany("INSERT INTO geometries VALUES (?, ?)", enumerate(encoded_geometries))


def _normalize_text(text: str) -> str:
    """Return `text` without case, accents, spaces or punctuation, so that "012-345" matches "012 345". Tabs remain."""
    return _IGNORED_CHARACTER_PATTERN.sub("", unicodedata.normalize("NFKD", text).casefold())


def _find_value(attributes: str, key: str) -> str:
    """Return the shortest of the tab-separated `attributes` whose normalised form contains `key`."""
    return min((value for value in attributes.split("\t") if key in _normalize_text(value)), key=len)
