"""Add job start times, transient failure counts and checkpoints, and lower the autovacuum thresholds."""

from alembic import op

revision = "0006"
down_revision = "0005"

_CHANGES = """
ALTER TABLE jobs
    ADD COLUMN started_at TIMESTAMPTZ,
    ADD COLUMN started_from INTEGER NOT NULL DEFAULT 0,
    ADD COLUMN setbacks INTEGER NOT NULL DEFAULT 0;

CREATE TABLE checkpoints (
    job_id UUID NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    number INTEGER NOT NULL,
    data BYTEA COMPRESSION lz4 NOT NULL,
    PRIMARY KEY (job_id, name, number)
);
"""

# By default a table is vacuumed only when 20% of its rows are dead, so a small project's space might never be reused.
_AUTOVACUUM_TEMPLATE = """
ALTER TABLE {table} SET (
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = {rows},
    toast.autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 50
)
"""


def upgrade() -> None:
    op.execute(_CHANGES)
    for table, rows in (("file_pieces", 50), ("raster_tiles", 50), ("checkpoints", 50), ("features", 1000)):
        op.execute(_AUTOVACUUM_TEMPLATE.format(table=table, rows=rows))
