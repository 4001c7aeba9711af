"""The migrated database schema."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from headscarp_backend.storage.orm import BaseRecord


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_migrations_produce_the_schema_that_the_orm_declares(resources):
    with resources.engine.connect() as connection:
        options = {"include_name": lambda name, kind, _: name != "spatial_ref_sys"}
        assert compare_metadata(MigrationContext.configure(connection, opts=options), BaseRecord.metadata) == []
