"""The tasks that workers lease from a running study."""

from alembic import op

revision = "0008"
down_revision = "0007"

_CHANGES = """
CREATE TABLE tasks (
    id UUID PRIMARY KEY,
    job_id UUID NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    claim UUID NOT NULL,
    scope TEXT NOT NULL,
    stage TEXT NOT NULL,
    number INTEGER NOT NULL,
    indices INTEGER[] NOT NULL,
    digest TEXT NOT NULL,
    parameters DOUBLE PRECISION[] NOT NULL,
    status TEXT NOT NULL,
    worker TEXT,
    created_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    CONSTRAINT tasks_number_key UNIQUE (claim, scope, stage, number)
);
CREATE INDEX tasks_job_id_index ON tasks (job_id);
"""


def upgrade() -> None:
    op.execute(_CHANGES)
