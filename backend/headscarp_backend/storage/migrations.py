"""Inspection and migration of the database schema, through Alembic."""

from functools import cache

from sqlalchemy import Connection, Engine, func, select, text
lazy from alembic import command
lazy from alembic.config import Config
lazy from alembic.script import ScriptDirectory

from headscarp_backend.errors import ConflictError
from headscarp_backend.settings import get_bundled_directory

# The PostgreSQL advisory lock that a migration holds exclusively and a backup holds in shared mode.
MIGRATION_LOCK_ID = 0x48534D47


@cache
def list_revisions() -> list[str]:
    """List the schema revisions that this release knows, oldest first."""
    scripts = ScriptDirectory.from_config(_create_alembic_config()).walk_revisions()
    return [script.revision for script in scripts][::-1]


def get_current_revision(connection: Connection) -> str | None:
    """Return the schema revision of the database behind `connection`, or None if it was never migrated.

    Raises `ConflictError` if the revision belongs to a later release.
    """
    if not connection.scalar(text("SELECT to_regclass('alembic_version')")):
        return None
    revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision not in list_revisions():
        raise create_newer_schema_error("The database", revision)
    return revision


def create_newer_schema_error(subject: str, revision: str) -> ConflictError:
    """Create the error for `subject`, such as "The backup", whose `revision` this release does not know."""
    return ConflictError(
        "newer_schema",
        f"{subject} is from a later release of Headscarp: its schema is {revision}, and this release's is "
        f"{list_revisions()[-1]}. Upgrade Headscarp here.",
    )


def check_schema(engine: Engine) -> None:
    """Raise `ConflictError` unless the database behind `engine` has this release's schema."""
    with engine.connect() as connection:
        revision = get_current_revision(connection)
    if revision != list_revisions()[-1]:
        state = f"has the older schema {revision}" if revision else "has no tables of Headscarp's"
        raise ConflictError("older_schema", f"The database {state}. Check its URL, or run `headscarp migrate`.")


def migrate_database(engine: Engine, revision: str = "head") -> None:
    """Upgrade the database behind `engine` to `revision`, in one transaction."""
    with engine.begin() as connection:
        upgrade_schema(connection, revision)


def upgrade_schema(connection: Connection, revision: str = "head") -> None:
    """Upgrade the schema to `revision` in the current transaction of `connection`.

    An advisory lock serialises processes that start together, and makes them wait for a running backup.
    """
    if get_current_revision(connection) != list_revisions()[-1]:
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK_ID)))
        command.upgrade(_create_alembic_config(connection=connection), revision)


def _create_alembic_config(**attributes: object) -> Config:
    config = Config(attributes=attributes)
    config.set_main_option("script_location", str(get_bundled_directory("migrations")).replace("%", "%%"))
    return config
