"""The backup format: a ZIP of `manifest.json` and, for each table, `tables/NAME.tsv` in COPY text format.

The archive contains no SQL. On restore, the migrations create the tables at the manifest's revision.
"""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

MANIFEST_FILENAME = "manifest.json"


class TableManifest(BaseModel):
    """The column names and the row count of one table in the archive."""

    columns: list[str]
    rows: int


class ManifestHeader(BaseModel):
    """The fields that every release writes, so that an earlier release can detect a newer backup."""

    format: Literal["headscarp backup"]
    revision: str


class BackupManifest(ManifestHeader):
    """The contents of `manifest.json`."""

    release: str
    created_at: datetime
    tables: dict[str, TableManifest]
    sequences: dict[str, int]
    """The last value of each sequence that has been used."""

    def format_summary(self) -> str:
        """Describe the backup by its project count and creation time."""
        project_count = self.tables["projects"].rows
        return f"{project_count:,} project{'s' * (project_count != 1)} as of {self.created_at:%Y-%m-%d %H:%M} UTC"


def get_archive_member_name(table: str) -> str:
    """Return the name of the archive member that holds the rows of `table`."""
    return f"tables/{table}.tsv"
