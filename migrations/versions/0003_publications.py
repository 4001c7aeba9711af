"""Add publications, files that belong to a publication or a job, feature names and layer checksums."""

from alembic import op

revision = "0003"
down_revision = "0002"

_CHANGES = """
CREATE TABLE publications (
    id UUID PRIMARY KEY,
    project_id UUID NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    run_id UUID REFERENCES runs (id),
    edition JSONB NOT NULL,
    is_public BOOLEAN NOT NULL,
    withdrawn_at TIMESTAMPTZ,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT publications_number_key UNIQUE (project_id, number)
);
CREATE INDEX publications_project_id_index ON publications (project_id);
CREATE INDEX publications_run_id_index ON publications (run_id);

ALTER TABLE files
    ADD COLUMN publication_id UUID REFERENCES publications (id) ON DELETE CASCADE,
    ADD COLUMN job_id UUID REFERENCES jobs (id) ON DELETE CASCADE;
CREATE INDEX files_publication_id_index ON files (publication_id);
CREATE INDEX files_job_id_index ON files (job_id);

ALTER TABLE features ADD COLUMN name TEXT;

ALTER TABLE layer_versions ADD COLUMN checksums JSONB;
UPDATE layer_versions SET checksums = (
    SELECT jsonb_object_agg(files.name, files.sha256)
    FROM layers JOIN files USING (upload_id)
    WHERE layers.version_id = layer_versions.id
);
"""


def upgrade() -> None:
    op.execute(_CHANGES)
