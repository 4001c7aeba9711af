"""Record, in the settings of existing studies and scenarios, how they were sampled before those settings existed."""

from alembic import op

revision = "0013"
down_revision = "0012"

# The defaults of these settings give other samples, and a study is rebuilt from its settings to be analysed.
_EARLIER_SETTINGS = """
jsonb_build_object('non_landslides', 'only', 'infer_unsurveyed', false, 'max_landslide_cells', 5000000)
"""


def upgrade() -> None:
    for table in ("studies", "scenarios"):
        op.execute(f"UPDATE {table} SET settings = {_EARLIER_SETTINGS} || settings")
