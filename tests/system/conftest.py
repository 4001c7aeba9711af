import uuid

import psycopg
import pytest
from psycopg.conninfo import make_conninfo


@pytest.fixture(scope="session")
def create_database(resources):
    """Return a function that creates an empty PostGIS database on the shared server and returns its URL."""

    def copy_database(name, template):
        with psycopg.connect(resources.settings.database_url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return make_conninfo(resources.settings.database_url, dbname=name)

    with psycopg.connect(copy_database("spatial", "template1")) as connection:
        connection.execute("CREATE EXTENSION postgis_raster CASCADE")
    return lambda: copy_database(f"test_{uuid.uuid4().hex}", "spatial")
