"""Add stored responses for idempotent requests, and a notification for each job that ends."""

from alembic import op

revision = "0005"
down_revision = "0004"

_CHANGES = """
CREATE TABLE answered_requests (
    user_id uuid NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    key_hash text NOT NULL,
    fingerprint text,
    status integer NOT NULL,
    body bytea,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, key_hash)
);
CREATE INDEX answered_requests_created_at_index ON answered_requests (created_at);

CREATE FUNCTION announce_job_end() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('job_ended', OLD.id::text);
    RETURN NULL;
END $$;
CREATE TRIGGER job_ended AFTER UPDATE OF status ON jobs FOR EACH ROW
    WHEN (NEW.status NOT IN ('accepted', 'running')) EXECUTE FUNCTION announce_job_end();
CREATE TRIGGER job_deleted AFTER DELETE ON jobs FOR EACH ROW
    WHEN (OLD.status IN ('accepted', 'running')) EXECUTE FUNCTION announce_job_end();
"""


def upgrade() -> None:
    op.execute(_CHANGES)
