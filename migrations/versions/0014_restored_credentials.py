"""Which credentials were suspended only because a backup was restored."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("ALTER TABLE credentials ADD COLUMN is_suspended_by_restore BOOLEAN NOT NULL DEFAULT false")
