"""Add run errors and analysis results, the agreement between a study's maps, and studies that apply a model."""

from alembic import op

revision = "0002"
down_revision = "0001"

# Runs that finished before this revision have no saved model, so they are marked as analysed.
_CHANGES = """
ALTER TABLE runs
    ADD COLUMN details JSONB,
    ADD COLUMN error JSONB,
    ADD COLUMN is_analysed BOOLEAN NOT NULL DEFAULT false;
UPDATE runs SET is_analysed = true WHERE result IS NOT NULL;

ALTER TABLE studies
    ADD COLUMN basis JSONB,
    ADD COLUMN kappas JSONB,
    ADD COLUMN analysis_job_id UUID REFERENCES jobs (id) ON DELETE SET NULL;
CREATE INDEX studies_analysis_job_id_index ON studies (analysis_job_id);
"""


def upgrade() -> None:
    op.execute(_CHANGES)
