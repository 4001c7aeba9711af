"""The layer versions that visitors of a project's public maps may see."""

from alembic import op

revision = "0009"
down_revision = "0008"

_CHANGES = """
CREATE TABLE public_layer_versions (
    version_id UUID PRIMARY KEY REFERENCES layer_versions (id) ON DELETE CASCADE
);
"""


def upgrade() -> None:
    op.execute(_CHANGES)
