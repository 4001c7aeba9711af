"""Suspended credentials, OpenID Connect identities, and resumable uploads."""

from alembic import op

revision = "0012"
down_revision = "0011"

_CHANGES = """
ALTER TABLE credentials ADD COLUMN is_suspended BOOLEAN NOT NULL DEFAULT false;
-- These tokens have outlived the demotion of their creators.
UPDATE credentials SET is_suspended = true FROM users
WHERE kind = 'map' AND users.id = user_id AND NOT is_administrator AND NOT EXISTS (
    SELECT FROM members WHERE members.user_id = users.id AND project_id = credentials.project_id AND role <> 'viewer'
);
ALTER TABLE users ADD COLUMN oidc_identity TEXT UNIQUE;
CREATE TABLE resumable_uploads (
    id UUID PRIMARY KEY,
    project_id UUID NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
    user_id UUID NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    metadata_header TEXT NOT NULL,
    size BIGINT NOT NULL,
    received_size BIGINT NOT NULL,
    expires_at TIMESTAMPTZ NOT NULL
);
CREATE INDEX resumable_uploads_project_id_index ON resumable_uploads (project_id);
CREATE INDEX resumable_uploads_user_id_index ON resumable_uploads (user_id);
CREATE TABLE resumable_upload_chunks (
    upload_id UUID NOT NULL REFERENCES resumable_uploads (id) ON DELETE CASCADE,
    start BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (upload_id, start)
);
ALTER TABLE resumable_upload_chunks ALTER COLUMN data SET STORAGE EXTERNAL;
"""


def upgrade() -> None:
    op.execute(_CHANGES)
