"""Alembic's entry point. `headscarp_backend.storage.migrations` supplies the connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
