"""Add passwords, project members, scoped API keys, map tokens and the audit log."""

from alembic import op

revision = "0004"
down_revision = "0003"

_CHANGES = """
ALTER TABLE users
    ADD COLUMN is_disabled BOOLEAN NOT NULL DEFAULT false,
    ADD COLUMN password_hash TEXT;
CREATE UNIQUE INDEX users_name_index ON users (lower(name));

ALTER TABLE credentials
    ADD COLUMN id UUID NOT NULL UNIQUE DEFAULT gen_random_uuid(),
    ADD COLUMN name TEXT,
    ADD COLUMN scope TEXT NOT NULL DEFAULT 'full',
    ADD COLUMN project_id UUID REFERENCES projects (id) ON DELETE CASCADE;
ALTER TABLE credentials ADD COLUMN parent_id UUID REFERENCES credentials (id) ON DELETE CASCADE;
CREATE INDEX credentials_project_id_index ON credentials (project_id);
CREATE INDEX credentials_parent_id_index ON credentials (parent_id);
UPDATE credentials SET name = 'Command line' WHERE kind = 'key';

CREATE TABLE members (
    id UUID PRIMARY KEY,
    project_id UUID NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    user_id UUID NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    role TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
    CONSTRAINT members_user_key UNIQUE (project_id, user_id)
);
CREATE INDEX members_project_id_index ON members (project_id);
CREATE INDEX members_user_id_index ON members (user_id);
INSERT INTO members SELECT gen_random_uuid(), id, owner_id, 'owner', created_at FROM projects;

ALTER TABLE jobs ADD COLUMN user_id UUID REFERENCES users (id) ON DELETE SET NULL;
CREATE INDEX jobs_user_id_index ON jobs (user_id);

CREATE TABLE password_attempts (
    id UUID PRIMARY KEY,
    account TEXT NOT NULL,
    source TEXT NOT NULL,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX password_attempts_account_index ON password_attempts (account);
CREATE INDEX password_attempts_created_at_index ON password_attempts (created_at);

CREATE TABLE events (
    id UUID PRIMARY KEY,
    user_id UUID,
    user_name TEXT,
    key_name TEXT,
    action TEXT NOT NULL,
    subject_id UUID,
    subject TEXT,
    project_id UUID,
    project_name TEXT,
    job_id UUID,
    created_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX events_user_id_index ON events (user_id);
CREATE INDEX events_project_id_index ON events (project_id);
CREATE INDEX events_created_at_index ON events (created_at);
"""


def upgrade() -> None:
    op.execute(_CHANGES)
