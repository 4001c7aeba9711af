"""Record, in the settings of existing studies and scenarios, that they assumed nothing beyond their DEMs."""

from alembic import op

revision = "0015"
down_revision = "0014"

# Derived factors are not stored, so a saved model must find the settings that reproduce those that it was trained on.
_TERRAIN_SETTINGS = """
jsonb_build_object('infer_inflow', false, 'reflect_edges', false) || coalesce(settings -> 'terrain', '{}')
"""


def upgrade() -> None:
    for table in ("studies", "scenarios"):
        op.execute(f"UPDATE {table} SET settings = jsonb_set(settings, '{{terrain}}', {_TERRAIN_SETTINGS})")
